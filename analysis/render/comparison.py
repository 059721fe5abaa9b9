"""The page that compares two result folders."""

import base64
import io
import math
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..findings.causes import Diagnosis
from ..findings.compare import Comparison
from ..records import stats
from ..records.store import ResultError, write_atomically
from . import style
from .pages import template

_MARK = '<meta name="generator" content="sheaf-sweep compare">'
_COLOURS = {-1: style.COLOURS[1], 0: style.CEILING, 1: style.COLOURS[0]}


def _panel(axes: Axes, diagnosis: Diagnosis) -> None:
    for row, sign in enumerate(diagnosis.signs):
        value, colour = 100 * (sign.ratio.value - 1), _COLOURS[sign.direction]
        axes.barh(row, value, 0.6, color=colour, alpha=1 if sign.direction else 0.45)
        if math.isfinite((bounds := sign.ratio.interval(stats.ALPHA / 2))[1]):
            axes.plot([100 * (bound - 1) for bound in bounds], [row, row], color="black", linewidth=1)
        axes.text(1.01, row, f"{round(value):+d} %", transform=axes.get_yaxis_transform(), va="center", color=colour)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(diagnosis.signs)), [sign.name for sign in diagnosis.signs])
    axes.set_ylim(len(diagnosis.signs) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
    axes.set_title(diagnosis.headline, loc="left", fontweight="bold")


def draw(comparison: Comparison) -> Figure:
    """Call inside `mpl.rc_context(style.theme())`."""
    heights = [0.55 + 0.28 * len(diagnosis.signs) for diagnosis in comparison.diagnoses]
    figure = Figure(figsize=(8, 0.6 + sum(heights)), layout="constrained")
    panels = figure.subplots(len(heights), 1, sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, diagnosis in zip(panels, comparison.diagnoses, strict=True):
        _panel(axes, diagnosis)
    left, right = panels[-1].get_xlim()
    panels[-1].set_xlim(max(-100, min(left, -10)), max(right, 10))
    panels[-1].set_xlabel("change of speed (%), with its 95 % interval; grey is not significant, or under 5 %")
    return figure


def write_comparison(comparison: Comparison, before: Path, after: Path, page: Path) -> Path:
    if page.is_file() and _MARK.encode() not in page.read_bytes():
        raise ResultError(f"{page} exists and is no comparison; name another page with --output")
    picture = io.BytesIO()
    with mpl.rc_context(style.theme()):
        draw(comparison).savefig(picture, format="png", dpi=130)
    image = base64.b64encode(picture.getvalue()).decode()
    write_atomically(page, template("compare").render(comparison=comparison, before=before, after=after, image=image))
    return page
