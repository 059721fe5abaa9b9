"""Where in its file each read went, against time: a panel per point."""

import numpy as np
from matplotlib.figure import SubFigure

from ...records import text
from ...records.metrics import has_metric, metric_of
from ...records.results import Point
from .. import style
from .base import Plot


class Trace(Plot):
    @property
    def points(self) -> list[Point]:
        return [point for point in self.experiment.measured if "trace" in point.records[0]]

    @property
    def height(self) -> float:
        return 3.0 * max(1, len(self.points))

    @property
    def remarks(self) -> list[str]:
        traces = [point.records[0]["trace"] for point in self.points]
        is_thinned = any(len(trace["shown"]["time"]) < trace["parts"] for trace in traces)
        remarks = ["A mark is one range asked of the origin, and the colours tell files apart."]
        return remarks + ["An even selection of the ranges is drawn."] * is_thinned

    def draw(self, area: SubFigure) -> None:
        if not self.points:
            area.text(0.5, 0.5, "No point has a trace; set trace: yes", ha="center")
            return
        grid = area.subplots(len(self.points), squeeze=False).flatten()
        for axes, point in zip(grid, self.points, strict=True):
            record = point.records[0]
            trace, shown = record["trace"], record["trace"]["shown"]
            colours = [style.COLOURS[file % len(style.COLOURS)] for file in shown["file"]]
            start, size = np.array(shown["offset"]) / 1e6, np.array(shown["size"]) / 1e6
            axes.vlines(shown["time"], start, start + size, colors=colours, linewidth=3)
            axes.scatter(shown["time"], start, 9, c=colours, marker="_", linewidths=0.8)
            axes.set(
                xlabel="time since reading began (s)", ylabel="offset in the file (MB)", xlim=(0, record["seconds"])
            )
            axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
            facts = f"{text.counted(trace['parts'], 'range')} in {text.counted(trace['requests'], 'request')}"
            if has_metric(record, "share_read"):
                facts = f"{text.number(100 * metric_of(record, 'share_read'))} % of the input, {facts}"
            axes.set_title(f"{self.name(point, self.experiment.axes) or 'Measured'}: {facts}")
