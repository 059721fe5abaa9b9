"""The histograms that the analyses filled. All runs over the same events must give the same one."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from ..records import text
from ..records.results import Results
from ..records.store import Json
from . import style


@dataclass(frozen=True)
class Filled:
    """Of one set of events."""

    title: str
    runs: int
    distinct: list[Json]


def collect(results: Results) -> list[Filled]:
    labels = {name: entry["label"] for e in results.experiments for name, entry in e.manifest.get("inputs", {}).items()}
    groups: dict[tuple[str, int, int], list[Json]] = defaultdict(list)
    for point in results.points.values():
        for record in (record for record in point.records if "histogram" in record["result"]):
            ran = point.parameters
            groups[ran["input"], ran["files"], record["entries"]].append(record["result"]["histogram"])
    return [
        Filled(
            f"{text.counted(entries, 'event')} in {text.counted(files, 'file')} of {labels[name]}",
            len(found),
            list({tuple(histogram["counts"]): histogram for histogram in found}.values()),
        )
        for (name, files, entries), found in sorted(groups.items())
    ]


def write_histograms(results: Results) -> Path | None:
    """Returns the picture, or None if no analysis ran."""
    path = results.root / "histograms.png"
    path.unlink(missing_ok=True)
    if not (sets := collect(results)):
        return None
    with mpl.rc_context(style.theme()):
        figure = Figure(figsize=(10.5, 2.8 * len(sets)), layout="constrained")
        for axes, filled in zip(figure.subplots(len(sets), squeeze=False).flatten(), sets, strict=True):
            for histogram in filled.distinct:
                edges = np.linspace(histogram["low"], histogram["high"], len(histogram["counts"]) + 1)
                axes.stairs(histogram["counts"], edges)
            count = len(filled.distinct)
            verdict = "the same histogram" if count == 1 else f"{count} DIFFERENT histograms"
            axes.set_title(f"{filled.title}: {text.counted(filled.runs, 'run')} gave {verdict}")
            axes.set(xlabel=filled.distinct[0]["x_label"], ylabel="events")
        figure.savefig(path, dpi=130)
    return path
