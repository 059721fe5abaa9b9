"""`sheaf-sweep check` fails, and says why. tests/cluster has locks that hold on one of two nodes."""

import os
import re
import socket
import subprocess

import pytest

from tests.command import lustre
from tests.command.support import fault
from workflows.check.bounded import bounded
from workflows.config.errors import NoAnswerError

from .checking import check, wrap_sheaf

ALONE = ("--ranks", 1)


@pytest.mark.parametrize(
    ("rule", "only", "expected"),
    [
        # The file header and the schema go through.
        ("pwrite drop 2 local.root.partial", "strategy-local", "does not verify.*keep data off this storage"),
        ("pwrite flip 2 local.root.partial", "strategy-local", "does not verify.*keep data off this storage"),
        ("pwrite 122 2 local.root.partial", "strategy-local", "Disk quota exceeded.*raise the quota"),
        ("pwrite flip 6 killed.root.partial", "kill", r"only \d of at least \d+ clusters"),
        ("pwrite drop 0 journal", "cache-journal", "took .* page bytes from the origin"),
    ],
)
def test_writes_that_are_lost_or_damaged(tmp_path, storage, rule, only, expected):
    checked = check(tmp_path, storage, *ALONE, "--only", only, variables=fault(rule))
    assert re.search(f"^{only}: .*({expected})", checked.failure())
    assert "$ sheaf " in (tmp_path / "report.json.log").read_text()


def test_other_values_in_a_file_that_verifies(tmp_path, storage):
    """Here it is the reference that gets others: those of one writer instead of two, under the same ids."""
    wrap_sheaf(tmp_path, '[ "$4" != --baseline ] || exec sheaf write -o "$3" --baseline root --entries 40000')
    checked = check(tmp_path, storage, *ALONE, "--only", "local,root", "--timeout", "10min")
    assert re.match(r"root: 39\d{3} entries of local differ", checked.failure())


def test_locks_that_succeed_and_hold_nobody_back(tmp_path, storage):
    checked = check(tmp_path, storage, "--only", "locks,lock-file", variables=fault("lock mute 0 "))
    assert re.match("locks: .*Lustre: flock", checked.failure())
    assert checked.having("refused") == ["strategy-lock-file"]


def test_a_layout_that_is_ignored(tmp_path):
    """Even if the folder's own layout is the one that the check would usually ask for."""
    stand_in = lustre.StandIn(tmp_path / "lustre")
    stand_in.reports(lustre.plain(2, 1 << 20))
    checked = check(tmp_path, stand_in.mount, *ALONE, "--only", "layout-stripes", variables=stand_in.variables)
    assert re.match("layout-stripes: .*instead of stripe count 2, stripe size 2 MiB.*set layouts", checked.failure())
    assert list(stand_in.mount.iterdir()) == []


@pytest.mark.parametrize(("options", "expected"), [("size=1m", "are free"), ("ro", "Read-only file system")])
def test_a_full_and_a_read_only_file_system(tmp_path, storage, options, expected):
    mounting = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'mount -t tmpfs -o {options} tmpfs "$0" && "$@"']
    if subprocess.run([*mounting, storage, "true"], capture_output=True).returncode:
        pytest.skip("this machine gives users no namespaces")
    checked = check(tmp_path, storage, wrapper=[*mounting, storage])
    assert re.match(f"access: .*{expected}", checked.failure())
    assert checked.having("passed") == ["clean-up"]


def test_a_missing_folder_does_not_keep_the_next_from_its_check(tmp_path, storage):
    checked = check(tmp_path, tmp_path / "missing", storage, *ALONE, "--only", "access")
    assert checked.failure().startswith("access: there is no such folder")
    assert checked.having("passed", 1) == ["access", "clean-up"]
    assert not (tmp_path / "missing").exists()


def test_a_launcher_that_starts_separate_programs(tmp_path, storage):
    checked = check(tmp_path, storage, "--launcher", "env RANKS={ranks}")
    assert checked.failure().startswith("launcher: the launcher gave an MPI world of 1 rank(s)")
    assert checked.having("passed") == ["access", "clean-up"]


def test_a_store_that_does_not_answer(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        variables |= {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
        checked = check(tmp_path, "s3://bucket", "--timeout", "3s", "--anonymous", variables=variables)
    access = checked.checks()["access"]
    assert access["detail"].startswith("sheaf probe was stopped after 3 s")
    assert "servers are up" in access["remedy"]
    assert (checked.status, checked.having("passed")) == (1, [])


def test_a_call_that_never_returns_is_given_up(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(NoAnswerError, match="reading got no answer"):
        bounded((tmp_path / "pipe").read_bytes, "reading", 0.1)
