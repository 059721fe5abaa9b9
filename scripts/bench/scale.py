"""What wide data cost the process that finishes a file, and how fast each strategy reserves."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .commands import STRATEGIES, Record, command_line, sheaf
from .runs import interleave

COLUMNS = 1000
RANKS = 32


def _step(step: str, path: object, columns: int, clusters: int, ranks: int = 1) -> Record:
    words = command_line(sys.executable, ["-m", "scripts.bench.scale_worker", step, path, columns, clusters], ranks)
    result: Record = json.loads(subprocess.check_output(words, cwd=Path(__file__).parents[2]) or "{}")
    if result and result["clusters"] != clusters:
        raise RuntimeError(f"{step} wrote {result['clusters']} clusters instead of {clusters}")
    return result


def _compare(name: str, case: Callable[[int], Record], few: int, columns: int, repeats: int) -> None:
    """Run the case at two sizes ten times apart, and print what each further column of a cluster costs."""
    small, large = interleave({str(size): partial(case, size) for size in (few, 10 * few)}, repeats).values()
    for result in (small, large):
        print(
            f"scale: {name}, {result['clusters']:.0f} clusters of {columns} columns: {result['seconds']:.3f} s, "
            f"{result['cpu']:.3f} s of CPU, peak {result['peak'] / 1e6:.1f} MB"
        )
    further = 9 * few * columns
    memory, cpu = ((large[key] - small[key]) / further for key in ("peak", "cpu"))
    print(f"scale: {name}: {memory:.1f} bytes and {1e6 * cpu:.3f} us for each further column of a cluster")


def scale(folder: Path, arguments: argparse.Namespace) -> None:
    """Commit and recovery of 1,000 columns in one process, at two sizes."""
    few = 10 * max(1, round(20 * arguments.size))

    def path_of(clusters: int) -> Path:
        return folder / f"tasks{clusters}.root"

    def commit(clusters: int) -> Record:
        if path_of(clusters).exists():
            path_of(clusters).rename(f"{path_of(clusters)}.partial")  # As if killed just before its last step.
        else:
            _step("tasks", path_of(clusters), COLUMNS, clusters)
        return _step("commit", path_of(clusters), COLUMNS, clusters)

    def recover(clusters: int) -> Record:
        before = os.times()
        record = sheaf("recover", path_of(clusters), "-o", folder / "recovered.root")
        after = os.times()
        (folder / "recovered.root").unlink()
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return record | {"cpu": cpu, "peak": record["peak_rss_bytes"]}

    cases: dict[str, Callable[[int], Record]] = {
        "one process": partial(_step, "alone", folder / "alone.root", COLUMNS),
        "a store": partial(_step, "alone", f"dir://{folder}/store", COLUMNS),
        "tasks": commit,
        "recover": recover,
    }
    for name, case in cases.items():
        _compare(name, case, few, COLUMNS, arguments.repeats)


def ranks(folder: Path, arguments: argparse.Namespace) -> None:
    """Rank 0's part in a commit of 1,000 columns on 32 ranks, at two sizes."""
    count = max(2, round(RANKS * arguments.size))
    case = partial(_step, "ranks", folder / "ranks.root", COLUMNS, ranks=count)
    _compare(f"rank 0 of {count}", case, 10 * count, COLUMNS, arguments.repeats)


def reserve(folder: Path, arguments: argparse.Namespace) -> None:
    """Reservations a second with each strategy, for narrow and for wide clusters."""
    tiny = ("-o", folder / "reserve.root", "--cluster-size", 1024, "--alignment", 1, "--compression", "none")
    works = {
        "3 columns": ("write", "--entries", round(300_000 * arguments.size)),
        "NanoAOD": ("generate", "nanoaod", "--entries", round(1000 * arguments.size)),
    }
    for name, work in works.items():
        cases = {
            strategy: partial(sheaf, *work, *tiny, "--strategy", strategy, "--threads", 2)
            if strategy == "local"
            else partial(sheaf, *work, *tiny, "--strategy", strategy, ranks=2)
            for strategy in STRATEGIES
        }
        for strategy, result in interleave(cases, arguments.repeats).items():
            rate = result["clusters"] / 2 / result["reserve"]
            print(
                f"reserve: {name}, {strategy}: {rate:,.0f} a second for the slower writer, of {result['clusters']:.0f}"
            )
