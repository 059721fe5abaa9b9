"""The tasks of one file as Slurm jobs, on both nodes' clients of CephFS."""

import json
import os
import sys

import numpy as np
import pytest
import uproot

from tests.command.support import SOURCE, event_ids

from .login_node import run, wait_for, wait_until_idle

ENTRIES = 2000
# Writes clusters, says so, and goes on when it is told to.
HELD_TASK = """
import pathlib, sys, time, numpy as np, sheaf

key, name = int(sys.argv[1]), sys.argv[2]
with sheaf.SharedFile("out.root", resume=True, cluster_size="16k", compression=None).task(key) as task:
    ids = np.arange(10_000) + 10_000 * key
    task.extend("Events", {"eventId": ids[:5000]})
    task.flush()
    pathlib.Path(name).touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.1)
    task.extend("Events", {"eventId": ids[5000:]})
    task.add_object("cuts", {"all": 10_000})
"""


def status(folder):
    run("sheaf", "status", "out.root", "--json", "status.json", cwd=folder)
    found = json.loads((folder / "status.json").read_text())
    return found["done"], found["running"], found["unfinished"]


def test_the_example_names_a_failed_task_and_completes_the_file_with_it(replicated):
    inputs = [replicated / f"part {number}.root" for number in range(10)]
    for number, path in enumerate(inputs):
        with uproot.recreate(path) as file:
            file.mkrntuple("Events", {"eventId": np.arange(ENTRIES) + ENTRIES * number})
            file["counts"] = np.histogram([0.5], 1, (0, 1))
    command = (SOURCE / "examples/job_array.sh", "out.root", *inputs)
    inputs[7].rename(replicated / "away")
    assert run(*command, cwd=replicated, status=1, timeout=400).stderr.endswith("run them again: 7\n")
    (replicated / "away").rename(inputs[7])
    run(*command, cwd=replicated, env=os.environ | {"KEYS": "6-7"}, timeout=400)

    np.testing.assert_array_equal(event_ids(replicated / "out.root"), np.arange(10 * ENTRIES))
    with uproot.open(replicated / "out.root") as file:
        assert file["counts"].values().tolist() == [10]
    assert run("sacct", "-nX", "--name=sheaf-copy", "--format=NodeList").stdout.count("node2") > 0


@pytest.mark.usefixtures("emptied_queue")
def test_tasks_on_both_nodes_at_once_of_which_one_is_cancelled_and_one_runs_twice(replicated):
    def submit(key, node):
        batch = (
            "sbatch",
            "--parsable",
            f"--nodelist={node}",
            "--oversubscribe",
            "--mem=100",
            "/dev/stdin",
            key,
            f"{key}-{node}",
        )
        return run(*batch, input=f"#!{sys.executable}{HELD_TASK}", cwd=replicated).stdout.strip()

    jobs = {(key, node): submit(key, node) for key, node in ((0, "node1"), (0, "node2"), (1, "node1"), (2, "node2"))}
    wait_for(lambda: all((replicated / f"{key}-{node}").exists() for key, node in jobs), "four tasks at once")
    assert status(replicated) == ([], [0, 1, 2], [])
    commit = ("sheaf", "commit", "out.root", "--keys", "0-2")
    assert "still running: 0-2" in run(*commit, cwd=replicated, status=1).stderr

    run("scancel", "--signal=KILL", "--full", jobs[2, "node2"])
    wait_for(lambda: status(replicated)[2] == [2], "the cancelled task's end")
    (replicated / "go").touch()
    wait_until_idle()
    assert "run them again: 2" in run(*commit, cwd=replicated, status=1).stderr
    submit(2, "node1")
    wait_until_idle()
    run("srun", "--nodelist=node2", *commit, cwd=replicated)

    np.testing.assert_array_equal(event_ids(replicated / "out.root"), np.arange(30_000))
    with uproot.open(replicated / "out.root") as file:
        assert file["cuts"].values().tolist() == [30_000]
    run("sheaf", "verify", replicated / "out.root")
