"""The lock strategies across two real nodes, with a stand-in for Lustre's mount table."""

import pytest

from tests.command.lustre import StandIn

from .login_node import run


def write(lustre, strategy, status):
    variables = [f"{name}={value}" for name, value in lustre.variables.items()]
    command = ["sheaf", "write", "-o", lustre.mount / "out.root", "--entries=100", "--strategy", strategy]
    return run("srun", "-N2", "env", *variables, *command, status=status)


@pytest.mark.parametrize(("strategy", "option"), [("lock-file", "localflock"), ("lock-output", "noflock")])
def test_locks_that_stay_on_a_node_are_refused(tmp_path, strategy, option):
    lustre = StandIn(tmp_path, option)
    error = write(lustre, strategy, status=1).stderr
    assert f"is mounted with {option}" in error
    assert "use the strategy send-metadata or one-sided" in error
    assert not list(lustre.mount.iterdir())


@pytest.mark.parametrize(("strategy", "option"), [("lock-file", "flock"), ("send-metadata", "noflock")])
def test_other_mounts_and_strategies_are_accepted(tmp_path, strategy, option):
    assert "200 entries" in write(StandIn(tmp_path, option), strategy, status=0).stdout
