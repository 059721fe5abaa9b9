"""Runs `sheaf-sweep check` as an administrator would, and reads its report."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.command.support import finish


@dataclass
class Checked:
    status: int
    printed: str
    report: dict

    def checks(self, target=0):
        return {check["name"]: check for check in self.report["targets"][target]["checks"]}

    def having(self, status, target=0):
        return [name for name, check in self.checks(target).items() if check["status"] == status]

    def failure(self):
        """The only one, with all its texts."""
        assert self.status == 1, self.printed
        (name,) = self.having("failed")
        check = self.checks()[name]
        assert check["remedy"] in self.printed
        return f"{name}: {check['detail']} | {check['message']} | {check['remedy']}"


def wrap_sheaf(folder, line, extends="local"):
    """Gives `folder` a site whose sheaf runs a line of shell first."""
    script = folder / "wrapped-sheaf"
    script.write_text(f'#!/bin/sh\n{line}\nexec sheaf "$@"\n')
    script.chmod(0o755)
    (folder / "site.yaml").write_text(f"extends: {extends}\nprograms: {{sheaf: ./wrapped-sheaf}}")


def start(folder, *arguments, variables=None, wrapper=()):
    words = [*wrapper, "sheaf-sweep", "check", "--json", "report.json", *arguments]
    return subprocess.Popen(
        [str(word) for word in words],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in (variables or {}).items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def wait(folder, process):
    done = finish(process, 900)
    path = Path(folder, "report.json")
    assert path.exists(), done.stdout
    return Checked(done.returncode, done.stdout, json.loads(path.read_text()))


def check(folder, *arguments, **options):
    """`folder` is the working directory."""
    return wait(folder, start(folder, *arguments, **options))
