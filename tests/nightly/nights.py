"""Runs the nightly in a test's folder."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tests.harness.made_up import write
from tests.harness.sweeps import CHECKOUT, SECONDS

FAULTY_SHEAF = json.dumps(str(CHECKOUT / "tests/harness/faulty_sheaf.sh"))


@dataclass
class Nightly:
    folder: Path
    site: str

    def __post_init__(self):
        self.results = self.folder / "my results"
        named = {"SHEAF_SITE": write(self.folder / "my site.yaml", self.site), "SHEAF_NIGHTLY": self.results}
        named |= {"SHEAF_SOURCE": CHECKOUT, "XDG_STATE_HOME": self.folder / "state"}
        self.variables = {name: str(value) for name, value in named.items()}

    def __call__(self, *arguments, **variables):
        """`./run nightly`, without the build that ./run starts with."""
        return subprocess.run(
            ["bash", CHECKOUT / "scripts/tasks/nightly", *arguments],
            cwd=self.folder,
            env=os.environ | self.variables | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=3 * SECONDS,
        )

    def cases(self, outcome):
        """The latest JUnit file's checks that ended as `passed`, `failure` or `skipped`, each with the reason."""
        found = {}
        for case in ElementTree.parse(self.results / "latest/junit.xml").iter("testcase"):
            detail = next(iter(case), ElementTree.Element("passed", message=""))
            if detail.tag == outcome:
                found[case.get("name").partition(" @")[0]] = detail.text or detail.get("message")
        return found
