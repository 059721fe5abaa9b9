"""A line per series over one axis, with the ceilings in grey."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from ...records import text
from ...records.description import STRIPES
from ...records.labels import varied
from ...records.metrics import METRICS
from ...records.results import Experiment, Point
from ...records.store import Json
from .. import style
from .base import TOOLS, Plot, group, label_logarithmic

_MOST_LINEAR_SPAN = 8
_MOST_CEILINGS_OF_A_TOOL = 6
_CEILING_DASHES = {"buffered": "-", "preallocated": "--", "direct": ":", "shared-file": "-.", "file-per-process": ":"}


class Lines(Plot):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        points = experiment.measured
        self.series_names: list[str] = [*self.spec["series"], *self.unplaced]
        if self.x == "strategy" and self.x not in self.series_names:
            self.series_names.append(self.x)
        self.metrics: list[str] = [experiment.metric, *self.spec.get("also", ())]
        keys = [(metric, *key) for key in group(points, self.series_names) for metric in self.metrics]
        # Several metrics take the colours. A single one must leave them to the series.
        skip = len(self.metrics) == 1
        looks = style.looks([key[skip:] for key in keys], ["metric", *self.series_names][skip:])
        self.looks = {key: looks[key[skip:]] for key in keys}
        self.values = list(dict.fromkeys(point.labels.get(self.x) for point in points))
        self.is_numeric = self.x != "compression" and all(type(v) is int and v > 0 for v in self.values)
        self.highest, self.lowest_peak = 0.0, math.inf
        # The last of the panels' settings makes the columns.
        last = len(group(points, self.panel_names[-1:]))
        self.columns = min(3, last if last > 1 else len(self.panels))

    @property
    def height(self) -> float:
        rows = math.ceil(len(self.panels) / self.columns)
        return 3 * rows if rows < 3 else 2.4 * rows

    @property
    def remarks(self) -> list[str]:
        is_crowded = any(point.oversubscribed for point in self.experiment.measured)
        return ["Hollow markers are oversubscribed: more writers than processors."] * is_crowded

    @property
    def quantity(self) -> str:
        if self.spec.get("speed_up"):
            return "speed-up over the first point"
        return self.unit if len(self.metrics) > 1 else super().quantity

    def position(self, value: Any) -> float:
        return float(value if self.is_numeric else self.values.index(value))

    def curve(self, points: list[Point], metric: str = "") -> list[tuple[float, float, float, Point]]:
        rows = [(self.position(p.labels.get(self.x)), *self.experiment.summarise(p, metric), p) for p in points]
        rows.sort(key=lambda row: row[0])
        if not self.spec.get("speed_up"):
            return [(x, y / self.factor, e / self.factor, p) for x, y, e, p in rows]
        power = -1 if METRICS[metric or self.experiment.metric].less_is_better else 1
        return [(x, (y / rows[0][1]) ** power, (y / rows[0][1]) ** power * e / y, p) for x, y, e, p in rows]

    def draw_line(
        self, axes: Axes, curve: list[tuple[float, float, float, Point]], look: style.Look, nudge: float
    ) -> Line2D:
        xs = [x * 2**nudge if self.is_numeric else x + 4 * nudge for x, *_ in curve]
        line: Json = {"color": look.colour, "linestyle": look.dashes}
        ys, errors = [y for _, y, *_ in curve], [error for _, _, error, _ in curve]
        self.lowest_peak = min(self.lowest_peak, max(ys))
        axes.plot(xs, ys, linewidth=1.4, **line)
        if not all(map(math.isnan, errors)):
            axes.errorbar(xs, ys, errors, fmt="none", color=look.colour, capsize=3, linewidth=1)
        faces = ["white" if point.oversubscribed else look.colour for *_, point in curve]
        axes.scatter(xs, ys, 45, marker=look.marker, facecolors=faces, edgecolors=look.colour, zorder=3)
        return Line2D([], [], marker=look.marker, ms=7, **line)

    def draw_series(self, axes: Axes, points: list[Point]) -> None:
        for index, (key, members) in enumerate(group(points, self.series_names).items()):
            # Series are nudged apart, so that equal values do not hide each other.
            nudge = 0.1 * (index + 0.5) / len(self.looks) - 0.05
            for metric in self.metrics:
                names = [self.name(members[0], self.series_names), METRICS[metric].name * (len(self.metrics) > 1)]
                handle = self.draw_line(axes, self.curve(members, metric), self.looks[(metric, *key)], nudge)
                self.legend[": ".join(filter(None, names)) or "sheaf"] = handle

    def draw_ceilings(self, axes: Axes, points: list[Point]) -> None:
        targets = {point.target for point in points}
        ceilings = [c for c in self.experiment.ceilings if c.records and c.target in targets]
        direct = {point.labels.get("direct_io") for point in points} if "direct_io" in self.panel_names else None
        details = ["target", *STRIPES, "direct_io"]
        for tool in ("fio", "ior"):
            of_tool = [ceiling for ceiling in ceilings if ceiling.tool == tool]
            names = ["mode", *(name for name in varied(c.labels for c in of_tool) if name in details)]
            # Too many grey lines cannot be told apart. The table still compares each point with its own.
            is_crowded = len(group(of_tool, names)) > _MOST_CEILINGS_OF_A_TOOL
            merged = [name for name in names if is_crowded and name in STRIPES]
            names = [name for name in names if name not in merged and not (direct and name == "direct_io")]
            groups = group(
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
                self.legend[f"{TOOLS[tool]}: {self.name(members[0], names)}{', best layout' * bool(merged)}"] = handle

    def label_axes(self, axes: Axes) -> None:
        positions = [self.position(value) for value in self.values]
        if self.is_numeric:
            axes.set_xscale("log", base=2)
            axes.set_xlim(min(positions) / 1.25, max(positions) * 1.25)
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.set_xlim(-0.5, len(positions) - 0.5)
        shown = {point.labels.get(self.x): self.experiment.shown(point) for point in self.experiment.measured}
        ticks = [text.setting_value(self.x, shown[value].get(self.x, value)) for value in self.values]
        is_tight = self.columns * sum(map(len, ticks)) > 60
        axes.set_xticks(positions, [tick.replace(" ", "\n") for tick in ticks] if is_tight else ticks)
        by_ranks = self.x == "nodes" and any(note.startswith("ranks") for note in self.experiment.stand_ins)
        axes.set_xlabel("ranks on one node (in place of nodes)" if by_ranks else self.x.lstrip("-").replace("_", " "))
        if self.spec.get("log_y", self.highest > _MOST_LINEAR_SPAN * self.lowest_peak > 0):
            axes.set_yscale("log")
            label_logarithmic(axes.yaxis)
        else:
            axes.set_ylim(0, 1.08 * self.highest)

    def draw(self, area: SubFigure) -> None:
        panels, columns = self.panels, self.columns
        grid = area.subplots(math.ceil(len(panels) / columns), columns, sharey=True, squeeze=False).flatten()
        for axes, points in zip(grid, panels.values(), strict=False):
            self.draw_series(axes, points)
            if self.experiment.metric == "bandwidth":
                self.draw_ceilings(axes, points)
            axes.set_title(self.name(points[0], self.panel_names) or "Measured")
        self.highest = max(axes.dataLim.ymax for axes in grid[: len(panels)]) or 1
        for axes in grid[: len(panels)]:
            self.label_axes(axes)
        for axes in grid[::columns]:
            axes.set_ylabel(self.quantity)
        for axes in grid[len(panels) :]:
            axes.set_visible(False)
