"""How every benchmark runs its cases."""

import os
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from .commands import Record

Medians = dict[str, Record]


def interleave(cases: Mapping[str, Callable[[], Record]], repeats: int) -> Medians:
    """Run each case once per round, and return the median of each of its numbers."""
    runs: dict[str, list[Record]] = defaultdict(list)
    for _ in range(repeats):
        for name, case in cases.items():
            record = case()
            runs[name].append(record | record.get("phases", {}))
    return {
        name: {key: statistics.median(run[key] for run in records) for key in records[0] if is_number(records[0][key])}
        | {"spread": max(run["seconds"] for run in records) / min(run["seconds"] for run in records) - 1}
        for name, records in runs.items()
    }


def is_number(value: object) -> bool:
    """Whether a record's value has a median."""
    return isinstance(value, int | float)


def timing(result: Record) -> str:
    """The median time, how far the slowest run is from the fastest, and the peak memory."""
    memory = f", {result['peak_rss_bytes'] / 1e6:.0f} MB" if "peak_rss_bytes" in result else ""
    return f"{result['seconds']:.2f} s (spread {result['spread']:.0%}){memory}"


def evict(path: Path) -> None:
    """Drop a synced file from the page cache, and confirm it."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    resident = subprocess.check_output(["fincore", "--bytes", "--noheadings", "--output", "RES", path], text=True)
    if int(resident) > path.stat().st_size / 100:
        raise RuntimeError(f"{path} stays in memory; choose a folder on a disk")
