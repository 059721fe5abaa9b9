"""What `auto` and `init` find on a real Slurm, as an ordinary user sees it."""

import os
import shutil

import pytest

from tests.harness.made_up import plan_of, write
from workflows import command
from workflows.config.errors import SweepError
from workflows.config.site import load_site
from workflows.planning.jobs import Order
from workflows.running import slurm

from .login_node import WITHOUT_ACCOUNTING, run

STRICT = {"SBATCH_PARTITION": "strict"}


@pytest.fixture(autouse=True)
def _ordinary_user(tmp_path, monkeypatch):
    """Slurm hides no partition from root."""
    for name in ("scontrol", "sinfo"):
        script = f'#!/bin/sh\nexec setpriv --reuid=65534 --regid=65534 --clear-groups {shutil.which(name)} "$@"'
        write(tmp_path / name, script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert "strict" not in run("sinfo").stdout


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, (1, 2, 2, 1, 1440)),
        (WITHOUT_ACCOUNTING, (1, 2, 2, 1, 1440)),
        (STRICT, (2, 2, 3, 2, 20)),
        (STRICT | {"SLURM_HINT": "nomultithread"}, (2, 2, 3, 1, 20)),
        ({"SBATCH_QOS": "single"}, (1, 1, 2, 1, 1440)),
        ({"SBATCH_ACCOUNT": "students"}, (1, 1, 2, 1, 15)),
    ],
    ids=["plain", "no accounting", "partition's QOS", "one thread", "user's limit", "account and its parent"],
)
def test_the_largest_job_of_auto_runs(tmp_path, monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    experiment = "settings: {target: devnull, ranks_per_node: fill, entries: 900_000_000_000}\naxes: {nodes: [1, 2, 3]}"
    plan = plan_of(tmp_path, str(write(tmp_path / "huge.yaml", experiment)), "slurm")
    site = plan.site
    wanted = slurm.resources(Order(plan.jobs[-1], site, tmp_path, 0, ""))
    assert (
        site.scheduler.get("min_nodes", 1),
        wanted["nodes"],
        site.cores,
        site.threads_per_core,
        wanted["runtime"],
    ) == expected
    shape = ["-N", wanted["nodes"], "-n", wanted["tasks"], "-c", wanted["cpus_per_task"], "-t", wanted["runtime"]]
    # Only a real job shows it: --test-only passes what a QOS or an account will never let start.
    access = [
        f"--{name.removeprefix('SBATCH_').lower()}={value}" for name, value in variables.items() if "SBATCH" in name
    ]
    run("salloc", *access, "--exclusive", *shape, "true")


def test_limits_that_leave_no_job_are_named(tmp_path):
    site = write(tmp_path / "mine.yaml", "extends: slurm\nscheduler: {partition: strict, qos: single}")
    with pytest.raises(SweepError, match=r"needs at least 2 whole node\(s\), and .* allow 1"):
        load_site(str(site), tmp_path)


def test_init_writes_down_what_auto_finds(tmp_path, monkeypatch):
    monkeypatch.setenv("SBATCH_ACCOUNT", "guests")
    command.run(["init", str(tmp_path), "--partition", "strict", "-o", str(tmp_path / "site.yaml")])
    site = load_site(str(tmp_path / "site.yaml"), tmp_path)
    assert (site.launcher[:2], site.nodes, site.cores, site.threads_per_core) == (["srun", "--mpi=pmix"], 2, 3, 2)
    assert [site.scheduler[key] for key in ("account", "min_nodes", "time_limit")] == ["guests", 2, 1200]
