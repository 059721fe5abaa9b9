"""Benchmarks of the sheaf command: interleaved runs, medians, ratios. docs/benchmarks.md explains each."""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .arrays import python
from .commands import Record, fio, sheaf
from .reading import cache, store
from .runs import evict, interleave, timing
from .speed import disk, seal, speed, stock
from .workloads import analyze, memory, skim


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
    """Commit time at 10,000 and 100,000 clusters, with a strategy whose records all travel then."""
    options = ("--strategy", "one-sided", "--compression", "none", "--cluster-size", 3580, "--alignment", 1)
    cases = {
        str(clusters): partial(sheaf, "write", "-o", "/dev/null", "--entries", clusters * 50, *options, ranks=2)
        for clusters in (10_000, 100_000)
    }
    for result in interleave(cases, arguments.repeats).values():
        each = 1e6 * result["commit"] / result["clusters"]
        print(f"commit: {result['clusters']:.0f} clusters in {result['commit']:.3f} s, {each:.1f} us each")


BENCHMARKS = {
    **{"speed": speed, "disk": disk, "seal": seal, "python": python, "write": stock},
    **{"scan": scan, "commit": commit, "cache": cache, "store": store},
    **{"skim": skim, "analyze": analyze, "memory": memory},
}


def main() -> None:
    """Run the benchmarks that the command line names."""
    listing = "; ".join(f"{name}: {benchmark.__doc__}" for name, benchmark in BENCHMARKS.items())
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__, epilog=listing)
    parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), help="default: all")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--dir", type=Path, default=Path(), help="a folder on the disk to measure; scan needs 21 GB")
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[1, 10], help="scan's sizes; default: 1 10")
    parser.add_argument("--store", help="store's URL, such as rados://pool/bench; default: a folder")
    parser.add_argument("--events", type=int, default=2_000_000, help="of B2HHH, for cache and store")
    parser.add_argument("--cluster-sizes", nargs="+", default=["1MiB", "16MiB"], help="of cache; default: 1MiB 16MiB")
    parser.add_argument("--size", type=float, default=1, help="scales the inputs of skim, analyze and memory")
    parser.add_argument("--samples", type=Path, help="a folder with the real files that seal takes")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; medians of {arguments.repeats} interleaved runs")
    with tempfile.TemporaryDirectory(prefix="sheaf-bench-", dir=arguments.dir) as folder:
        for name in arguments.names or BENCHMARKS:
            BENCHMARKS[name](Path(folder).absolute(), arguments)


if __name__ == "__main__":
    main()
