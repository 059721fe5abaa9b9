"""What `File.add_object` takes, and how each kind reaches the library."""

import numbers
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sheaf.library import Handle, SheafError, call, encode
from sheaf.tables import is_of

_KINDS = "ROOT objects, histograms of hist, boost-histogram, NumPy or uproot, numbers, strings, and dicts of these"


def _is_count(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.ndim == 0:  # As ak.num gives it.
        value = value[()]
    return isinstance(value, numbers.Real | np.bool_)


def _model(value: Any) -> Any:
    """uproot's model of the ROOT object that stands for `value`."""
    if hasattr(value, "__dask_graph__"):
        raise SheafError("it is a Dask collection; give it to sheaf.to_rntuple in `objects`, or compute it first")
    try:
        import uproot
    except ModuleNotFoundError:
        raise SheafError("it is no PyROOT object, and anything else needs uproot") from None
    import sheaf.histograms as histograms

    if isinstance(value, str | uproot.Model):
        return uproot.to_writable(value)
    if is_of(value, "boost_histogram", "Histogram"):
        return histograms.of_boost(value)
    if isinstance(value, tuple | list) and value and isinstance(value[0], np.ndarray):
        return histograms.of_numpy(*value)
    if _is_count(value):
        return histograms.of_numpy(np.array([float(value)]), np.arange(2))
    if isinstance(value, Mapping):
        return histograms.of_counts(value)
    raise SheafError(f"it is a {type(value).__name__}, and the file takes {_KINDS}")


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if is_of(value, "coffea.analysis_tools", "Cutflow"):
        value = dict(zip(value.result().labels, value.result().nevcutflow, strict=True))
    if isinstance(value, Mapping) and not (value and all(map(_is_count, value.values()))):
        for key, inner in value.items():
            yield from _leaves(f"{name}/{str(key).strip('/')}", inner)  # CMS's datasets start with a slash.
    elif type(value).__name__.startswith(("RResultPtr<", "ResultPtrProxy")):  # Of a local or a distributed frame.
        yield name, value.GetValue()
    else:
        yield name, value


def _call_for(path: str, value: Any) -> tuple[Any, ...]:
    if hasattr(type(value), "__cpp_name__"):
        address = sys.modules["ROOT"].addressof(value)
        return "sheaf_add_object", encode(path), address, type(value).__cpp_name__.encode()
    try:
        model = _model(value)
        payload = model.serialize(path.rpartition("/")[2])
    except (SheafError, NotImplementedError) as error:
        raise SheafError(f"'{path}' cannot be stored: {error}") from None
    return "sheaf_add_streamed", encode(path), model.classname.encode(), payload, len(payload)


def add_object(file: Handle, name: str, value: Any, once: bool) -> None:
    """A dict is converted whole before any of it is added."""
    leaves = list(_leaves(name, value))
    for function, *arguments in [_call_for(path, leaf) for path, leaf in leaves]:
        call(function, file, *arguments, once)
