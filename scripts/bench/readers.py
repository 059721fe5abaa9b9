"""Benchmarks of `sheaf read` against ROOT's and uproot's readers, and of `sheaf copy` against hadd."""

import argparse
import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from itertools import pairwise, product
from pathlib import Path

from .commands import Record, command_line, sheaf
from .peers import READERS, Readers, whole_process
from .runs import evict, interleave, timing

# The command that makes each input, its entries, its dataset, and the few columns that are read alone.
SAMPLES = {
    "synthetic": (("write", "--fill", "batch"), 6_000_000, "Events", ["particles"]),
    "b2hhh": (("generate", "b2hhh"), 1_000_000, "DecayTree", ["H1_PX", "H2_PX", "H3_PX"]),
    "nanoaod": (("generate", "nanoaod"), 40_000, "Events", ["Jet_pt", "Jet_eta", "Muon_pt"]),
}
WRITERS = 32


def _readers(folder: Path) -> Readers:
    sheaf("write", "-o", folder / "first.root", "--entries", 100)
    return Readers(folder / "first.root", "Events")


def _read(url: object, columns: list[str], *options: object) -> Record:
    return sheaf("read", url, *(("--columns", ",".join(columns)) if columns else ()), *options)


def read(folder: Path, arguments: argparse.Namespace) -> None:
    """Reading all columns and a few, from a file and a store, against RNTupleReader and uproot."""
    path, store = folder / "read.root", arguments.store[0] if arguments.store else f"dir://{folder}/store"
    with _readers(folder) as readers:
        for sample, (command, entries, dataset, few) in SAMPLES.items():
            written = sheaf(*command, "-o", path, "--entries", round(entries * arguments.size))
            print(f"read {sample}, {written['payload_bytes'] / 1e6:.0f} MB in {written['clusters']} clusters:")
            sheaf("copy", path, "-o", store)
            try:
                for (place, url), columns in product({"file": path, "store": store}.items(), ([], few)):
                    cases: dict[str, Callable[[], Record]] = {"sheaf": partial(_read, url, columns)}
                    cases |= {name: partial(readers.read, name, url, dataset, columns) for name in READERS}
                    results = interleave(cases, arguments.repeats)
                    if any(result["entries"] != written["entries"] for result in results.values()):
                        raise RuntimeError(f"a reader missed entries of {url}")
                    ours = results.pop("sheaf")
                    ratios = [f"{name} {peer['seconds'] / ours['seconds']:.2f}" for name, peer in results.items()]
                    spread = max(result["spread"] for result in results.values())
                    print(
                        f"  {place}, {len(columns) or 'all'}: sheaf {ours['seconds']:.3f} s "
                        f"(spread {ours['spread']:.0%}); rate over {', '.join(ratios)} (spreads up to {spread:.0%})"
                    )
            finally:
                sheaf("store", "remove", "--force", store)
    path.unlink()


def order(folder: Path, arguments: argparse.Namespace) -> None:
    """Cold reads of clusters as many writers left them, against the same events as one writer left them."""
    mixed, ordered = folder / "mixed.root", folder / "ordered.root"
    command, _, dataset, few = SAMPLES["b2hhh"]

    def cold(case: Callable[[Path], Record], path: Path) -> Record:
        evict(path)
        return case(path)

    with _readers(folder) as readers:
        for size in ("256KiB", "2MiB"):
            options = ("--entries", round(2_000_000 * arguments.size), "--cluster-size", size)
            for path, threads in ((mixed, WRITERS), (ordered, 1)):
                clusters = sheaf(*command, "-o", path, *options, "--threads", threads)["clusters"]
                print(f"order, {threads} writers: {clusters} clusters of {size}, {_jumps(path)} jumps")
            for columns in ([], few):
                cases: dict[str, Callable[[Path], Record]] = {
                    "sheaf": partial(_read, columns=columns),
                    READERS[1]: partial(readers.read, READERS[1], dataset=dataset, columns=columns),
                }
                for name, case in cases.items():
                    both = {path.stem: partial(cold, case, path) for path in (mixed, ordered)}
                    many, alone = interleave(both, arguments.repeats).values()
                    print(
                        f"  {name}, {len(columns) or 'all'}: {timing(many)}; in order {timing(alone)}; "
                        f"time {many['seconds'] / alone['seconds']:.2f}"
                    )
    mixed.unlink()
    ordered.unlink()


