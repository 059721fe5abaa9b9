"""Skims NanoAOD files with coffea on Dask, into one file that also holds the cutflow and a histogram.

    python coffea_skim.py ttbar.root -o skim.root
    python coffea_skim.py ttbar.root -o skim.root --chunk-size 50 --kill 2    # the same file, though a worker dies

If the whole program is stopped, the same command continues where it was.
"""

import argparse
import os
import signal
import tempfile
from pathlib import Path
from typing import Any

import awkward as ak
import dask.bag
import uproot
from distributed import Client

import sheaf


def skim(path: str, start: int, stop: int) -> dict[str, Any]:
    """Keeps the events of a chunk that have a muon and two jets."""
    import hist
    from coffea.nanoevents import NanoEventsFactory

    events = NanoEventsFactory.from_root({path: "Events"}, entry_start=start, entry_stop=stop, mode="virtual").events()
    with_muon = events[ak.any(events.Muon.pt > 10, axis=1)]
    kept = with_muon[ak.num(with_muon.Jet) >= 2]
    mass = (kept.Jet[:, 0] + kept.Jet[:, 1]).mass
    columns = {
        "event": kept.event,
        "Jet": kept.Jet[["pt", "eta", "phi", "mass"]],
        "Muon": kept.Muon[["pt", "eta", "phi", "charge"]],
        "leading_electron": ak.firsts(kept.Electron[["pt", "eta"]]),  # None in an event without one.
        "dijet_mass": mass,
    }
    return {
        "Events": ak.materialize(ak.Array(columns)),
        "cutflow": {"all": len(events), "muon": len(with_muon), "jets": len(kept)},
        "dijet_mass": hist.Hist.new.Reg(50, 0, 500, label="m_{jj} [GeV]").Weight().fill(mass, weight=kept.genWeight),
    }


def work(number: int, chunk: tuple[str, int, int]) -> dict[str, Any]:
    fuse = Path(os.environ.get("SKIM_FUSES", os.devnull), str(number))
    if fuse.exists():  # For --kill: as a batch system would, and only once.
        fuse.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return skim(*chunk)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--chunk-size", type=int, default=100_000, help="the most events in a chunk")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--kill", type=int, metavar="CHUNK", help="kill the first worker that takes this chunk")
    arguments = parser.parse_args()

    chunks = []
    for path in arguments.inputs:
        with uproot.open(path) as file:
            entries, size = file["Events"].num_entries, arguments.chunk_size
        chunks += [(path, start, min(start + size, entries)) for start in range(0, entries, size)]
    results = dask.bag.from_sequence(enumerate(chunks), partition_size=1).starmap(work)

    with tempfile.TemporaryDirectory() as fuses:
        if arguments.kill is not None:
            Path(fuses, str(arguments.kill)).touch()
        os.environ["SKIM_FUSES"] = fuses
        with Client(n_workers=arguments.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
            objects = {name: results.pluck(name) for name in ("cutflow", "dijet_mass")}
            summary = sheaf.to_rntuple(results.pluck("Events"), arguments.output, objects=objects, resume=True)
    print(f"{summary.entries} events of {len(chunks)} chunks are in {arguments.output}")


if __name__ == "__main__":
    main()
