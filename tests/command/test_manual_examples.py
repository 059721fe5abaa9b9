"""The commands of the README and the tutorial work as printed, and the manual's other examples use flags that exist."""

import re
import sys
from pathlib import Path

import uproot
import yaml

from tests.command.support import SOURCE, run, sheaf

# The tests may have fewer cores than the ranks need, and share them.
MPIRUN = 'mpirun() { command mpirun --oversubscribe --bind-to none "$@"; }'


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (SOURCE / page).read_text(), re.DOTALL)


def shell(commands):
    return run("bash", "-e", "-c", "\n".join([MPIRUN, *commands])).stdout


def test_the_readmes_first_commands():
    lines = blocks("README.md", "sh")[0].splitlines()
    shell(line.removeprefix("./run ") for line in lines[: lines.index("./run test")])
    with uproot.open("out.root") as file:
        assert file["Events"].num_entries == 2_000_000


def test_the_tutorial_up_to_the_plan_of_its_sweep():
    *steps, sweep, tuned = blocks("docs/tutorial.md", "sh")
    printed = shell(steps)
    assert [shown for shown in blocks("docs/tutorial.md", "text") if f"\n{shown}" not in printed] == []
    first, copy = re.findall(r"digest (\w+)", printed)
    assert first == copy
    with uproot.open("sheaf-tutorial/saved.root") as file:
        assert 0 < file["Events"].num_entries < 10_000_000

    assert sweep.replace(" run ", " plan ") in steps[-1]
    assert re.search(r"^mine +4 +0 ", Path("sheaf-tutorial/results/plan.txt").read_text(), re.MULTILINE)
    site = yaml.safe_load(Path("sheaf-tutorial/site.yaml").read_text())
    assert re.search(r"recommended/(\w+)\.json", tuned)[1] in site["targets"]


def test_the_examples_of_tasks():
    Path("example.py").write_text(blocks("docs/tasks.md", "python")[0])
    assert run(sys.executable, "example.py").stdout == "8008\n"
    with uproot.open("out.root") as file:
        assert file["Runs"]["seed"].array().tolist() == list(range(8))
        assert 7990 < file["x"].values().sum() <= 8000


def test_the_commands_in_the_manual_have_the_flags_that_they_are_given():
    text = "\n".join(page.read_text() for page in SOURCE.glob("docs/*.md"))
    used = {}
    for command, rest in re.findall(r"\bsheaf ((?:store |cache )?[a-z]+) ([^`|#\n]*--[^`|#\n]*)", text):
        used.setdefault(command, set()).update(re.findall(r"--[a-z-]+", rest))
    assert len(used) > 6
    for command, flags in used.items():
        assert flags <= set(re.findall(r"--[a-z-]+", sheaf(*command.split(), "--help").stdout)), command
