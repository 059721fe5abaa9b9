"""Benchmarks of the adaptive codec and of batches, against ROOT's own writer and compression."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .commands import Record, sheaf
from .runs import interleave, timing

ENTRIES = 10**7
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


def with_sheaf(output: object, compression: object, fill: str, entries: int = ENTRIES) -> Record:
    """Two ranks with the adaptive codec."""
    options = ("--compression", compression, "--codec", "adaptive", "--fill", fill)
    return sheaf("write", "-o", output, "--entries", entries, *options, ranks=2)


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
        **{f"ROOT {setting}": partial(with_root, "/dev/null", setting) for setting in ("505", "501", "none")},
        "entry 505": partial(with_sheaf, "/dev/null", 505, "entry"),
        "batch 505": partial(with_sheaf, "/dev/null", 505, "batch"),
        "batch none": partial(with_sheaf, "/dev/null", "none", "batch"),
    }
    results = interleave(cases, arguments.repeats)
    for name, result in results.items():
        root = results[f"ROOT {name.split()[1]}"]
        ratios = (root["seconds"] / result["seconds"], result["payload_bytes"] / root["payload_bytes"])
        print(f"speed {name}: {timing(result)}; rate {ratios[0]:.2f} and size {ratios[1]:.3f} of ROOT's")
    print(f"speed batch 505: rate {results['ROOT 501']['seconds'] / results['batch 505']['seconds']:.2f} of ROOT 501")
    longer = with_sheaf("/dev/null", 505, "batch", 10 * ENTRIES)
    print(f"speed batch 505, ten times the entries: {longer['peak_rss_bytes'] / 1e6:.0f} MB")

    paths = {"ROOT": folder / "root.root", "sheaf": folder / "sheaf.root"}
    with_root(paths["ROOT"], 505, ENTRIES // 2)
    with_sheaf(paths["sheaf"], 505, "batch", ENTRIES // 2)
    reads = interleave({name: partial(read_with_root, path) for name, path in paths.items()}, arguments.repeats)
    print(f"speed, ROOT reading: its own file {timing(reads['ROOT'])}; sheaf's {timing(reads['sheaf'])}")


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
