"""Runs the built programs as a user would, each under a time limit."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import uproot

from scripts.bench import commands
from scripts.bench.commands import command_line

SOURCE = Path(__file__).parents[2]
STRATEGIES = list(commands.STRATEGIES)


def ranks_for(strategy):
    return 1 if strategy == "local" else 2


def built(name):
    program = shutil.which("sheaf")
    assert program, "sheaf is not on PATH; use ./run test"
    return Path(program).parents[1] / name


def finish(process, limit=120):
    """Waits for a process. At the limit it is asked to end first, so that a launcher takes its ranks along."""
    try:
        out, err = process.communicate(timeout=limit)
    except subprocess.TimeoutExpired:
        process.terminate()
        try:
            process.communicate(timeout=15)
        finally:
            process.kill()
        raise
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def start(program, *arguments, ranks=1, variables=None, wrapper=(), **options):
    return subprocess.Popen(
        [*wrapper, *command_line(program, arguments, ranks, variables)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        **options,
    )


def run(program, *arguments, status=0, limit=120, **options):
    result = finish(start(program, *arguments, **options), limit)
    assert status is None or result.returncode == status, f"{result.args}\n{result.stdout}\n{result.stderr}"
    return result


def sheaf(*arguments, **options):
    return run("sheaf", *arguments, **options)


def record(*arguments, **options):
    """Runs a command, and returns its result record."""
    path = Path(f"record-{os.getpid()}.json")
    sheaf(*arguments, "--json", path, **options)
    result = json.loads(path.read_text())
    path.unlink()
    return result


def error_of(*arguments, status=1, **options):
    """The one line that a failing command prints. A launcher may add its own."""
    lines = sheaf(*arguments, status=status, **options).stderr.splitlines()
    if options.get("ranks", 1) > 1:
        lines = [line for line in lines if line.startswith("sheaf:")]
    assert len(lines) == 1, lines
    assert lines[0].startswith("sheaf: ")
    return lines[0]


def google_test(program, *arguments, tmp_path, variables=None, **options):
    variables = {"SHEAF_TEST_DIR": tmp_path, **(variables or {})}
    result = run(program, *arguments, "--gtest_color=no", variables=variables, limit=400, **options)
    assert re.search(r"\[  PASSED  \] [1-9]", result.stdout)


def library_path(folder):
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))


def preloading(library):
    """By its name alone: LD_PRELOAD cannot hold a path with a blank."""
    return {"LD_PRELOAD": library, "LD_LIBRARY_PATH": library_path(built("lib"))}


def fault(rule="", rank=None, log=None):
    """Variables that put tests/cpp/support/faults.hpp under the command."""
    variables = preloading("libsheaf-faults.so") | {"SHEAF_FAULT": rule}
    if rank is not None:
        variables["SHEAF_FAULT_RANK"] = rank
    if log is not None:
        variables["SHEAF_FAULT_LOG"] = log
    return variables


@dataclass
class Call:
    rank: int
    name: str
    offset: int
    length: int
    direct: bool
    concurrent: int
    path: str


def traced(*arguments, rule="", **options):
    """Runs a command, and returns its record and its calls on files in the working directory or a device."""
    log = Path("calls.log")
    log.unlink(missing_ok=True)
    result = record(*arguments, variables=fault(rule, log=log), **options)
    calls = []
    for line in log.read_text().splitlines():
        rank, name, offset, length, direct, concurrent, path = line.split(" ", 6)
        if Path(path).resolve().is_relative_to(Path.cwd()) and "record-" not in path:
            calls.append(
                Call(int(rank), name, int(offset), int(length), direct == "1", int(concurrent), Path(path).name)
            )
    log.unlink()
    return result, calls


def wait_until_stopped(job):
    assert os.waitid(os.P_PID, job.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED


def arrays_of(path, dataset="Events"):
    with uproot.open(path) as file:
        return file[dataset].arrays()


def event_ids(path):
    with uproot.open(path) as file:
        events = file["Events"]
        return events["eventId"].array(library="np") if events.num_entries else np.array([], dtype=np.uint64)


def assert_each_event_once(path, total):
    np.testing.assert_array_equal(np.sort(event_ids(path)), np.arange(total))


def listing(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())
