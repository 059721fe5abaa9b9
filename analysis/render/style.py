"""The one look of all figures."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import seaborn as sns

# The palette of Okabe and Ito, which stays distinct under colour blindness, without its pale yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = ("o", "X", "^", "s", "D", "v", "P")
_DASHES = ("-", "--", "-.", ":")
STRATEGIES = ("local", "send-data", "send-metadata", "aggregator-key", "one-sided", "lock-file", "lock-output")
# Series that are no strategy get markers that no strategy has.
_OTHER_MARKERS = ("p", "<", ">", "h", "*", "d")

CEILING = "#666666"
PUBLISHED = "#8a8a8a"


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dashes: str


def theme() -> dict[Any, Any]:
    """Matplotlib settings. Labels are never parsed as mathematics, so a `$` in one stays a `$`."""
    return {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=1.1),
        "font.family": "DejaVu Sans",
        "grid.color": "#e6e6e6",
        "text.parse_math": False,
        "pdf.fonttype": 42,
    }


def looks(series: Sequence[tuple[Any, ...]], names: Sequence[str]) -> dict[tuple[Any, ...], Look]:
    """A look for each series, given as its values of the settings `names`.

    The strategy, or else the first setting, fixes colour and marker; the remaining settings choose the dashes.
    """
    lead = names.index("strategy") if "strategy" in names else 0
    heads = list(dict.fromkeys(values[lead : lead + 1] for values in series))
    tails = list(dict.fromkeys(values[:lead] + values[lead + 1 :] for values in series))
    spare = zip(itertools.cycle(COLOURS), itertools.cycle(_OTHER_MARKERS))
    known: dict[tuple[Any, ...], tuple[str, str]] = {
        (name,): pair for name, pair in zip(STRATEGIES, zip(COLOURS, _MARKERS, strict=True), strict=True)
    }
    base = {head: known.get(head) or next(spare) for head in heads}
    return {
        values: Look(
            *base[values[lead : lead + 1]], _DASHES[tails.index(values[:lead] + values[lead + 1 :]) % len(_DASHES)]
        )
        for values in series
    }
