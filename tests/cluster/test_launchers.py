"""Tasks that do not form one MPI world stop before they write."""

import shlex
import shutil
import sys

import pytest

from .login_node import run


def write(folder):
    return shutil.which("sheaf"), "write", "-o", folder / "out.root", "--entries=100"


@pytest.mark.parametrize(
    ("launcher", "message"),
    [
        (["srun", "-N2", "--mpi=none"], "started 2 tasks, but MPI sees 1"),
        (["srun", "-N2", "env", "-i"], "slurmstepd started this process, but its variables are gone"),
        (["mpirun", "--oversubscribe", "-n", "2", "env", "-i"], "started this process, but its variables are gone"),
    ],
    ids=["no process manager", "srun without variables", "mpirun without variables"],
)
def test_separate_tasks_write_nothing(replicated, launcher, message):
    assert message in run(*launcher, *write(replicated), status=1).stderr
    assert not list(replicated.iterdir())


@pytest.mark.parametrize("without", [["-u", "PMIX_MCA_psec"], []], ids=["the command", "any program under ./run"])
def test_ranks_start_without_a_warning(replicated, without):
    program = write(replicated) if without else (sys.executable, "-c", "from mpi4py import MPI")
    said = run("env", *without, "srun", "-N2", *program)
    assert "psec" not in said.stdout + said.stderr


def test_a_batch_script_needs_no_variables(replicated):
    script = shlex.join(map(str, ["exec", "env", "-i", *write(replicated)]))
    run("sbatch", "--wait", "--output", replicated / "log", "--wrap", script)
    assert "100 entries" in (replicated / "log").read_text()
