"""What a finished analysis leaves: its result record and its histogram's file."""

import contextlib
import json
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sheaf.analyze.analyses import ANALYSES
from sheaf.analyze.meter import peak_rate
from sheaf.analyze.process import load_root, peak_rss_bytes
from sheaf.analyze.request import Request
from sheaf.analyze.runs import Outcome
from sheaf.library import SheafError

TRAFFIC = {"source_bytes": "origin_bytes", "cache_bytes": "cache_bytes", "requests": "origin_requests"}


def make_record(request: Request, outcome: Outcome, startup: float) -> dict[str, Any]:
    analysis = ANALYSES[request.analysis]
    counts = [round(outcome.histogram.GetBinContent(index)) for index in range(analysis.bins + 2)]
    readings = [report.reading for report in outcome.reports if report.reading]
    traffic = {key: sum(getattr(reading.traffic, name) for reading in readings) for key, name in TRAFFIC.items()}
    hosts = len({report.host for report in outcome.reports})
    settings = {name: getattr(request, name) for name in ("analysis", "mode", "pin", "repeat", "baseline")}
    return {
        "schema_version": 1,
        "command": "analyze",
        "entries": outcome.entries,
        "selected": sum(counts),
        "seconds": startup + outcome.seconds,
        "phases": {"startup": startup, "processing": outcome.seconds},
        **(traffic if readings else dict.fromkeys(traffic)),
        "peak_bytes_per_second": peak_rate(readings),
        "histogram": {
            **{name: getattr(analysis, name) for name in ("title", "x_label", "low", "high")},
            "counts": counts[1:-1],
            "underflow": counts[0],
            "overflow": counts[-1],
        },
        **outcome.details,
        "hosts": hosts,
        "settings": settings | {"inputs": len(request.inputs)} | request.read_settings,
        "peak_rss_bytes": max(peak_rss_bytes(), *(report.peak_rss_bytes for report in outcome.reports)),
        "ranks": 1,
        "nodes": hosts,
        "versions": request.versions,
    }


@contextlib.contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """Where to write so that `path` appears whole or not at all. A link or device is written in place."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        yield path
        return
    working = path.with_name(f"{path.name}.{uuid.uuid4().hex[:16]}.tmp")
    try:
        yield working
        working.replace(path)
    finally:
        working.unlink(missing_ok=True)


def write_record(path: Path, record: dict[str, Any]) -> None:
    with _whole(path) as working:
        working.write_text(json.dumps(record, indent=2) + "\n")


def write_histogram(path: Path, histogram: Any) -> None:
    root = load_root()
    # ROOT would expand a "$" or "~" in the path, so it writes elsewhere.
    with tempfile.TemporaryDirectory() as folder, _whole(path) as working:
        file = root.TFile(f"{folder}/mass.root", "RECREATE")
        file.WriteTObject(histogram, "mass")
        file.Close()
        if file.IsZombie() or file.TestBit(root.TFile.kWriteError):
            raise SheafError(f"ROOT could not write the histogram in '{folder}'")
        working.write_bytes(Path(folder, "mass.root").read_bytes())
