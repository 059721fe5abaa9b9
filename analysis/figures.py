"""Draws one experiment: measurements and ceilings on the left, published values apart on the right."""

import math
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter, NullLocator

from . import style, text
from .results import Experiment, Point, builds_of, varied
from .store import Json

_WIDTH = 10.5
_MOST_LINEAR_SPAN = 8
_MOST_LEGEND_ENTRIES = 48
_MOST_CEILINGS_OF_A_TOOL = 6
_QUANTITIES = {
    "bandwidth": "bandwidth",
    "entry_rate": "entry rate",
    "seconds": "run time",
    "bytes_per_entry": "size per entry",
}
_UNITS = {
    "bandwidth": (("GB/s", 1e9), ("MB/s", 1e6)),
    "entry_rate": (("million entries/s", 1e6), ("entries/s", 1.0)),
    "seconds": (("s", 1.0),),
    "bytes_per_entry": (("B", 1.0),),
}
_STATISTICS = {
    "mean": "the mean",
    "median": "the median",
    "harmonic-mean": "the harmonic mean",
    "over-mean-time": "the work done over the mean run time",
}
_ERRORS = {"sd": "one standard deviation", "ci90": "the 90 % interval", "ci95": "the 95 % interval"}
_CEILING_DASHES = {"buffered": "-", "preallocated": "--", "direct": ":", "shared-file": "-.", "file-per-process": ":"}


def unit_of(experiment: Experiment) -> tuple[str, float]:
    largest = max(experiment.summarise(point)[0] for point in experiment.measured)
    units = _UNITS[experiment.metric]
    return next((unit for unit in units if largest >= 5 * unit[1]), units[-1])


def _storage(experiment: Experiment) -> str:
    """Names the storage that was measured, never the one it stands in for."""
    systems = {point.target: point.records[0]["provenance"].get("file_system") for point in experiment.measured}
    labels = experiment.manifest["targets"]
    return ", ".join(labels[name]["label"] + (f" ({system})" if system else "") for name, system in systems.items())


def title(experiment: Experiment) -> str:
    return f"{experiment.view['title']}: {_storage(experiment)}"


def caption(experiment: Experiment) -> str:
    manifest, view, points = experiment.manifest, experiment.view, experiment.measured
    site = manifest["site"]
    counts = sorted({len(point.records) for point in points})
    repeats = text.counted(counts[0], "repeat") if len(counts) == 1 else f"{counts[0]} to {counts[-1]} repeats"
    shape = f"{text.counted(site['nodes'], 'node')} of {text.counted(site['cores'], 'core')}"
    parts = [f"Measured on site {site['name']} ({shape}) at scale {manifest['scale']}."]
    if counts == [1]:
        parts.append("One repeat a point, so no error bars.")
    else:
        parts.append(f"Points are {_STATISTICS[view['statistic']]} of {repeats}; bars are {_ERRORS[view['error']]}.")
    if manifest["scale"] == "smoke":
        parts.append("This scale only shows that the sweep runs: its numbers say nothing about the storage.")
    if caches := sorted({point.labels["page_cache"] for point in points if "page_cache" in point.labels}):
        parts.append(f"Page cache: {', '.join(caches)}.")
    if any(point.oversubscribed for point in points):
        parts.append("Hollow markers are oversubscribed: more writers than processors.")
    if strong := [p for p in points if p.labels.get("scaling") == "strong"]:
        names = dict.fromkeys(text.settings(point.labels, view["figure"]["series"]) for point in strong)
        parts.append(f"Constant total volume: {'all series' if len(strong) == len(points) else '; '.join(names)}.")
    if (builds := len(builds_of(points))) > 1:
        parts.append(f"The records mix {builds} builds.")
    if missing := len(experiment.points) - len(points):
        parts.append(f"{missing} of {len(experiment.points)} points were not measured.")
    parts += dict.fromkeys(f"A ceiling is missing: {c.reason}." for c in experiment.ceilings if c.state == "not-run")
    return " ".join(parts)


