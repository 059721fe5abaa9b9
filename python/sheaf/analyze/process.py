"""What each process that reads events does before and after: the command itself with threads, or a Dask worker."""

import functools
import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sheaf.analyze.analyses import ANALYSES
from sheaf.analyze.meter import Meter, Reading
from sheaf.analyze.request import Request
from sheaf.library import SheafError

_meters: list[Meter] = []


@dataclass(frozen=True)
class Report:
    host: str
    peak_rss_bytes: int
    reading: Reading | None
    error: str


@functools.cache
def load_root() -> Any:
    import ROOT

    ROOT.PyConfig.IgnoreCommandLineOptions = True
    ROOT.PyConfig.DisableRootLogon = True
    ROOT.gROOT.SetBatch(True)
    ROOT.EnableThreadSafety()
    sources = [Path(__file__).with_name(name).read_text() for name in ("root_errors.hpp", "kernels.hpp")]
    if not ROOT.gInterpreter.Declare("\n".join(sources)):
        raise SheafError("ROOT cannot compile the analyses; is its environment active?")
    return ROOT


def watch_errors() -> None:
    load_root().sheaf_analyze.WatchErrors("SHEAF_VERBOSE" in os.environ)


def first_error() -> str:
    """Ends the watch."""
    return str(load_root().sheaf_analyze.StopWatching())


def compile_graph(frame: Any) -> None:
    """Has ROOT compile what is booked, which it would otherwise do inside the event loop."""
    root = load_root()
    root.RDF.SaveGraph(root.RDF.AsRNode(frame))


def warm_up(request: Request) -> None:
    """Compiles the analysis for the types of the first input, so that a worker's tasks find that done."""
    watch_errors()
    frame = request.data_frame(request.inputs[:1])
    booked = ANALYSES[request.analysis].book(frame)
    compile_graph(frame)
    del booked


def begin(request: Request) -> None:
    # Asking for the traffic waits for a cache, so with one it is only done at both ends.
    _meters[:] = [] if request.baseline else [Meter(samples=not request.reading.get("cache"))]


def peak_rss_bytes() -> int:
    """Not from getrusage, whose peak starts at that of the process that started this one."""
    (kibibytes,) = re.findall(rb"^VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes(), re.MULTILINE)
    return int(kibibytes) * 1024


def end() -> Report:
    return Report(
        reading=_meters.pop().stop() if _meters else None,
        host=socket.gethostname(),
        peak_rss_bytes=peak_rss_bytes(),
        error=first_error(),
    )