def _jumps(path: Path) -> int:
    """How many clusters are not followed in the file by the one that has the next entries."""
    import uproot

    with uproot.open(path) as file:
        places = [cluster[0].pages[0].locator.offset for cluster in file["DecayTree"].page_link_list]
    following = dict(pairwise(sorted(places)))
    return sum(following.get(place) != after for place, after in pairwise(places))


def metadata(folder: Path, arguments: argparse.Namespace) -> None:
    """The memory of reading one column of wide data, at two numbers of clusters ten times apart."""
    paths = {writer: [folder / f"{writer}{size}.root" for size in (1, 10)] for writer in ("sheaf", "hadd")}
    clusters = []
    for ours, roots, entries in zip(*paths.values(), (4_000, 40_000), strict=True):
        options = ("--entries", round(entries * arguments.size), "--cluster-size", "48KiB", "--threads", 2)
        clusters.append(sheaf("generate", "nanoaod", "-o", ours, *options)["clusters"])
        subprocess.run(["hadd", "-f505", roots, ours], capture_output=True, check=True)
    columns = _count_columns(paths["sheaf"][0])
    print(f"metadata, {columns} columns in {clusters[0]} and {clusters[1]} clusters:")
    for (writer, both), threads in product(paths.items(), (1, 8)):
        cases = {path.stem: partial(_read, path, ["run"], "--threads", threads) for path in both}
        few, many = interleave(cases, arguments.repeats).values()
        each = (many["peak_rss_bytes"] - few["peak_rss_bytes"]) / (clusters[1] - clusters[0]) / columns
        print(
            f"  written by {writer}, {threads} threads: {timing(few)}; {timing(many)}; "
            f"{each:.1f} bytes for each further column of a cluster"
        )
    for path in [*paths["sheaf"], *paths["hadd"]]:
        path.unlink()


def _count_columns(path: Path) -> int:
    import uproot

    with uproot.open(path) as file:
        return len(file["Events"].column_records)


def hadd(folder: Path, arguments: argparse.Namespace) -> None:
    """Copying four RNTuples of 230 MB into one against hadd and a sync, as whole processes."""
    output, parts = folder / "merged.root", [folder / f"part{number}.root" for number in range(4)]

    digests: dict[str, str] = {}

    def write(program: str, *words: object) -> Record:
        os.sync()
        record = whole_process(output, *command_line(program, words))
        if program != "dd" and program not in digests:
            digests[program] = sheaf("read", output, "--threads", 2)["digest"]
        output.unlink()
        return record

    for sample, entries in {"synthetic": 14_100_000, "nanoaod": 219_000}.items():
        digests.clear()
        sheaf(*SAMPLES[sample][0], "-o", parts[0], "--entries", round(entries * arguments.size))
        for part in parts[1:]:
            shutil.copyfile(parts[0], part)
        size = parts[0].stat().st_size
        plain = ("if=/dev/zero", f"of={output}", "bs=4M", f"count={max(1, size >> 20)}", "oflag=direct", "status=none")
        cases = {
            "sheaf": partial(write, "sheaf", "copy", *parts, "-o", output),
            "hadd": partial(write, "hadd", "-v", 0, "-f505", output, *parts),
            "disk": partial(write, "dd", *plain),
        }
        ours, theirs, disk = interleave(cases, arguments.repeats).values()
        if digests["sheaf"] != digests["hadd"]:
            raise RuntimeError("sheaf and hadd merged different values")
        seconds, memory, processor = (ours[key] / theirs[key] for key in ("seconds", "peak_rss_bytes", "cpu_seconds"))
        print(
            f"hadd, {sample}, 4 x {size / 1e6:.0f} MB: sheaf {timing(ours)}; hadd {timing(theirs)}; "
            f"the disk alone {disk['seconds']:.2f} s (spread {disk['spread']:.0%}); "
            f"rate {1 / seconds:.2f}, memory {memory:.2f} and processor time {processor:.2f} of hadd's"
        )
    for part in parts:
        part.unlink()
