"""Wide data in an object store, on the stand-in for NanoAOD."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .commands import Record, sheaf
from .runs import interleave, timing

MAPPINGS = ("locality", "packed")
READS = {"read all": (), "read one": ("--columns", "Muon_pt")}


def wide(folder: Path, arguments: argparse.Namespace) -> None:
    """NanoAOD in each store, with a blob for each column against packed columns."""
    path = folder / "nanoaod.root"
    sheaf("generate", "nanoaod", "-o", path, "--entries", round(40_000 * arguments.size), "--cluster-size", "16MiB")

    def write(url: str, mapping: str) -> Record:
        sheaf("store", "remove", "--force", url)
        return sheaf("copy", path, "-o", url, "--mapping", mapping)

    for url in arguments.store or [f"dir://{folder}/store"]:
        cases: dict[str, Callable[[], Record]] = {}
        for mapping in MAPPINGS:
            cases[f"{mapping} write"] = partial(write, url, mapping)
            cases |= {f"{mapping} {step}": partial(sheaf, "read", url, *columns) for step, columns in READS.items()}
        try:
            results = interleave(cases, arguments.repeats)
        finally:
            sheaf("store", "remove", "--force", url)
        written = results["packed write"]
        print(f"{url.split(':')[0]}, {written['payload_bytes'] / 1e6:.0f} MB in {written['clusters']:.0f} clusters:")
        for step in ("write", *READS):
            old, new = (results[f"{mapping} {step}"] for mapping in MAPPINGS)
            print(
                f"  {step}: locality {timing(old)}; packed {timing(new)}; {old['seconds'] / new['seconds']:.1f} times"
            )
    path.unlink()
