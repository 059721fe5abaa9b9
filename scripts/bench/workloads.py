"""Benchmarks of the skim and the analyses, and of every workload's memory, on stand-ins from `sheaf generate`."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .commands import Record, sheaf
from .runs import interleave, timing

SAMPLES = {"b2hhh": ("b2hhh", 1_000_000), "ttbar": ("nanoaod", 100_000)}
# Memory grows until clusters are full, so they are far smaller than the inputs.
CLUSTERS = ("--cluster-size", "8MiB")


def stand_in(folder: Path, analysis: str, size: float, kind: str = "rntuple") -> Path:
    """The input of an analysis, made when it is first needed."""
    sample, entries = SAMPLES[analysis]
    path = folder / f"{sample}-{size:g}-{kind}.root"
    if not path.exists():
        options = ("--entries", round(entries * size), "--format", kind, "--threads", 2, *CLUSTERS)
        sheaf("generate", sample, "-o", path, *options)
    return path


def skim(folder: Path, arguments: argparse.Namespace) -> None:
    """The skim into one file against separate files, on two threads and on two ranks."""
    common = ("skim", *[stand_in(folder, "ttbar", arguments.size)] * 40, "-o", folder / "skim.root")
    for name, threads, ranks in (("threads", 2, 1), ("ranks", 1, 2)):
        cases = {
            mode: partial(sheaf, *common, "--mode", mode, "--threads", threads, ranks=ranks)
            for mode in ("parallel", "separate")
        }
        one, separate = interleave(cases, arguments.repeats).values()
        if one["entries"] != separate["entries"]:
            raise RuntimeError("the modes kept different numbers of events")
        ratio = one["seconds"] / separate["seconds"]
        print(f"skim, 2 {name}: one file {timing(one)}; separate files {timing(separate)}; time {ratio:.2f}")


def processing(*arguments: object) -> Record:
    """An analysis's record, in which the seconds are without the start-up."""
    record = sheaf("analyze", *arguments)
    return record | {"seconds": record["phases"]["processing"]}


def analyze(folder: Path, arguments: argparse.Namespace) -> None:
    """The analyses of a local file through sheaf against plain RDataFrame, on two threads."""
    for analysis in SAMPLES:
        for kind in ("rntuple", "ttree"):
            common = (analysis, stand_in(folder, analysis, arguments.size, kind), "--repeat", 20, "--threads", 2)
            cases = {"sheaf": partial(processing, *common), "root": partial(processing, *common, "--baseline", "root")}
            ours, plain = interleave(cases, arguments.repeats).values()
            if ours["selected"] != plain["selected"]:
                raise RuntimeError("sheaf and ROOT selected different numbers of events")
            print(
                f"analyze {analysis}, {kind}: sheaf {timing(ours)}; ROOT {timing(plain)}; "
                f"time {ours['seconds'] / plain['seconds']:.2f}; start-up {ours['startup']:.1f} and "
                f"{plain['startup']:.1f} s"
            )


def memory(folder: Path, arguments: argparse.Namespace) -> None:
    """Each workload's peak memory, and the same at ten times the input."""
    size = arguments.size
    discard = ("-o", "/dev/null", *CLUSTERS)
    nanoaod, b2hhh = stand_in(folder, "ttbar", size), stand_in(folder, "b2hhh", size)
    workloads: dict[str, Callable[[int], tuple[object, ...]]] = {
        "generate": lambda times: ("generate", "nanoaod", *discard, "--entries", round(20_000 * size) * times),
        "skim": lambda times: ("skim", *[nanoaod] * (5 * times), *discard),
        "simulate": lambda times: (
            *("simulate", "--steps", "generate,digitise", *discard),
            *("--entries", round(400 * size) * times),
        ),
        "analyze b2hhh": lambda times: ("analyze", "b2hhh", b2hhh, "--repeat", 2 * times),
        "analyze ttbar": lambda times: ("analyze", "ttbar", nanoaod, "--repeat", 2 * times),
    }
    for name, command in workloads.items():
        once, tenfold = (sheaf(*command(times))["peak_rss_bytes"] / 1e6 for times in (1, 10))
        print(f"memory: {name} {once:.0f} MB; at ten times the input {tenfold:.0f} MB; {tenfold / once:.2f}")