def _group(points: list[Point], names: list[str]) -> dict[tuple[Any, ...], list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[tuple(point.labels.get(name) for name in names)].append(point)
    return groups


class _Plot:
    """What the panels of one figure share: the x positions, the unit, the looks and the legend."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        spec, points = experiment.view["figure"], experiment.measured
        self.x: str = spec["x"]
        self.panel_names: list[str] = [name for name in spec["panels"] if name != self.x]
        # An axis that the figure does not mention must not merge unlike points into one line.
        placed = {self.x, *self.panel_names, *spec["series"]}
        changing = varied(point.labels for point in points)
        extra = [name for name in experiment.axes if name not in placed and name in changing]
        self.series_names: list[str] = [*spec["series"], *extra]
        if self.x == "strategy" and self.x not in self.series_names:
            self.series_names.append(self.x)
        self.looks = style.looks(list(_group(points, self.series_names)), self.series_names)
        self.values = list(dict.fromkeys(point.labels.get(self.x) for point in points))
        self.is_numeric = self.x != "compression" and all(type(v) is int and v > 0 for v in self.values)
        self.unit, self.factor = unit_of(experiment)
        self.legend: dict[str, Artist] = {}
        self.highest, self.lowest_peak = 0.0, math.inf

    def position(self, value: Any) -> float:
        return float(value if self.is_numeric else self.values.index(value))

    def curve(self, points: list[Point]) -> list[tuple[float, float, float, Point]]:
        rows = [(self.position(p.labels.get(self.x)), *self.experiment.summarise(p), p) for p in points]
        return sorted(((x, y / self.factor, e / self.factor, p) for x, y, e, p in rows), key=lambda row: row[0])

    def draw_series(self, axes: Axes, points: list[Point]) -> None:
        for index, (key, members) in enumerate(_group(points, self.series_names).items()):
            look, curve = self.looks[key], self.curve(members)
            # Series are nudged apart, so that equal values do not hide each other.
            nudge = 0.1 * (index + 0.5) / len(self.looks) - 0.05
            xs = [x * 2**nudge if self.is_numeric else x + 4 * nudge for x, *_ in curve]
            line: Json = {"color": look.colour, "linestyle": look.dashes}
            ys, errors = [y for _, y, *_ in curve], [error for _, _, error, _ in curve]
            self.lowest_peak = min(self.lowest_peak, max(ys))
            axes.plot(xs, ys, linewidth=1.4, **line)
            if not all(map(math.isnan, errors)):
                axes.errorbar(xs, ys, errors, fmt="none", color=look.colour, capsize=3, linewidth=1)
            faces = ["white" if point.oversubscribed else look.colour for *_, point in curve]
            axes.scatter(xs, ys, 45, marker=look.marker, facecolors=faces, edgecolors=look.colour, zorder=3)
            label = text.settings(members[0].labels, self.series_names) or "sheaf"
            self.legend[label] = Line2D([], [], marker=look.marker, ms=7, **line)

    def draw_ceilings(self, axes: Axes, points: list[Point]) -> None:
        targets = {point.target for point in points}
        ceilings = [c for c in self.experiment.ceilings if c.records and c.target in targets]
        direct = {point.labels.get("direct_io") for point in points} if "direct_io" in self.panel_names else None
        details = ["target", "stripe_count", "stripe_size", "direct_io"]
        for tool in ("fio", "ior"):
            of_tool = [ceiling for ceiling in ceilings if ceiling.tool == tool]
            names = ["mode", *(name for name in varied(c.labels for c in of_tool) if name in details)]
            # Too many grey lines cannot be told apart. The table still compares each point with its own.
            is_crowded = len(_group(of_tool, names)) > _MOST_CEILINGS_OF_A_TOOL
            merged = [name for name in names if is_crowded and name.startswith("stripe")]
            names = [name for name in names if name not in merged and not (direct and name == "direct_io")]
            groups = _group(
                [c for c in of_tool if not direct or tool == "fio" or c.labels["direct_io"] in direct], names
            )
            for key, members in groups.items():
                # Dashes tell the mode. Width tells apart the ceilings of one mode, such as those of two stripe counts.
                mode = key[0]
                width = 1 + 0.8 * [other for other in groups if other[0] == mode].index(key)
                line: Json = {"color": style.CEILING, "linestyle": _CEILING_DASHES[mode], "lw": width, "zorder": 1}
                if tool == "ior":
                    line["marker"] = "+" if mode == "shared-file" else "x"
                if placed := [c for c in members if self.x in c.labels and c.labels[self.x] in self.values]:
                    best = dict(sorted((x, y) for x, y, *_ in self.curve(placed)))
                    (handle,) = axes.plot(list(best), list(best.values()), **line)
                else:
                    handle = axes.axhline(max(self.experiment.summarise(c)[0] for c in members) / self.factor, **line)
                name = "IOR" if tool == "ior" else "fio, one node"
                self.legend[f"{name}: {text.settings(members[0].labels, names)}{', best layout' if merged else ''}"] = (
                    handle
                )

    def label_axes(self, axes: Axes) -> None:
        spec = self.experiment.view["figure"]
        positions = [self.position(value) for value in self.values]
        if self.is_numeric:
            axes.set_xscale("log", base=2)
            axes.set_xlim(min(positions) / 1.25, max(positions) * 1.25)
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.set_xlim(-0.5, len(positions) - 0.5)
        axes.set_xticks(positions, [text.setting_value(self.x, value) for value in self.values])
        by_ranks = self.x == "nodes" and any(note.startswith("ranks") for note in self.experiment.stand_ins)
        axes.set_xlabel("ranks on one node (in place of nodes)" if by_ranks else self.x.lstrip("-").replace("_", " "))
        if spec.get("log_y", self.highest > _MOST_LINEAR_SPAN * self.lowest_peak > 0):
            axes.set_yscale("log")
            low, high = axes.get_ylim()
            plain = FuncFormatter(lambda value, _: text.number(value))
            some = FuncFormatter(lambda value, _: text.number(value) if f"{value:e}"[0] in "25" else "")
            axes.yaxis.set_major_formatter(plain)
            axes.yaxis.set_minor_formatter(plain if high < 4 * low else some if high < 300 * low else NullFormatter())
        else:
            axes.set_ylim(0, 1.08 * self.highest)

    def draw(self, area: SubFigure) -> None:
        panels = _group(self.experiment.measured, self.panel_names)
        columns = min(len(panels), 3)
        grid = area.subplots(math.ceil(len(panels) / columns), columns, sharey=True, squeeze=False).flatten()
        for axes, points in zip(grid, panels.values(), strict=False):
            self.draw_series(axes, points)
            if self.experiment.metric == "bandwidth":
                self.draw_ceilings(axes, points)
            axes.set_title(text.settings(points[0].labels, self.panel_names) or "Measured")
        self.highest = max(axes.dataLim.ymax for axes in grid[: len(panels)]) or 1
        for axes in grid[: len(panels)]:
            self.label_axes(axes)
        for axes in grid[::columns]:
            axes.set_ylabel(f"{_QUANTITIES[self.experiment.metric]} ({self.unit})")
        for axes in grid[len(panels) :]:
            axes.set_visible(False)

    def draw_legend(self, area: SubFigure, width: float) -> int:
        """Returns the number of rows. `width` is in inches."""
        labels = list(self.legend)[:_MOST_LEGEND_ENTRIES]
        column_width = 0.75 + 0.068 * max(map(len, labels))
        columns = max(1, min(4, int(width / column_width)))
        rest = len(self.legend) - len(labels)
        area.legend(
            [self.legend[label] for label in labels],
            labels,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            fontsize=8.5,
            title=f"{rest} more series are named in the table only" if rest else None,
        )
        return math.ceil(len(labels) / columns)


def _draw_published(area: SubFigure, published: Json) -> None:
    """Hatched grey bars on an axis of their own: nothing here looks like, or lines up with, a measurement."""
    area.set_facecolor("#f1f1f1")
    axes = area.subplots()
    values = published["values"]
    rows = range(len(values))
    axes.barh(rows, [v["value"] for v in values], 0.36, color="none", edgecolor=style.PUBLISHED, hatch="////")
    for row, entry in zip(rows, values, strict=True):
        amount = f"{entry.get('qualifier', '')} {entry['value']:,g}".strip()
        axes.text(0, row - 0.24, f"{entry['label']}: {amount}", va="bottom", fontsize=8.5)
    axes.set(yticks=[], ylim=(max(len(values), 4) - 0.5, -0.8), facecolor="none", xlabel=published["unit"])
    axes.grid(False)
    axes.locator_params("x", nbins=4)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.set_title(f"Published, not measured here\n{textwrap.fill(published['system'], 42)}", fontsize=9.5)


def citation(published: Json) -> str:
    source = published["source"]
    return f"{source['authors']}: {source['title']}, {source['part']}"


def draw(experiment: Experiment) -> Figure:
    """Call inside `mpl.rc_context(style.theme())`."""
    published = experiment.view.get("published")
    plot = _Plot(experiment)
    rows = math.ceil(len(_group(experiment.measured, plot.panel_names)) / 3)
    figure = Figure(layout="constrained")
    if published:
        measured, aside = figure.subfigures(1, 2, width_ratios=[2.3, 1], squeeze=False)[0]
        _draw_published(aside, published)
    else:
        measured = figure.subfigures(1, 1, squeeze=False)[0, 0]
    plot.draw(measured)
    legend_rows = plot.draw_legend(measured, 0.68 * _WIDTH if published else _WIDTH)
    figure.set_size_inches(_WIDTH, 2.1 + 3 * rows + 0.19 * legend_rows)

    heading = textwrap.fill(f"{experiment.id} · {title(experiment)}", 110)
    if experiment.stand_ins:
        heading += f"\nStand-in: {'; '.join(experiment.stand_ins)}"
    figure.suptitle(heading, fontsize=11.5)
    note = caption(experiment) + (f" Published values: {citation(published)}." if published else "")
    figure.supxlabel(textwrap.fill(note, 160), fontsize=8.5, x=0.01, ha="left", color="#333333")
    return figure


def write_figure(experiment: Experiment, folder: Path) -> None:
    """Writes ID.pdf and ID.png, or removes them if nothing is measured."""
    pdf, png = (folder / f"{experiment.id}.{suffix}" for suffix in ("pdf", "png"))
    folder.mkdir(exist_ok=True)
    if not experiment.measured:
        pdf.unlink(missing_ok=True)
        png.unlink(missing_ok=True)
        return
    with mpl.rc_context(style.theme()):
        figure = draw(experiment)
        figure.savefig(png, dpi=130)
        figure.set_layout_engine("none")  # The layout is settled, and solving it is half the cost.
        figure.savefig(pdf, metadata={"CreationDate": None})
