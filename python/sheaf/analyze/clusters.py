"""A Dask client for each mode: on workers that it starts here, through ssh or srun, or on an existing cluster."""

import contextlib
import json
import logging
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import dask.config
from distributed import Client, LocalCluster, Security, Worker, WorkerPlugin

from sheaf.analyze import process
from sheaf.analyze.request import Request
from sheaf.library import SheafError

CONFIG = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # While ROOT starts, it keeps a process from answering.
    "distributed.comm.timeouts.connect": "120s",
    "distributed.comm.timeouts.tcp": "120s",
}
# These describe one host or session, and stay behind when ssh takes the environment along.
LOCAL_VARIABLES = ("SSH_", "SLURM_", "PMIX_", "OMPI_", "XDG_", "HOSTNAME", "TMPDIR", "DISPLAY", "KRB5CCNAME")
Fail = Callable[[str], NoReturn]


def launcher_of(request: Request) -> str | None:
    if request.mode == "dask-ssh":
        return "ssh" if request.hosts else "srun"
    return "local" if request.mode == "dask-local" else None


def _commands(request: Request) -> tuple[list[list[str]], int]:
    """What starts host.py everywhere, and on how many hosts."""
    script = ["-P", str(Path(__file__).resolve().with_name("host.py"))]
    remote = [*(shlex.split(request.remote_python) or [sys.executable]), *script]
    match launcher_of(request):
        case "ssh":
            return [[*shlex.split(request.ssh), host, shlex.join(remote)] for host in request.hosts], len(request.hosts)
        case "srun":
            nodes = request.nodes or int(os.environ["SLURM_JOB_NUM_NODES"])
            placement = [f"--nodes={nodes}", f"--ntasks={nodes}", "--ntasks-per-node=1", "--whole", "--overlap"]
            options = ["--cpu-bind=none", "--mpi=none", "--export=ALL", "--input=all", "--kill-on-bad-exit", "--quiet"]
            return [["srun", *placement, *options, *remote]], nodes
        case _:
            return [[sys.executable, *script]], 1


@contextlib.contextmanager
def _host(command: list[str], order: dict[str, Any], done: threading.Event, fail: Fail) -> Iterator[None]:
    """Runs the command until the block ends. If it ends before `done` is set, the analysis fails at once."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        output = None if "SHEAF_VERBOSE" in os.environ else log
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output, bufsize=0)
        except OSError as error:
            raise SheafError(f"cannot start the workers with {command[0]}: {error.strerror}") from error

        def watch() -> None:
            process.wait()
            if not done.is_set():
                log.seek(0)
                last = "; ".join([line.strip() for line in log if line.strip()][-2:]) or f"status {process.returncode}"
                fail(f"the workers were lost: {last}; SHEAF_VERBOSE=1 shows their messages")

        assert process.stdin
        threading.Thread(target=watch, daemon=True).start()
        try:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(json.dumps(order).encode() + b"\n")
            yield
        finally:
            done.set()
            process.stdin.close()
            try:
                process.wait(timeout=30)
            except subprocess.TimeoutExpired:
                process.terminate()


@contextlib.contextmanager
def _own_cluster(request: Request, fail: Fail) -> Iterator[tuple[Client, int]]:
    commands, hosts = _commands(request)
    launcher = launcher_of(request)
    workers = request.workers or len(os.sched_getaffinity(0))
    # Whoever reaches a scheduler can run code as its user, so it only talks to those who have this run's key.
    security = Security.temporary()
    keys = {name: getattr(security, name) for name in ("tls_ca_file", "tls_worker_key", "tls_worker_cert")}
    travelling = {name: value for name, value in os.environ.items() if not name.startswith(LOCAL_VARIABLES)}
    with contextlib.ExitStack() as stack:
        stack.enter_context(dask.config.set(CONFIG))
        cluster = LocalCluster(
            n_workers=0,
            host="127.0.0.1" if launcher == "local" else request.listen or socket.gethostname(),
            protocol="tls://",
            security=security,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.WARNING if "SHEAF_VERBOSE" in os.environ else logging.CRITICAL,
        )
        stack.enter_context(cluster)
        order = {
            "workers": workers,
            "folder": str(Path.cwd()),
            "variables": travelling if launcher == "ssh" else {},
            "worker": {
                "scheduler": cluster.scheduler_address,
                "security": keys | {"require_encryption": True},
                "timeout": request.timeout,
                "config": CONFIG,
            },
        }
        done = threading.Event()
        for command in commands:
            stack.enter_context(_host(command, order, done, fail))
        yield stack.enter_context(Client(cluster)), workers * hosts


@contextlib.contextmanager
def connect(request: Request, fail: Fail) -> Iterator[tuple[Client, int]]:
    """A client, and how many workers to wait for. `fail` is called from another thread if workers are lost."""
    if request.mode != "dask-remote":
        with _own_cluster(request, fail) as own:
            yield own
        return
    where = {"scheduler_file" if Path(request.scheduler).is_file() else "address": request.scheduler}
    try:
        client = Client(**where, timeout=request.timeout)
    except (OSError, ValueError) as error:
        raise SheafError(f"cannot reach the Dask scheduler '{request.scheduler}': {error}") from error
    with client:
        yield client, request.workers or 1


class WarmUp(WorkerPlugin):
    """Compiles the analysis on each worker, also on one that joins an existing cluster later."""

    name = "sheaf-analyze"

    def __init__(self, request: Request) -> None:
        self.request = request

    def setup(self, worker: Worker) -> None:
        process.warm_up(self.request)
