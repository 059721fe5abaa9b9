"""Benchmarks of caches and stores, on the stand-in for B2HHH and the columns that its analysis reads."""

import argparse
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from analysis.records.description import CACHE_KINDS
from workflows.services import origin

from .commands import Record, sheaf
from .runs import evict, interleave, timing

COLUMNS = ("--columns", "H?_PX,H?_PY,H?_PZ,H?_ProbK,H?_ProbPi,H?_isMuon")
LATENCY = 0.02
LEAST_SECONDS = 5


def generate(path: Path, events: int, *options: object) -> None:
    """Write the input, and leave the disk with nothing to do."""
    sheaf("generate", "b2hhh", "-o", path, "--entries", events, "--threads", 2, *options)
    os.sync()


def read_cold(folder: Path, *arguments: object) -> Record:
    """Read with no file below the folder in the page cache."""
    os.sync()
    for path in folder.rglob("*"):
        if path.is_file():
            evict(path)
    return sheaf("read", *arguments, *COLUMNS)


def cache_once(folder: Path, sources: dict[str, object], repeats: int) -> None:
    """Each kind of cache: filling against no cache, and warm against the local file."""

    def through(source: object, kind: str, *, warm: bool) -> Record:
        record = read_cold(folder, source, "--cache", folder / kind, "--cache-kind", kind)
        if record["source_bytes" if warm else "cache_bytes"] != 0:
            raise RuntimeError(f"the {kind} cache was not {'warm' if warm else 'empty'}")
        if warm or isinstance(source, Path):
            shutil.rmtree(folder / kind)
        return record

    cases = {"local": partial(read_cold, folder, folder / "b2hhh.root")}
    for place, source in sources.items():
        cases[place] = partial(read_cold, folder, source)
        for kind in CACHE_KINDS:
            cases[f"{place} {kind} filling"] = partial(through, source, kind, warm=False)
            if place == "remote":
                cases[f"{place} {kind} warm"] = partial(through, source, kind, warm=True)
    results = interleave(cases, repeats)
    for name, result in results.items():
        plain, local = results[name.split()[0]]["seconds"], results["local"]["seconds"]
        ratios = f"time {result['seconds'] / plain:.2f} of no cache, rate {local / result['seconds']:.2f} of local"
        print(f"  {name}: {timing(result)}; {ratios}")
    if min(result["seconds"] for result in results.values()) < LEAST_SECONDS:
        print(f"  some reads took less than {LEAST_SECONDS} s, so opening weighs on them; give more --events")


def cache(folder: Path, arguments: argparse.Namespace) -> None:
    """Filling and reading both caches, from a local file and from XRootD behind 20 ms."""
    with origin(folder, latency=LATENCY) as url:
        sources = {"local": folder / "b2hhh.root", "remote": f"{url}/b2hhh.root"}
        for cluster_size in arguments.cluster_sizes:
            generate(folder / "b2hhh.root", arguments.events, "--cluster-size", cluster_size)
            print(f"cache, {arguments.events} events in clusters of {cluster_size}:")
            cache_once(folder, {place: sources[place] for place in arguments.origins}, arguments.repeats)
    (folder / "b2hhh.root").unlink()


def store(folder: Path, arguments: argparse.Namespace) -> None:
    """The locality mapping with splicing against the baseline, with pages of 64 KiB."""
    path, url = folder / "b2hhh.root", arguments.store[0] if arguments.store else f"dir://{folder}/store"
    generate(path, arguments.events, "--page-size", "64KiB", "--compression", "none")

    def write(*options: object) -> Record:
        sheaf("store", "remove", "--force", url)
        return sheaf("copy", path, "-o", url, "--compression", "none", *options)

    cases: dict[str, Callable[[], Record]] = {
        "baseline write": partial(write, "--mapping", "page", "--no-vector-writes", "--queue", "per-call"),
        "baseline read": partial(sheaf, "read", url, *COLUMNS, "--queue", "per-call"),
        "spliced write": partial(write, "--mapping", "locality"),
        "spliced read": partial(sheaf, "read", url, *COLUMNS),
    }
    try:
        results = interleave(cases, arguments.repeats)
    finally:
        sheaf("store", "remove", "--force", url)
        path.unlink()
    for step in ("write", "read"):
        baseline, spliced = results[f"baseline {step}"], results[f"spliced {step}"]
        ratio = baseline["seconds"] / spliced["seconds"]
        print(f"{url.split(':')[0]} {step}: baseline {timing(baseline)}; spliced {timing(spliced)}; {ratio:.1f} times")
