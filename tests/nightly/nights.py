"""Runs the nightly in a test's folder."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from analysis.records.store import build_of
from tests.harness.made_up import write
from tests.harness.sweeps import CHECKOUT, SECONDS
from workflows.nightly import steps
from workflows.nightly.night import Night
from workflows.nightly.place import Place
from workflows.services import programs


@dataclass
class Nightly:
    folder: Path
    site: str
    name: str = "my results"

    def __post_init__(self):
        self.results = self.folder / self.name
        named = {"SHEAF_SITE": write(self.folder / "my site.yaml", self.site), "SHEAF_NIGHTLY": self.results}
        named |= {"SHEAF_SOURCE": CHECKOUT, "XDG_STATE_HOME": self.folder / "state"}
        named |= {"RFM_POLL_RATE_MIN": 10}  # A real night asks seldom, so as not to disturb what it measures.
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


def order_of(folder, step, site, target):
    """Begins a night in this process, as if its build had passed."""
    nightly = Nightly(folder, site)
    night = Night(Place(folder / "my site.yaml", nightly.results))
    night.begin()
    build = build_of(programs.sheaf_versions(night.site))
    steps.report(night.step_path("build", "outcome"), lambda: {"build": build})
    return night, night.order(step, target)
