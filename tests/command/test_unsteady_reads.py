"""Reads that fail, wait or come up short, as on a cluster's file systems. None of that is a verdict on a file."""

import errno
import fcntl
import os
import signal
import time
from pathlib import Path

import pytest

from tests.command.support import assert_each_event_once, error_of, fault, finish, sheaf, start
from tests.command.web_server import NO_PROXY, web_server

WRITE = ("write", "-o", "out.root", "--entries=1000")
VERDICTS = ("not valid", "damaged", "cut short")


@pytest.mark.parametrize(
    ("strategy", "suffix"), [("send-metadata", ".partial"), ("lock-output", ".partial"), ("lock-file", ".lock")]
)
def test_a_client_that_has_not_heard_of_another_nodes_write_is_asked_again(strategy, suffix):
    sheaf(*WRITE, f"--strategy={strategy}", ranks=2, variables=fault(f"pread stale 0 {suffix}", rank=1))
    assert_each_event_once("out.root", 2000)


def test_an_io_error_at_any_read_is_no_verdict():
    sheaf(*WRITE)
    for skipped in range(100):
        done = sheaf("verify", "out.root", status=None, variables=fault(f"pread {errno.EIO} {skipped} out.root"))
        if done.returncode == 0:
            break
        undecided = "cannot tell whether 'out.root' is valid: " if skipped > 0 else ""  # The first read is the opening.
        assert done.stderr == f"sheaf: {undecided}cannot read 'out.root': Input/output error\n"
    assert 8 < skipped < 99


@pytest.mark.parametrize("command", [["copy", "-o", "copy.root"], ["recover", "-o", "copy.root"]])
def test_other_commands_name_the_io_error_too(command):
    sheaf(*WRITE)
    error = error_of(*command, "out.root", variables=fault(f"pread {errno.EIO} 1 out.root"))
    assert "Input/output error" in error
    assert not any(verdict in error for verdict in VERDICTS)


def test_a_server_that_fails_is_no_verdict():
    sheaf(*WRITE)
    with web_server() as site:
        site.files["/out.root"] = Path("out.root").read_bytes()
        site.trouble = lambda _, requests: 403 if requests > 3 else None
        error = error_of("verify", f"{site.url}/out.root", variables=NO_PROXY)
    assert error.startswith("sheaf: cannot tell whether")
    assert not any(verdict in error for verdict in VERDICTS)


def test_a_leased_file_is_waited_for():
    """A file server takes leases for its clients."""
    sheaf(*WRITE)
    usual = signal.signal(signal.SIGIO, lambda *_: None)
    lease = os.open("out.root", os.O_RDONLY)
    try:
        fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        reader = start("sheaf", "verify", "out.root")
        while reader.poll() is None and fcntl.fcntl(lease, fcntl.F_GETLEASE) == fcntl.F_WRLCK:
            time.sleep(0.01)
    finally:
        os.close(lease)
        signal.signal(signal.SIGIO, usual)
    assert finish(reader).returncode == 0
