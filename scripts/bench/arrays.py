"""The benchmark of the Python writer, against uproot's."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .commands import Record
from .runs import interleave, timing

ENTRIES = 2_000_000
CALLS = 4
# ROOT's setting, and the level that it gives zstd. uproot passes its own level on unchanged.
LEVELS = {505: 10, 501: 2, 0: 0}


def _events() -> dict[str, Any]:
    """As the synthetic workload has them."""
    import awkward as ak
    import numpy as np

    random = np.random.default_rng(0)
    counts = random.poisson(5, ENTRIES)
    values = random.uniform(0, 100, counts.sum()).astype(np.float32)
    return {"eventId": np.arange(ENTRIES, dtype=np.uint64), "particles": ak.unflatten(values, counts)}


def _with_sheaf(path: Path, setting: int, events: dict[str, Any]) -> None:
    import sheaf

    with sheaf.File(path, compression=setting) as file:
        dataset = file.add_dataset("Events", events)
        for _ in range(CALLS):
            dataset.extend(events)


def _with_uproot(path: Path, setting: int, events: dict[str, Any]) -> None:
    import uproot

    with uproot.recreate(path, compression=uproot.ZSTD(LEVELS[setting]) if setting else None) as file:
        dataset = file.mkrntuple("Events", events)
        for _ in range(CALLS - 1):
            dataset.extend(events)
    with path.open("rb") as written:
        os.fsync(written.fileno())  # As sheaf does.


def python(folder: Path, arguments: argparse.Namespace) -> None:
    """One Python thread writes NumPy and Awkward arrays, with sheaf and with uproot."""
    events, path = _events(), folder / "python.root"

    def timed(write: Callable[[Path, int, dict[str, Any]], None], setting: int) -> Record:
        start = time.perf_counter()
        write(path, setting, events)
        record = {"seconds": time.perf_counter() - start, "bytes": path.stat().st_size}
        path.unlink()
        return record

    for write in (_with_sheaf, _with_uproot):
        timed(write, 0)  # Loads the libraries.
    for setting in LEVELS:
        cases = {"sheaf": partial(timed, _with_sheaf, setting), "uproot": partial(timed, _with_uproot, setting)}
        ours, theirs = interleave(cases, arguments.repeats).values()
        print(
            f"python {setting}: sheaf {timing(ours)}; uproot {timing(theirs)}; "
            f"rate {theirs['seconds'] / ours['seconds']:.1f} and size {ours['bytes'] / theirs['bytes']:.3f} of uproot's"
        )
