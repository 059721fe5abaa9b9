"""Brings the top of an Awkward layout into one of the few forms that RNTuple has a field for."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sheaf.library import SheafError
from sheaf.tables import as_array


def _for_awkward(values: Any) -> Any:
    """It takes no NumPy array of objects, nor the texts of a structured one."""
    if type(values) is not np.ndarray or values.ndim == 0:
        return values
    if values.dtype.names and values.ndim == 1:
        return {name: values[name] for name in values.dtype.names}
    if values.dtype.kind == "O":
        return values.tolist()
    return np.ascontiguousarray(values) if values.dtype.kind in "SU" else values


def layout_of(values: Any, path: str) -> Any:
    """A layout with no indirection at its top but that of an option or a union. Its NumPy data has one dimension."""
    try:
        import awkward as ak
    except ModuleNotFoundError:
        raise SheafError(f"'{path}' is no NumPy array of numbers, and anything else needs Awkward Array") from None
    if hasattr(values, "__dask_graph__"):
        raise SheafError(f"'{path}' is a Dask collection; write it with sheaf.to_rntuple, or compute it first")
    if isinstance(values := _for_awkward(as_array(values)), Mapping):
        members = {name: layout_of(member, f"{path}.{name}") for name, member in values.items()}
        if len(lengths := {member.length for member in members.values()}) != 1:
            raise SheafError(f"the members of '{path}' need one length, and have {sorted(lengths) or 'none'}")
        return ak.contents.RecordArray(list(members.values()), list(map(str, members)))
    try:
        layout = ak.to_layout(values, allow_record=False, primitive_policy="error", string_policy="error")
    except (TypeError, ValueError) as error:
        raise SheafError(f"'{path}' is no array: {str(error).splitlines()[0]}") from None
    while layout.is_indexed and not layout.is_option:
        layout = layout.project()
    if layout.is_union:
        layout = _without_unknown(layout)
    return layout.to_RegularArray() if layout.is_numpy and layout.inner_shape else layout


def is_text(layout: Any) -> bool:
    return layout.parameter("__array__") in ("string", "bytestring")


def _inner(layout: Any) -> Any:
    return layout.content if layout.is_option or layout.is_indexed else layout


def _without_unknown(union: Any) -> Any:
    """An alternative of no type holds only None, which any other can take. uproot reads each variant with one."""
    import awkward as ak

    known = [tag for tag, content in enumerate(union.contents) if not _inner(content).is_unknown]
    if len(known) == len(union.contents):
        return union
    if not known:
        return ak.contents.IndexedOptionArray(ak.index.Index64(np.full(union.length, -1)), ak.contents.EmptyArray())
    renumbered = np.full(len(union.contents), -1, np.int8)
    renumbered[known] = range(len(known))
    tags = renumbered[np.asarray(union.tags.data)]
    first, *others = (union.contents[tag] for tag in known)
    index = np.where(tags < 0, first.length, np.asarray(union.index.data)[: len(tags)]).astype(np.int64)
    if first.is_option:
        first = ak.contents.IndexedOptionArray.simplified(ak.index.Index64(np.r_[: first.length, -1]), first)
    if not others:
        return layout_of(first[index], "")
    return ak.contents.UnionArray(ak.index.Index8(np.maximum(tags, 0)), ak.index.Index64(index), [first, *others])
