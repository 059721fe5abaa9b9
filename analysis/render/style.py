"""The one look of all figures."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import seaborn as sns

from ..records.description import STRATEGIES

# The palette of Okabe and Ito, which stays distinct under colour blindness, without its pale yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = ("o", "X", "^", "s", "D", "v", "P")
_DASHES = ("-", "--", "-.", ":")
# These have the colours and markers above, in this order, wherever sheaf lists them.
_FIRST_STRATEGIES = ("local", "send-data", "send-metadata", "aggregator-key", "one-sided", "lock-file", "lock-output")
# Further strategies get colours of Paul Tol's muted palette, and stars of ever more points.
_FURTHER_COLOURS = ("#882255", "#999933", "#332288", "#44AA99")
# Series that are no strategy get markers that no strategy has.
_OTHER_MARKERS = ("p", "<", ">", "h", "*", "d")

CEILING = "#666666"
PUBLISHED = "#8a8a8a"

Marker = str | tuple[int, Literal[1], int]


@dataclass(frozen=True)
class Look:
    colour: str
    marker: Marker
    dashes: str


def theme() -> dict[Any, Any]:
    """Matplotlib settings. Labels are never parsed as mathematics, so a `$` in one stays a `$`."""
    return {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=1.1),
        "font.family": "DejaVu Sans",
        "grid.color": "#e6e6e6",
        "text.parse_math": False,
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "pdf.fonttype": 42,
    }


def _strategy_looks() -> dict[tuple[Any, ...], tuple[str, Marker]]:
    further = [name for name in STRATEGIES if name not in _FIRST_STRATEGIES]
    stars: Iterator[Marker] = ((points, 1, 0) for points in itertools.count(6))
    colours = itertools.chain(COLOURS, itertools.cycle(_FURTHER_COLOURS))
    pairs = zip(colours, itertools.chain(_MARKERS, stars), strict=False)
    return {(name,): pair for name, pair in zip((*_FIRST_STRATEGIES, *further), pairs, strict=False)}


def looks(series: Sequence[tuple[Any, ...]], names: Sequence[str]) -> dict[tuple[Any, ...], Look]:
    """A look for each series, given as its values of the settings `names`.

    The strategy, or else the first setting, fixes colour and marker; the remaining settings choose the dashes.
    """
    lead = names.index("strategy") if "strategy" in names else 0
    heads = list(dict.fromkeys(values[lead : lead + 1] for values in series))
    tails = list(dict.fromkeys(values[:lead] + values[lead + 1 :] for values in series))
    spare = zip(itertools.cycle(COLOURS), itertools.cycle(_OTHER_MARKERS))
    known = _strategy_looks()
    base = {head: known.get(head) or next(spare) for head in heads}
    return {
        values: Look(
            *base[values[lead : lead + 1]], _DASHES[tails.index(values[:lead] + values[lead + 1 :]) % len(_DASHES)]
        )
        for values in series
    }
