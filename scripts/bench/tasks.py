"""The benchmarks of shared files: the rate of tasks, and the cost of very many small ones."""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import sheaf

from .commands import Record
from .runs import interleave, timing

PROCESSES = 2
TASKS = 64
TASK_BYTES = 16_000_000


@cache
def _large() -> dict[str, Any]:
    """Numbers that hardly compress, so that 16 MB reach the disk."""
    random = np.random.default_rng(0)
    return {f"x{i}": random.integers(0, 1 << 32, TASK_BYTES // 16, np.uint32) for i in range(4)}


def _as_task(shared: sheaf.SharedFile, key: int) -> None:
    with shared.task(key) as task:
        task.extend("Events", _large())


def _as_file(path: Path) -> None:
    with sheaf.File(path) as file:
        file.add_dataset("Events", _large()).extend(_large())


def _workers() -> Executor:
    return ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn"))


def tasks(folder: Path, arguments: argparse.Namespace) -> None:
    """Two processes write 64 tasks of 16 MB into one file, into separate files, and into those and then with hadd."""
    output, parts = folder / "all.root", [folder / f"part{key}.root" for key in range(TASKS)]

    def timed(how: str) -> Record:
        start = time.perf_counter()
        if how == "shared":
            shared = sheaf.SharedFile(output)
            list(pool.map(partial(_as_task, shared), range(TASKS)))
            shared.commit(range(TASKS))
        else:
            list(pool.map(_as_file, parts))
        if how == "hadd":
            subprocess.run(["hadd", "-v", "0", "-fk", output, *parts], check=True)
            with output.open("rb") as merged:
                os.fsync(merged.fileno())
        seconds = time.perf_counter() - start
        for path in (output, *parts):
            path.unlink(missing_ok=True)
        os.sync()
        return {"seconds": seconds}

    with _workers() as pool:
        timed("shared")  # Loads the libraries.
        cases = {how: partial(timed, how) for how in ("shared", "separate", "hadd")}
        one, separate, merged = interleave(cases, arguments.repeats).values()
    print(
        f"tasks: shared {timing(one)}; separate {timing(separate)}; with hadd {timing(merged)}; rate "
        f"{separate['seconds'] / one['seconds']:.2f} of separate files and {merged['seconds'] / one['seconds']:.2f} "
        "of those with hadd"
    )


def _small_task(shared: sheaf.SharedFile, key: int) -> float:
    """Returns the time until it has declared its dataset."""
    values = np.random.default_rng(key).random(100)
    events = {"id": np.arange(100) + 100 * key, "x": values}
    start = time.perf_counter()
    with shared.task(key) as task:
        dataset = task.add_dataset("Events", events)
        seconds = time.perf_counter() - start
        dataset.extend(events)
        task.add_object("x", np.histogram(values, bins=10, range=(0, 1)))
    return seconds


def many(folder: Path, arguments: argparse.Namespace) -> None:
    """Commits 10,000 tasks of 100 entries and a histogram, and ten times as many."""
    files = {}
    with _workers() as pool:
        for count in (int(10_000 * arguments.size), int(100_000 * arguments.size)):
            files[count] = sheaf.SharedFile(folder / f"{count}.root")
            starts = list(pool.map(partial(_small_task, files[count]), range(count), chunksize=50))
            first, last = (1e3 * statistics.median(part) for part in (starts[: count // 20], starts[-count // 20 :]))
            print(f"many {count}: a task starts in {first:.2f} ms at first, and in {last:.2f} ms at the end")

    def commit(count: int) -> Record:
        start = time.perf_counter()
        summary = files[count].commit(range(count))
        seconds = time.perf_counter() - start
        path = Path(files[count].path)
        beyond = (max(summary.file_bytes, 512 * path.stat().st_blocks) - summary.payload_bytes) / count
        path.rename(f"{path}.partial")  # As if the commit had been killed just before its last step.
        return {"seconds": seconds, "beyond": beyond}

    results = interleave({str(count): partial(commit, count) for count in files}, arguments.repeats)
    for name, result in results.items():
        print(f"many {name}: commit {timing(result)}; {result['beyond'] / 1024:.1f} KiB a task beyond its payload")
    few, more = results.values()
    print(f"many: ten times the tasks take {more['seconds'] / few['seconds']:.1f} times as long")
