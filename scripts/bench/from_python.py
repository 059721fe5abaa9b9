"""What a Python program pays to start writing, and for a snapshot. Each run is a process of its own."""

import argparse
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from .commands import Record, sheaf
from .runs import interleave, timing

NANOAOD = "nanoAOD_2015_CMS_Open_Data_ttbar.root"

_ARRAYS = {
    "NumPy": "import numpy as np\narrays = {'x': np.arange(10.0)}\n",
    "Awkward": "import awkward as ak\narrays = {'jets': ak.Array([[{'pt': 1.5}], []])}\n",
}
_WRITERS = {
    "sheaf": "import sheaf\nwith sheaf.File(OUT) as file:\n    file.add_dataset('Events', arrays).extend(arrays)\n",
    "uproot": "import uproot\nwith uproot.recreate(OUT) as file:\n    file.mkrntuple('Events', arrays)\n",
}
_FRAME = """
import ROOT, sheaf
frame = ROOT.RDataFrame("Events", INPUTS)
started = time.perf_counter()
"""
_SNAPSHOTS = {
    "sheaf": "sheaf.snapshot(frame, OUT, 'Events', compression=505)\n",
    "ROOT": """
options = ROOT.RDF.RSnapshotOptions()
options.fOutputFormat = ROOT.RDF.ESnapshotOutputFormat.kRNTuple
options.fCompressionAlgorithm, options.fCompressionLevel = ROOT.RCompressionSetting.EAlgorithm.kZSTD, 5
frame.Snapshot("Events", OUT, "", options)
""",
}
_REPORT = """
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
seconds = time.perf_counter() - started
print('{"call": %f, "cpu": %f, "peak_rss_bytes": %d}' % (seconds, time.process_time(), int(peak) * 1024))
"""


def _run(program: str, output: Path, *inputs: Path) -> Record:
    head = "import sys, time\nOUT, *INPUTS = sys.argv[1:]\nstarted = time.perf_counter()\n"
    begin = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", head + program + _REPORT, output, *inputs])
    record: Record = json.loads(printed) | {"seconds": time.perf_counter() - begin, "bytes": output.stat().st_size}
    output.unlink()
    return record


def start(folder: Path, arguments: argparse.Namespace) -> None:
    """A process that imports sheaf or uproot and writes a tiny file, and the command's memory for one."""
    path = folder / "tiny.root"
    for kind, arrays in _ARRAYS.items():
        cases = {name: partial(_run, arrays + program, path) for name, program in _WRITERS.items()}
        ours, theirs = interleave(cases, arguments.repeats).values()
        print(
            f"start, {kind}: sheaf {timing(ours)}; uproot {timing(theirs)}; "
            f"{ours['seconds'] / theirs['seconds']:.2f} of its time"
        )
    for ranks in (1, 2):
        record = sheaf("write", "-o", path, "--entries", 10, ranks=ranks)
        print(f"start, sheaf write on {ranks} rank(s): {record['peak_rss_bytes'] / 1e6:.0f} MB")
    path.unlink()


def snapshot(folder: Path, arguments: argparse.Namespace) -> None:
    """All columns of a NanoAOD tree through RDataFrame, with sheaf's snapshot and with ROOT's."""
    generated = folder / "nanoaod.root"
    sheaf("generate", "nanoaod", "--format", "ttree", "-o", generated, "--entries", round(10_000 * arguments.size))
    inputs = {"the stand-in": generated} | ({"CMS NanoAOD": arguments.samples / NANOAOD} if arguments.samples else {})
    for title, path in inputs.items():
        cases = {
            name: partial(_run, _FRAME + call, folder / "snapshot.root", path) for name, call in _SNAPSHOTS.items()
        }
        ours, theirs = interleave(cases, arguments.repeats).values()
        for name, result in (("sheaf", ours), ("ROOT", theirs)):
            print(
                f"snapshot of {title}, {name}: the call {result['call']:.2f} s; "
                f"the process {timing(result)}, {result['cpu']:.2f} s of CPU"
            )
        print(
            f"  the call's rate {theirs['call'] / ours['call']:.1f} "
            f"and size {ours['bytes'] / theirs['bytes']:.3f} of ROOT's"
        )
    generated.unlink()
