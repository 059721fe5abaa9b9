"""`sheaf-sweep check` on two nodes."""

from tests.check.checking import check, wrap_sheaf
from tests.command.support import fault

from .login_node import TWO_NODES, wait_until_idle


def test_it_gets_a_job_and_tries_cephfs_from_both_nodes(tmp_path, replicated):
    checked = check(tmp_path, replicated, "--nodes", 2, "--only", "locks,layout,kill")
    assert checked.status == 0, checked.printed
    assert {"locks-across-nodes", "layout-stripes", "kill"} < set(checked.having("passed"))
    assert checked.report["targets"][0]["nodes"] == 2
    assert list(replicated.iterdir()) == []
    wait_until_idle()


def test_under_srun_it_finds_locks_that_hold_on_one_node_only(tmp_path, replicated):
    broken = ["env", *(f"{name}={value}" for name, value in fault("lock local").items())]
    checked = check(tmp_path, replicated, "--only", "locks,lock-output", wrapper=[*TWO_NODES, *broken])
    assert checked.failure().startswith("locks-across-nodes: a lock that one node holds is not seen")
    assert "locks" in checked.having("passed")
    assert checked.having("refused") == ["strategy-lock-output"]


def test_a_cancelled_job_is_not_blamed_on_the_storage(tmp_path, replicated):
    wrap_sheaf(tmp_path, '[ "$1" != write ] || { scancel "$SLURM_JOB_ID"; exit 1; }', extends="slurm")
    checked = check(tmp_path, replicated, "--only", "send-data,one-sided")
    assert checked.failure().startswith("strategy-send-data: Slurm has ended the job")
    assert checked.having("not tried") == ["strategy-one-sided"]
    assert list(replicated.iterdir()) == []
    wait_until_idle()
