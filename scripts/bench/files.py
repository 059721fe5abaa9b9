"""Benchmarks of committing, verifying and recovering a file."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .commands import Record, fio, sheaf
from .runs import evict, interleave, timing


def scan_once(folder: Path, gigabytes: float, repeats: int) -> None:
    """Compare the commands that read a whole file of this size with fio."""
    path, copy = folder / "scan.root", folder / "copy.root"
    entries = round(gigabytes * 1e9 / 2 / 36)  # Two writers, 36 bytes an entry.
    written = sheaf("write", "-o", path, "--entries", entries, "--compression", "none", ranks=2)

    def cold(case: Callable[[], Record]) -> Record:
        evict(path)
        record = case()
        copy.unlink(missing_ok=True)
        os.sync()
        if record.get("entries", written["entries"]) != written["entries"]:
            raise RuntimeError(f"{record['command']} found {record['entries']} of {written['entries']} entries")
        return record

    cases = {
        "fio": partial(fio, folder, "read", "--name=read", f"--filename={path.name}", "--rw=read", "--readonly"),
        "verify": partial(sheaf, "verify", path),
        "recover --in-place": partial(sheaf, "recover", path, "-o", path, "--in-place"),
        "recover": partial(sheaf, "recover", path, "-o", copy),
    }
    results = interleave({name: partial(cold, case) for name, case in cases.items()}, repeats)
    for name, result in results.items():
        rate, share = written["file_bytes"] / result["seconds"] / 1e6, results["fio"]["seconds"] / result["seconds"]
        print(f"scan {gigabytes:g} GB: {name} {timing(result)}; {rate:.0f} MB/s, {share:.2f} of fio")


def scan(folder: Path, arguments: argparse.Namespace) -> None:
    """Cold verify and recover against the disk's read rate."""
    for gigabytes in arguments.gigabytes:
        scan_once(folder, gigabytes, arguments.repeats)


def commit(_folder: Path, arguments: argparse.Namespace) -> None:
    """Commit time and memory at 10,000 and 100,000 clusters."""
    options = ("--compression", "none", "--cluster-size", 3580, "--alignment", 1)
    cases = {
        str(clusters): partial(sheaf, "write", "-o", "/dev/null", "--entries", clusters * 50, *options, ranks=2)
        for clusters in (10_000, 100_000)
    }
    results = interleave(cases, arguments.repeats).values()
    for result in results:
        each = 1e6 * result["commit"] / result["clusters"]
        print(f"commit: {result['clusters']:.0f} clusters in {result['commit']:.3f} s, {each:.1f} us each")
    few, many = results
    further = (many["peak_rss_bytes"] - few["peak_rss_bytes"]) / (many["clusters"] - few["clusters"])
    print(f"commit: rank 0 needs {further:.0f} bytes for each further cluster")
