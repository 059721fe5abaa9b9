"""The soak goes on where it stopped, and notices a sheaf that recovers wrong values."""

import json
import sys
from pathlib import Path

import pytest

from scripts.bench.soak.__main__ import main

pytestmark = [pytest.mark.usefixtures("root"), pytest.mark.xdist_group("pyroot")]

HOME = Path("sheaf-soak")
# Before it recovers, it zeroes most of the clusters.
CARELESS = """#!{python}
import os, pathlib, sys
if sys.argv[1] == "recover":
    path = pathlib.Path(sys.argv[2])
    data = path.read_bytes()
    path.write_bytes(data[:8192] + bytes(len(data) - 8192))
os.execv(sys.argv[0] + "-real", sys.argv)
"""


def test_it_resumes_with_the_same_program_and_can_fail(capsys):
    assert main(["--kinds", "recover", "--ranks", "1", "--kills", "1"]) == 0
    first = json.loads((HOME / "state.json").read_text())
    assert (first["version"], first["next_seed"]) == (1, 1)

    program = HOME / "installed/bin/sheaf"
    program.rename(program.with_name("sheaf-real"))
    program.write_text(CARELESS.format(python=sys.executable))
    program.chmod(0o755)
    # A job that is killed early has no cluster to lose.
    assert any(main(["--kinds", "recover", "--ranks", "1", "--kills", str(kills)]) == 1 for kills in range(2, 12))
    printed = capsys.readouterr().out
    assert "going on from seed 1" in printed
    assert "clusters came back" in printed
    assert "[status -9]" in printed
    state = json.loads((HOME / "state.json").read_text())
    assert state["counts"]["surprises"] == 1
    assert state["counts"]["clusters recovered"] >= first["counts"]["clusters recovered"] > 0
    assert (HOME / f"surprise-{state['next_seed'] - 1}/as-the-job-left-it").exists()
