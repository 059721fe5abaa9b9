"""Benchmarks of the adaptive codec and of batches, against ROOT's own writer and compression, and against fio."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from .commands import Record, fio, sheaf
from .runs import interleave, timing

ENTRIES = 10**7
BATCHES = ("--fill", "batch")
SAMPLES = {
    "uproot-HZZ.root": "events",
    "uproot-physlite-rntuple_v1-0-0-0.root": "EventData",
    "nanoAOD_2015_CMS_Open_Data_ttbar.root": "Events",
}
READ_ALL = """
#include <ROOT/RNTupleReader.hxx>
void ReadAll(const char* path) {
  const auto reader = ROOT::RNTupleReader::Open("Events", path);
  for (const auto entry : reader->GetEntryRange()) reader->LoadEntry(entry);
}
"""


def with_root(output: object, compression: object, entries: int = ENTRIES) -> Record:
    """Two threads of RNTupleParallelWriter."""
    options = ("--compression", compression, "--baseline", "root", "--threads", 2)
    return sheaf("write", "-o", output, "--entries", entries, *options)


def with_sheaf(output: object, compression: object, *options: object, entries: int = ENTRIES, ranks: int = 2) -> Record:
    """Two writers with sheaf's defaults: two ranks, or two threads of one."""
    common = ("--entries", entries, "--compression", compression, "--threads", 2 // ranks)
    return sheaf("write", "-o", output, *common, *options, ranks=ranks)


def stock(_folder: Path, arguments: argparse.Namespace) -> None:
    """Two ranks with ROOT's own compression, against two threads of ROOT's writer."""
    for setting in ("505", "none"):
        cases = {
            "sheaf": partial(with_sheaf, "/dev/null", setting, "--codec", "stock"),
            "ROOT": partial(with_root, "/dev/null", setting),
        }
        ours, root = interleave(cases, arguments.repeats).values()
        print(
            f"write {setting}: sheaf {timing(ours)}; ROOT {timing(root)}; rate {root['seconds'] / ours['seconds']:.2f}"
        )


def events(_folder: Path, arguments: argparse.Namespace) -> None:
    """One thread fills events like an experiment's, against RNTupleWriter; then with two threads that seal."""
    for name, entries in (("nanoaod", 150_000), ("particles", 25_000)):
        write = partial(sheaf, "write", "-o", "/dev/null", "--events", name, "--entries", int(entries * arguments.size))
        cases = {
            "sheaf": write,
            "sheaf, two threads seal": partial(write, "--seal-threads", 2),
            **{f"ROOT {level}": partial(write, "--baseline", "root", "--compression", level) for level in (505, 501)},
        }
        results = interleave(cases, arguments.repeats)
        usual, lowest = results["ROOT 505"], results["ROOT 501"]
        for case, result in results.items():
            rates = [peer["seconds"] / result["seconds"] for peer in (usual, lowest)]
            print(
                f"events {name}, {case}: {timing(result)}; rate {rates[0]:.2f} of 505 and {rates[1]:.2f} of 501; "
                f"size {result['payload_bytes'] / usual['payload_bytes']:.3f}"
            )


def read_with_root(path: Path) -> Record:
    """Load every entry with RNTupleReader."""
    import ROOT

    if not hasattr(ROOT, "ReadAll"):
        ROOT.gInterpreter.Declare(READ_ALL)
    start = time.perf_counter()
    ROOT.ReadAll(str(path))
    return {"seconds": time.perf_counter() - start}


def speed(folder: Path, arguments: argparse.Namespace) -> None:
    """The adaptive codec and batches against ROOT's parallel writer, and ROOT's reading of the result."""
    cases: dict[str, Callable[[], Record]] = {
        f"ROOT {setting}": partial(with_root, "/dev/null", setting) for setting in ("505", "501", "none")
    }
    for (writers, ranks), fill, setting in product((("ranks", 2), ("threads", 1)), ("entry", "batch"), ("505", "none")):
        cases[f"{fill} {setting} {writers}"] = partial(with_sheaf, "/dev/null", setting, "--fill", fill, ranks=ranks)
    results = interleave(cases, arguments.repeats)
    for name, result in results.items():
        root = results[f"ROOT {name.split()[1]}"]
        ratios = (root["seconds"] / result["seconds"], result["payload_bytes"] / root["payload_bytes"])
        lowest = f"; {results['ROOT 501']['seconds'] / result['seconds']:.2f} of its 501" * ("batch 505" in name)
        print(f"speed {name}: {timing(result)}; rate {ratios[0]:.2f} and size {ratios[1]:.3f} of ROOT's{lowest}")
    longer = with_sheaf("/dev/null", 505, *BATCHES, entries=10 * ENTRIES, ranks=1)
    print(f"speed batch 505 threads, ten times the entries: {longer['peak_rss_bytes'] / 1e6:.0f} MB")

    paths = {"ROOT": folder / "root.root", "sheaf": folder / "sheaf.root"}
    with_root(paths["ROOT"], 505, ENTRIES // 2)
    with_sheaf(paths["sheaf"], 505, *BATCHES, entries=ENTRIES // 2)
    reads = interleave({name: partial(read_with_root, path) for name, path in paths.items()}, arguments.repeats)
    print(f"speed, ROOT reading: its own file {timing(reads['ROOT'])}; sheaf's {timing(reads['sheaf'])}")


def disk(folder: Path, arguments: argparse.Namespace) -> None:
    """Uncompressed batches to a disk, 2 GB and synced, against fio with two jobs in the same mode."""
    size = 2 * 10**9

    def alone(case: Callable[[], Record]) -> Record:
        """Nothing of one run is left for the next to wait for."""
        record = case()
        for path in folder.glob("disk*"):
            path.unlink()
        os.sync()
        return record

    for is_direct in (False, True):
        options = (*BATCHES, *["--direct-io"] * is_direct)
        writing = ("--rw=write", f"--size={size // 2}", "--numjobs=2", "--end_fsync=1", "--fallocate=none")
        cases = {
            "sheaf": partial(with_sheaf, folder / "disk.root", "none", *options, entries=size // 2 // 36),
            "fio": partial(fio, folder, "write", "--name=disk", *writing, f"--direct={int(is_direct)}"),
        }
        ours, theirs = interleave({name: partial(alone, c) for name, c in cases.items()}, arguments.repeats).values()
        rate, ceiling = ours["payload_bytes"] / ours["seconds"] / 1e6, theirs["bytes"] / theirs["seconds"] / 1e6
        print(
            f"disk, {'direct' if is_direct else 'buffered'}: sheaf {timing(ours)}, {rate:.0f} MB/s; "
            f"fio {timing(theirs)}, {ceiling:.0f} MB/s; rate {rate / ceiling:.2f}"
        )


def seal(folder: Path, arguments: argparse.Namespace) -> None:
    """The time that each codec spends on the pages of real files, and of 1,000 simulated events."""
    inputs = {arguments.samples / name: dataset for name, dataset in SAMPLES.items() if arguments.samples}
    sheaf("simulate", "--steps", "generate", "--entries", 1000, "-o", folder / "simulated.root")
    for path, dataset in {**inputs, folder / "simulated.root": "Events"}.items():
        # Pages that have the setting already would not be sealed again.
        sheaf("copy", path, "--dataset", dataset, "-o", folder / "lz4.root", "--compression", "lz4")
        copy = partial(sheaf, "copy", folder / "lz4.root", "-o", "/dev/null", "--codec")
        stock, adaptive = interleave({name: partial(copy, name) for name in ("stock", "adaptive")}, 9).values()
        rate, size = stock["seal"] / adaptive["seal"], adaptive["payload_bytes"] / stock["payload_bytes"]
        print(f"seal {path.name}: stock {1e3 * stock['seal']:.1f} ms; adaptive at rate {rate:.1f} and size {size:.3f}")
