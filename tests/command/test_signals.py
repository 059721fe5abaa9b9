"""Any of the signals that a batch system or a user sends stops a writing command in order, and is named."""

import contextlib
import signal
import socket
import time
from pathlib import Path

import pytest

from tests.command.support import SOURCE, error_of, event_ids, fault, finish, listing, sheaf, start
from tests.command.web_server import NO_PROXY

WRITE = ("write", "-o", "out.root", "--cluster-size", "40k", "--compression", "none")
ENDLESS = (*WRITE, "--entries", 10**11)


def raising(number, call="pwrite", skipped=3, suffix=".partial", **more):
    return fault(f"{call} sig{number:d} {skipped} {suffix}", **more)


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGHUP, 2), (signal.SIGUSR1, 1), (signal.SIGUSR2, 2), (signal.SIGXCPU, 1)]
)
def test_while_it_writes(number, ranks):
    error = error_of(*ENDLESS, ranks=ranks, variables=raising(number, rank=ranks - 1))
    assert f"stopped by {number.name}; 'sheaf recover' saves" in error
    assert listing() == ["out.root.partial"]


def test_while_its_libraries_are_loaded():
    job = start("sheaf", *ENDLESS)
    status = Path(f"/proc/{job.pid}/status")
    # Only the loader runs before sheaf holds the signal back, or catches it.
    while not any(
        line.startswith(("SigBlk", "SigCgt")) and int(line.split()[1], 16) >> (signal.SIGUSR2 - 1) & 1
        for line in status.read_text().splitlines()
    ):
        assert job.poll() is None
        time.sleep(0.001)
    job.send_signal(signal.SIGUSR2)
    ended = finish(job)
    assert ended.returncode == 1
    assert ended.stderr.startswith("sheaf: stopped by SIGUSR2")


def test_a_commit_that_has_begun_is_completed():
    ended = sheaf(*WRITE, "--entries", 100, variables=raising(signal.SIGUSR1, "ftruncate", 0))
    assert "SIGUSR1 came too late" in ended.stderr
    assert len(event_ids("out.root")) == 100


def test_a_recovery_leaves_nothing_behind():
    partial = SOURCE / "tests/fixtures/record-v1.root.partial"
    error = error_of("recover", partial, "-o", "out.root", variables=raising(signal.SIGHUP, "pwrite", 0, ".recovering"))
    assert "stopped by SIGHUP" in error
    assert listing() == []


def test_what_the_parent_ignores_stays_ignored():
    ended = sheaf(*WRITE, "--entries", 100_000, wrapper=("nohup",), variables=raising(signal.SIGHUP))
    assert ended.stderr == ""


def test_no_silent_server_is_waited_for():
    keys = {"AWS_ACCESS_KEY_ID": "made-up", "AWS_SECRET_ACCESS_KEY": "made-up"}
    commands = {
        "http": lambda port: ("copy", f"http://127.0.0.1:{port}/in.root", "-o", "out.root", "--timeout", 600),
        "root": lambda port: ("copy", f"root://127.0.0.1:{port}//in.root", "-o", "out.root", "--timeout", 600),
        "s3": lambda _: ("write", "-o", "s3://bucket/out", "--entries", 10),
    }
    with contextlib.ExitStack() as stack:
        waiting = []
        for words in commands.values():
            server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server.settimeout(100)
            port = server.getsockname()[1]
            variables = NO_PROXY | keys | {"AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}"}
            job = stack.enter_context(start("sheaf", *words(port), variables=variables))
            stack.callback(job.kill)
            waiting.append((server, job))
        for server, job in waiting:
            stack.enter_context(server.accept()[0])
            job.terminate()
        for _, job in waiting:
            ended = finish(job, limit=40)
            assert ended.returncode == 1
            assert "stopped by SIGTERM, without waiting for" in ended.stderr
    assert listing() == []
