"""Draws a site's nightly history: a row per target, bandwidth on the left and share of the ceiling on the right."""

import itertools
import textwrap
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

import matplotlib as mpl
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..records.description import STRATEGIES
from ..records.history import History, Reference, Value
from ..records.store import ResultError
from . import style

_MOST_NIGHTS = 180
_TOOLS = {"fio": "fio", "ior": "IOR"}
_CEILINGS = ("fio/buffered", "fio/direct", "fio/preallocated", "ior/shared-file", "ior/file-per-process")
_CEILING_MARKERS = dict(zip(_CEILINGS, "12|+x", strict=True))
_MISSED = "below the reference"
_REFERENCE = "today's reference"

Nights = dict[str, Value]

# What a share is of, in the order of preference.
_YARDSTICKS = {
    "ior": ("share of the ceiling", "IOR, shared file"),
    "fio": ("share of the ceiling", "fio, buffered, one node"),
    "root": ("entry rate", "ROOT's own writer"),
}


def _time(night: str) -> float:
    return float(dates.date2num(datetime.fromisoformat(night)))  # type: ignore[no-untyped-call]


def _looks(series: Iterable[str]) -> dict[str, style.Look]:
    """A look of its own for each strategy, mapping and case, and for reading."""
    names = sorted({name.split("/")[1] for name in series} - set(_TOOLS))
    looks = {name: look for (name,), look in style.looks([(name,) for name in names], ["strategy"]).items()}
    return looks | {"read": style.Look("#332288", "8", "-")}


def _line(
    axes: Axes, what: str, values: Nights, looks: dict[str, style.Look], reference: Reference | None
) -> dict[str, Line2D]:
    """Draws one series and returns its entries for the legend. The line breaks where the check's size changed."""
    name, mode = what.split("/")
    if name in _TOOLS:
        label = f"{_TOOLS[name]}, {mode}"
        line = {"color": style.CEILING, "linestyle": ":", "linewidth": 0.8, "marker": _CEILING_MARKERS.get(what, ".")}
    else:
        look = looks[name]
        label, line = name, {"color": look.colour, "marker": look.marker, "markersize": 4, "linewidth": 1.2}
    entries = {}
    for _, group in itertools.groupby(values, lambda night: values[night].shape):
        nights = list(group)
        (entries[label],) = axes.plot([_time(night) for night in nights], [values[night].value for night in nights])
        entries[label].update(line)
    if reference and reference.shape == values[max(values)].shape:
        axes.axhline(reference.value, color=line["color"], linestyle="--", linewidth=0.7, zorder=1)
        entries[_REFERENCE] = Line2D([], [], color="black", linestyle="--", linewidth=0.7)
    if missed := {_time(night): v.value for night, v in values.items() if v.floor and v.value < v.floor}:
        (entries[_MISSED],) = axes.plot(list(missed), list(missed.values()), "o", mfc="none", mec="black", ms=11)
    return entries


def draw(series: dict[str, Nights], title: str, references: dict[str, Reference] | None = None) -> Figure:
    nights = sorted({night for values in series.values() for night in values})[-_MOST_NIGHTS:]
    targets: dict[str, dict[str, Nights]] = {}
    for name, values in series.items():
        target, what = name.split("/", 1)
        if shown := {night: value for night, value in values.items() if night >= nights[0]}:
            targets.setdefault(target, {})[what] = shown

    figure = Figure(figsize=(10.5, 1.4 + 2.7 * len(targets)), layout="constrained")
    rows = figure.subplots(len(targets), 2, sharex=True, squeeze=False)
    looks = _looks(series)
    legend: dict[str, Line2D] = {}
    for (left, right), (target, found) in zip(rows, targets.items(), strict=True):
        tool = next((t for t in _YARDSTICKS if any(what.endswith(f"/share_of_{t}") for what in found)), None)
        for what, values in found.items():
            if "/share_of_" not in what or what.endswith(f"/share_of_{tool}"):
                reference = (references or {}).get(f"{target}/{what}")
                legend |= _line(right if "/share_of_" in what else left, what, values, looks, reference)
        left.set(title=f"{target}: bandwidth", ylabel="MB/s")
        if tool:
            title_of_share, whole = _YARDSTICKS[tool]
            right.set(title=f"{target}: {title_of_share}", ylabel=f"% of {whole}")
        else:
            right.set_axis_off()
        for axes in (left, right):
            axes.set_ylim(0, 1.08 * axes.get_ylim()[1])

    first, last = _time(nights[0]), _time(nights[-1])
    margin = max(0.03 * (last - first), timedelta(minutes=3) / timedelta(days=1))
    locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    rows[0][0].set_xlim(first - margin, last + margin)
    rows[0][0].xaxis.set_major_locator(locator)
    rows[0][0].xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    for column in rows.T:
        if lowest := next((axes for axes in column[::-1] if axes.axison), None):
            lowest.set_xlabel("start of the run (UTC)")
            lowest.tick_params(labelbottom=True)
            lowest.xaxis.offsetText.set_visible(True)
    order = sorted(legend, key=lambda label: (label in (_MISSED, _REFERENCE), label not in STRATEGIES))
    figure.legend([legend[label] for label in order], order, loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(title, fontsize="medium")
    return figure


def write_trend(history: History, site: str, description: str) -> Path:
    if not (series := history.series()):
        raise ResultError(f"{history.root} holds no night to draw; run the nightly first")
    path = history.root / "trend.png"
    with mpl.rc_context(style.theme()):
        title = f"Nightly checks on site {site}: the median of each run"
        draw(series, "\n".join([title, *textwrap.wrap(description, 120)]), history.references()).savefig(path, dpi=130)
    return path
