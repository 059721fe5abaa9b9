"""The IOR ceiling. SHEAF_TEST_IOR names real programs, separated by colons; the script here does what they did."""

import os
import sys
from pathlib import Path

import pytest

from .made_up import write
from .sweeps import ONE_POINT, SITE

FIXTURE = Path(__file__).with_name("fixtures") / "ior-shared-file.json"
SCRIPT = f"""#!{sys.executable}
import json, os, sys
given = dict(zip(sys.argv, sys.argv[1:]))
data = os.urandom(65536) if given["-l"] == os.environ["RANDOM_UNDER"] else bytes(65536)
open(given["-o"], "wb").write(data)
if "-s" in given:
    print(os.environ.get("SAYS", ""))
    report = json.load(open({str(FIXTURE)!r}))
    report["summary"][0] |= {{"numTasks": 1, "segmentCount": int(given["-s"]), "blockSize": int(given["-b"])}}
    json.dump(report, open("report.json", "w"))
    sys.exit(int(os.environ.get("STATUS", 0)))
"""
REAL = [program for program in os.environ.get("SHEAF_TEST_IOR", "").split(":") if program]


def measure(sweep, program=None):
    if not program:
        program = write(sweep.folder / "ior", SCRIPT)
        program.chmod(0o755)
    experiment = ONE_POINT.replace("{tools: []}", "{tools: ior, block_size: 64k}")
    sweep.define(experiment, SITE.replace("no-such-program", str(program)))
    return [record for record in sweep.measure() if record["tool"] == "ior"]


@pytest.mark.parametrize("pattern", ["random", "incompressible"], ids=["IOR 4", "IOR 3"])
def test_ior_writes_what_does_not_compress(sweep, monkeypatch, pattern):
    monkeypatch.setenv("RANDOM_UNDER", pattern)
    assert [f"-l {pattern}" in record["provenance"]["command"] for record in measure(sweep)] == [True, True]


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"RANDOM_UNDER": "none"}, "this IOR writes only data that compress"),
        (
            {"SAYS": "WARNING: write(16, 0x7f65a4efd000, 1048576) failed No space left on device", "STATUS": "134"},
            "IOR's write failed: No space left on device",
        ),
        ({"SAYS": "WARNING: fsync(16) failed"}, "IOR's fsync failed"),
    ],
    ids=["compressible", "full", "unsynced"],
)
def test_a_ceiling_that_cannot_be_trusted_fails_with_its_cause(sweep, monkeypatch, variables, reason):
    for name, value in ({"RANDOM_UNDER": "random"} | variables).items():
        monkeypatch.setenv(name, value)
    assert measure(sweep) == []
    assert [(status, text[: len(reason)]) for status, text in sweep.problems()] == [("failed", reason)] * 2


@pytest.mark.parametrize("program", REAL or [pytest.param("", marks=pytest.mark.skip("SHEAF_TEST_IOR names no IOR"))])
def test_the_real_program_is_measured(sweep, program):
    assert [record["bytes"] for record in measure(sweep, program)] == [11 * 65536] * 2
