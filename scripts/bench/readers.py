"""Benchmarks of `sheaf read` against ROOT's and uproot's readers, and of `sheaf copy` against hadd."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .commands import Record, command_line, sheaf
from .peers import READERS, Readers, whole_process
from .runs import evict, interleave, timing

# The command that makes each input, its entries, its dataset, and the column that is read alone.
SAMPLES = {
    "synthetic": (("write", "--fill", "batch"), 6_000_000, "Events", "particles"),
    "b2hhh": (("generate", "b2hhh"), 1_000_000, "DecayTree", "H1_PX"),
    "nanoaod": (("generate", "nanoaod"), 40_000, "Events", "Jet_pt"),
}
WRITERS = 32


def _readers(folder: Path) -> Readers:
    sheaf("write", "-o", folder / "first.root", "--entries", 100)
    return Readers(folder / "first.root", "Events")


def _read(url: object, column: str, *options: object) -> Record:
    return sheaf("read", url, *(("--columns", column) if column else ()), *options)


def read(folder: Path, arguments: argparse.Namespace) -> None:
    """Reading all columns and one, from a file and a store, against RNTupleReader and uproot."""
    path, store = folder / "read.root", arguments.store[0] if arguments.store else f"dir://{folder}/store"
    with _readers(folder) as readers:
        for sample, (command, entries, dataset, one) in SAMPLES.items():
            written = sheaf(*command, "-o", path, "--entries", round(entries * arguments.size))
            print(f"read {sample}, {written['payload_bytes'] / 1e6:.0f} MB in {written['clusters']} clusters:")
            sheaf("copy", path, "-o", store)
            try:
                for place, url, column in [
                    (*at, name) for at in (("file", path), ("store", store)) for name in ("", one)
                ]:
                    cases: dict[str, Callable[[], Record]] = {"sheaf": partial(_read, url, column)}
                    cases |= {name: partial(readers.read, name, url, dataset, column) for name in READERS}
                    results = interleave(cases, arguments.repeats)
                    if any(result["entries"] != written["entries"] for result in results.values()):
                        raise RuntimeError(f"a reader missed entries of {url}")
                    ours = results.pop("sheaf")
                    ratios = [f"{name} {peer['seconds'] / ours['seconds']:.2f}" for name, peer in results.items()]
                    spread = max(result["spread"] for result in results.values())
                    print(
                        f"  {place}, {column or 'all'}: sheaf {ours['seconds']:.3f} s (spread {ours['spread']:.0%}); "
                        f"rate over {', '.join(ratios)} (spreads up to {spread:.0%})"
                    )
            finally:
                sheaf("store", "remove", "--force", store)
    path.unlink()


def order(folder: Path, arguments: argparse.Namespace) -> None:
    """Cold reads of clusters as many writers left them, against the same clusters in the order of their entries."""
    mixed, ordered = folder / "mixed.root", folder / "ordered.root"
    _, _, dataset, one = SAMPLES["b2hhh"]

    def cold(case: Callable[[Path], Record], path: Path) -> Record:
        evict(path)
        return case(path)

    with _readers(folder) as readers:
        for size in ("256KiB", "4MiB"):
            options = ("--entries", round(4_000_000 * arguments.size), "--cluster-size", size, "--threads", WRITERS)
            written = sheaf("generate", "b2hhh", "-o", mixed, *options)
            sheaf("copy", mixed, "-o", ordered)
            print(f"order, {written['clusters']} clusters of {size} from {WRITERS} writers, {_jumps(mixed)} jumps:")
            if jumps := _jumps(ordered):
                raise RuntimeError(f"the copy has {jumps} jumps")
            for column in ("", one):
                cases: dict[str, Callable[[Path], Record]] = {
                    "sheaf": partial(_read, column=column),
                    READERS[1]: partial(readers.read, READERS[1], dataset=dataset, column=column),
                }
                for name, case in cases.items():
                    both = {path.stem: partial(cold, case, path) for path in (mixed, ordered)}
                    many, alone = interleave(both, arguments.repeats).values()
                    ratio = many["seconds"] / alone["seconds"]
                    print(f"  {name}, {column or 'all'}: {timing(many)}; in order {timing(alone)}; time {ratio:.2f}")
    mixed.unlink()
    ordered.unlink()


def _jumps(path: Path) -> int:
    """How many clusters are not followed in the file by the one that has the next entries."""
    import uproot

    with uproot.open(path) as file:
        places = [cluster[0].pages[0].locator.offset for cluster in file["DecayTree"].page_link_list]
    following = dict(zip(sorted(places), sorted(places)[1:], strict=False))
    return sum(following.get(place) != after for place, after in zip(places, places[1:], strict=False))


def metadata(folder: Path, arguments: argparse.Namespace) -> None:
    """The memory of reading one column of wide data, at two numbers of clusters ten times apart."""
    small, large = folder / "small.root", folder / "large.root"
    options = ("--entries", round(20_000 * arguments.size), "--cluster-size", "48KiB")
    clusters = sheaf("generate", "nanoaod", "-o", small, *options)["clusters"]
    more = sheaf("copy", *[small] * 10, "-o", large, "--keep-clusters")["clusters"]
    columns = _count_columns(small)
    for threads in (1, 8):
        cases = {path.stem: partial(_read, path, "run", "--threads", threads) for path in (small, large)}
        few, many = interleave(cases, arguments.repeats).values()
        each = (many["peak_rss_bytes"] - few["peak_rss_bytes"]) / (more - clusters) / columns
        print(
            f"metadata, {columns} columns, {threads} threads: {clusters} clusters {timing(few)}; "
            f"{more} clusters {timing(many)}; {each:.1f} bytes for each further column of a cluster"
        )
    small.unlink()
    large.unlink()


def _count_columns(path: Path) -> int:
    import uproot

    with uproot.open(path) as file:
        return len(file["Events"].column_records)


def hadd(folder: Path, arguments: argparse.Namespace) -> None:
    """Copying four RNTuples of 230 MB into one against hadd and a sync, as whole processes."""
    output, parts = folder / "merged.root", [folder / f"part{number}.root" for number in range(4)]

    def merge(program: str, *words: object) -> Record:
        os.sync()
        record = whole_process(output, *command_line(program, words))
        record["digest"] = sheaf("read", output)["digest"] if program not in digests else digests[program]
        digests[program] = record["digest"]
        output.unlink()
        return record

    inputs = {"synthetic": 13_500_000, "nanoaod": 215_000}
    for sample, entries in inputs.items():
        digests: dict[str, str] = {}
        sheaf(*SAMPLES[sample][0], "-o", parts[0], "--entries", round(entries * arguments.size))
        for part in parts[1:]:
            part.write_bytes(parts[0].read_bytes())
        cases = {
            "sheaf": partial(merge, "sheaf", "copy", *parts, "-o", output),
            "hadd": partial(merge, "hadd", "-f505", output, *parts),
        }
        ours, theirs = interleave(cases, arguments.repeats).values()
        if digests["sheaf"] != digests["hadd"]:
            raise RuntimeError("sheaf and hadd merged different values")
        print(
            f"hadd, {sample}, 4 x {parts[0].stat().st_size / 1e6:.0f} MB: sheaf {timing(ours)}; hadd {timing(theirs)}; "
            f"rate {theirs['seconds'] / ours['seconds']:.2f}, memory "
            f"{ours['peak_rss_bytes'] / theirs['peak_rss_bytes']:.2f} and processor time "
            f"{ours['cpu_seconds'] / theirs['cpu_seconds']:.2f} of hadd's"
        )
    for part in parts:
        part.unlink()
