"""Turns the histograms of hist, boost-histogram and NumPy, and counts, into uproot's models of ROOT's classes.

uproot's own conversion drops all flow bins once one axis lacks them, as every axis of categories does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
from uproot.writing import identify

from sheaf.library import SheafError

Numbers = npt.NDArray[np.float64]

# Each class, and how many sums of moments it has. They are left 0, which makes ROOT compute them from the bins.
_CLASSES = {1: (identify.to_TH1x, 4), 2: (identify.to_TH2x, 7), 3: (identify.to_TH3x, 11)}


@dataclass(frozen=True)
class _Axis:
    edges: Numbers
    title: str = ""
    labels: list[str] | None = None
    has_underflow: bool = False
    has_overflow: bool = False

    def model(self, name: str) -> Any:
        bins, low, high = len(self.edges) - 1, self.edges[0], self.edges[-1]
        if bins < 1 or not np.isfinite(self.edges).all() or not (np.diff(self.edges) > 0).all():
            raise SheafError("ROOT needs bin edges that are finite and rise; its flow bins take what lies beyond")
        is_regular = np.allclose(self.edges, np.linspace(low, high, bins + 1), rtol=0, atol=1e-10 * (high - low) / bins)
        labels = None
        if self.labels is not None:
            texts = [identify.to_TObjString(label) for label in self.labels]
            for number, text in enumerate(texts, 1):
                text.bases[0].members["@fUniqueID"] = number
            labels = identify.to_THashList(texts)
        return identify.to_TAxis(name, self.title, bins, low, high, None if is_regular else self.edges, fLabels=labels)


def _categories(values: Sequence[object], title: str = "", has_overflow: bool = False) -> _Axis:
    labels = [str(value) for value in values]
    if len(set(labels)) < len(labels) or any("\0" in label for label in labels):
        raise SheafError("ROOT needs labels that differ as texts, and hold no NUL")
    # ROOT has no axis without bins.
    return _Axis(np.arange(max(len(labels), 1) + 1.0), title, labels, has_overflow=has_overflow)


def _cells(values: Any, axes: list[_Axis]) -> Numbers:
    """With both flow bins on each axis, and x running fastest."""
    spare = [(not axis.has_underflow, (not axis.has_overflow) + (axis.labels == [])) for axis in axes]
    cells = np.pad(np.asarray(values, np.float64), np.array(spare, int))
    if cells.shape != tuple(len(axis.edges) + 1 for axis in axes):
        raise SheafError(f"its values have the shape {np.shape(values)}, which does not fit its bin edges")
    return cells.T.reshape(-1)


def _histogram(axes: list[_Axis], values: Any, variances: Any = None, title: str = "") -> Any:
    if len(axes) not in _CLASSES:
        raise SheafError(f"it has {len(axes)} axes, and ROOT's histograms have 1 to 3; give a dict of its slices")
    make, moments = _CLASSES[len(axes)]
    cells = _cells(values, axes)
    squares = None if variances is None else _cells(variances, axes)
    # ROOT takes a histogram without entries for empty, also where weights have cancelled.
    entries = np.nansum(np.abs(cells)) or float(squares is not None and squares.any())
    models = [axis.model(f"{letter}axis") for letter, axis in zip("xyz", axes, strict=False)]
    return make(None, title, cells, entries, *[0.0] * moments, squares, *models)


def _profile(axes: list[_Axis], bins: Any, title: str) -> Any:
    if len(axes) != 1:
        raise SheafError(f"it holds means on {len(axes)} axes, and they can be stored on one only")
    if "count" in bins.dtype.names:
        weights, squares, spread = bins["count"], bins["count"], bins["_sum_of_deltas_squared"]
    else:
        weights, squares = bins["sum_of_weights"], bins["sum_of_weights_squared"]
        spread = bins["_sum_of_weighted_deltas_squared"]
    sums = weights * bins["value"]
    totals, *others = (_cells(part, axes) for part in (sums, spread + sums * bins["value"], weights, squares))
    return identify.to_TProfile(None, title, totals, np.abs(weights).sum(), *[0.0] * 6, *others, axes[0].model("xaxis"))


def of_boost(histogram: Any) -> Any:
    import boost_histogram as bh

    axes = []
    for axis in histogram.axes:
        title, traits = str(getattr(axis, "label", "") or ""), axis.traits
        if isinstance(axis, bh.axis.StrCategory | bh.axis.IntCategory):
            axes.append(_categories(list(axis), title, traits.overflow))
        else:
            axes.append(_Axis(np.asarray(axis.edges, np.float64), title, None, traits.underflow, traits.overflow))
    title = str(getattr(histogram, "label", None) or getattr(histogram, "name", None) or "")
    bins = np.asarray(histogram.view(flow=True))
    if histogram.kind == "MEAN":
        return _profile(axes, bins, title)
    if bins.ndim != len(axes):
        raise SheafError("it has several values in a bin, and ROOT's histograms have one")
    values, variances = (bins["value"], bins["variance"]) if bins.dtype.names else (bins, None)
    return _histogram(axes, values, variances, title)


def of_numpy(values: Any, *edges: Any) -> Any:
    """From what np.histogram, histogram2d or histogramdd returns."""
    if len(edges) == 1 and isinstance(edges[0], list | tuple) and all(np.ndim(inner) == 1 for inner in edges[0]):
        edges = tuple(edges[0])
    if np.ndim(values) != len(edges) or any(np.ndim(inner) != 1 for inner in edges):
        raise SheafError("a tuple must hold values and the bin edges of each axis, as np.histogram returns them")
    return _histogram([_Axis(np.asarray(inner, np.float64)) for inner in edges], values)


def of_counts(counts: Mapping[Any, Any]) -> Any:
    return _histogram([_categories(list(counts))], list(counts.values()))
