"""Benchmarks of the sheaf command: interleaved runs, medians, ratios. docs/benchmarks.md explains each."""

import argparse
import os
import tempfile
from pathlib import Path

from .arrays import python
from .files import commit, scan
from .from_python import snapshot, start
from .readers import hadd, metadata, order, read
from .reading import cache, store
from .scale import ranks, reserve, scale
from .speed import disk, events, seal, speed, stock
from .tasks import many, tasks
from .trees import trees
from .wide import wide
from .workloads import analyze, memory, skim

BENCHMARKS = {
    **{"events": events, "speed": speed, "disk": disk, "seal": seal, "python": python, "write": stock},
    **{"start": start, "snapshot": snapshot, "trees": trees},
    **{"read": read, "order": order, "metadata": metadata, "hadd": hadd},
    **{"scan": scan, "commit": commit, "cache": cache, "store": store, "wide": wide},
    **{"skim": skim, "analyze": analyze, "memory": memory, "tasks": tasks, "many": many},
    **{"scale": scale, "ranks": ranks, "reserve": reserve},
}


def main() -> None:
    """Run the benchmarks that the command line names."""
    listing = "; ".join(f"{name}: {benchmark.__doc__}" for name, benchmark in BENCHMARKS.items())
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__, epilog=listing)
    parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), help="default: all")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--dir", type=Path, default=Path(), help="a folder on the disk to measure; scan needs 21 GB")
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[1, 10], help="scan's sizes; default: 1 10")
    parser.add_argument(
        "--store", action="append", help="a URL such as rados://pool/bench, several for wide; default: a folder"
    )
    parser.add_argument("--events", type=int, default=2_000_000, help="of B2HHH, for cache and store")
    parser.add_argument("--cluster-sizes", nargs="+", default=["1MiB", "16MiB"], help="of cache; default: 1MiB 16MiB")
    origins = ["local", "remote"]
    parser.add_argument("--origins", nargs="+", choices=origins, default=origins, help="of cache; default: both")
    parser.add_argument(
        "--size", type=float, default=1, help="scales the inputs of events, wide, many, skim, analyze and memory"
    )
    parser.add_argument("--samples", type=Path, help="a folder with the real files that seal and snapshot take")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; medians of {arguments.repeats} interleaved runs")
    with tempfile.TemporaryDirectory(prefix="sheaf-bench-", dir=arguments.dir) as folder:
        for name in arguments.names or BENCHMARKS:
            BENCHMARKS[name](Path(folder).absolute(), arguments)


if __name__ == "__main__":
    main()
