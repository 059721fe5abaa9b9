"""The benchmark of converting TTrees, against ROOT's RNTupleImporter."""

import argparse
from functools import partial
from pathlib import Path

from .commands import sheaf
from .runs import interleave, timing

ENTRIES = {"nanoaod": 100_000, "b2hhh": 3_000_000}


def trees(folder: Path, arguments: argparse.Namespace) -> None:
    """Two threads convert a NanoAOD and a B2HHH TTree, against RNTupleImporter with two threads."""
    for sample, entries in ENTRIES.items():
        path = folder / f"{sample}-tree.root"
        size = ("--entries", round(entries * arguments.size), "--cluster-size", "30MB")  # TTree's own default.
        sheaf("generate", sample, "-o", path, "--format", "ttree", "--threads", 2, *size)
        copy = partial(sheaf, "copy", path, "--threads", 2, "-o")
        cases = {"sheaf": partial(copy, "/dev/null"), "ROOT": partial(copy, "/dev/null", "--baseline", "root")}
        ours, theirs = interleave(cases, arguments.repeats).values()
        # Only a file tells the importer's pages from its other bytes.
        pages = copy(folder / "imported.root", "--baseline", "root")["payload_bytes"]
        print(
            f"trees {sample}: sheaf {timing(ours)}; importer {timing(theirs)}; "
            f"rate {theirs['seconds'] / ours['seconds']:.2f}; pages {ours['payload_bytes'] / pages:.3f}; "
            f"memory {ours['peak_rss_bytes'] / theirs['peak_rss_bytes']:.2f}"
        )
