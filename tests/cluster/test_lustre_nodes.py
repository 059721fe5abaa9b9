"""Locks and alignment across two real nodes, with a stand-in for Lustre."""

import json

import pytest

from tests.command.lustre import StandIn, plain
from tests.command.support import assert_each_event_once

from .login_node import run


def write(lustre, strategy, *options, status=0):
    variables = [f"{name}={value}" for name, value in lustre.variables.items()]
    command = ["sheaf", "write", "-o", lustre.mount / "out.root", "--entries=100", "--strategy", strategy]
    return run("srun", "-N2", "env", *variables, *command, *options, status=status)


@pytest.mark.parametrize(("strategy", "option"), [("lock-file", "localflock"), ("lock-output", "noflock")])
def test_locks_that_stay_on_a_node_are_refused(tmp_path, strategy, option):
    lustre = StandIn(tmp_path, option)
    error = write(lustre, strategy, status=1).stderr
    assert f"is mounted with {option}" in error
    assert "use the strategy send-length or one-sided" in error
    assert not list(lustre.mount.iterdir())


@pytest.mark.parametrize(("strategy", "option"), [("lock-file", "flock"), ("send-metadata", "noflock")])
def test_other_mounts_and_strategies_are_accepted(tmp_path, strategy, option):
    assert "200 entries" in write(StandIn(tmp_path, option), strategy, status=0).stdout


@pytest.mark.parametrize(
    ("strategy", "option", "alignment"),
    [
        ("lock-output", "--direct-io", 4 << 20),
        ("send-metadata", "--stripe-count=1", 4096),
        ("send-metadata", "--cluster-size=16m", 4096),
        ("send-data", "--stripe-size=4m", 4096),
    ],
)
def test_clusters_get_stripes_of_their_own_only_where_that_helps_and_padding_takes_no_space(
    tmp_path, strategy, option, alignment
):
    lustre = StandIn(tmp_path).serves(4)
    lustre.set_default(plain(4, 4 << 20))
    write(lustre, strategy, option, "--json", tmp_path / "record.json")
    assert json.loads((tmp_path / "record.json").read_text())["settings"]["alignment"] == alignment
    assert 512 * (lustre.mount / "out.root").stat().st_blocks < 100_000
    assert_each_event_once(lustre.mount / "out.root", 200)
