"""Turns pandas frames, Arrow tables and descriptions of types into NumPy and Awkward arrays.

None of these libraries is imported before one of its objects is met.
"""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from sheaf.library import SheafError


def is_of(value: Any, module: str, *names: str) -> bool:
    """Imports nothing, as no object is of a class that was never imported."""
    return module in sys.modules and isinstance(value, tuple(getattr(sys.modules[module], name) for name in names))


def _of_series(series: Any) -> Any:
    import pandas as pd

    if isinstance(series.dtype, pd.ArrowDtype):
        return as_array(series.array.__arrow_array__())
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, labels = np.asarray(series.array.codes), _of_series(series.dtype.categories)
        return labels[codes] if codes.min(initial=0) == 0 else _awkward().Array(labels)[np.ma.masked_less(codes, 0)]
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return series.to_numpy()
    if series.dtype.kind in "biuf" and hasattr(series.dtype, "numpy_dtype"):
        return np.ma.array(series.to_numpy(series.dtype.numpy_dtype, na_value=0), mask=np.asarray(series.isna()))
    if series.dtype.kind in "mM":
        return series.to_numpy(series.dtype.base)  # To be refused under its name.
    values = series.to_numpy(object, na_value=None).tolist()
    if isinstance(series.dtype, pd.StringDtype):  # Its type is known also without a value.
        return _awkward().from_iter([*values, ""])[:-1]
    return values


def _of_pandas(frame: Any) -> dict[Any, Any]:
    """An index counts as a column, unless it only numbers the rows."""
    if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
        try:
            frame = frame.reset_index()
        except ValueError as error:
            raise SheafError(f"the frame's index cannot become a column: {error}") from None
    return _named(frame.columns, [series for _, series in frame.items()])


def _named(names: Any, columns: list[Any]) -> dict[Any, Any]:
    found = {}
    for name, column in zip(names, columns, strict=True):
        text = "_".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)
        if text in found:
            raise SheafError(f"two columns are named '{text}'")
        found[text] = as_array(column)
    return found


def _awkward() -> Any:
    try:
        import awkward
    except ModuleNotFoundError:
        raise SheafError("all but NumPy arrays of numbers needs Awkward Array") from None
    return awkward


def _of_arrow(values: Any) -> Any:
    """Dictionaries are decoded first, as Awkward fails on those that are empty or have small indices."""
    pa = sys.modules["pyarrow"]

    def decoded(kind: Any) -> Any:
        return kind.value_type if pa.types.is_dictionary(kind) else kind

    if not hasattr(values, "schema"):
        values = values.cast(decoded(values.type))
    elif any(map(pa.types.is_dictionary, values.schema.types)):
        fields = [field.with_type(decoded(field.type)) for field in values.schema]
        values = values.cast(pa.schema(fields, values.schema.metadata))
    try:
        return _awkward().from_arrow(values)
    except (KeyError, NotImplementedError, TypeError, ValueError) as error:
        raise SheafError(f"Awkward Array cannot take this Arrow data: {str(error).splitlines()[0]}") from None


def as_array(values: Any) -> Any:
    """A column or a table of pandas or Arrow as an array or a dict of arrays. Anything else stays as it is."""
    if is_of(values, "pandas", "DataFrame"):
        return _of_pandas(values)
    if is_of(values, "pandas", "Series", "Index"):
        return _of_series(values)
    if is_of(values, "pyarrow", "Array", "ChunkedArray"):
        return _of_arrow(values)
    if is_of(values, "polars", "DataFrame", "Series"):
        return as_array(values.to_arrow())
    if is_of(values, "pyarrow", "Table", "RecordBatch"):
        _named(values.column_names, [None] * values.num_columns)
        return _of_arrow(values)
    return values


def _of_type(kind: Any) -> Any:
    if isinstance(kind, str):
        try:
            kind = np.dtype(kind)
        except (TypeError, ValueError, SyntaxError):
            try:
                kind = _awkward().types.from_datashape(kind, highlevel=False)
            except Exception:
                raise SheafError(f"'{kind}' is no type of NumPy or Awkward Array") from None
    if is_of(kind, "awkward.types", "Type", "ArrayType"):
        kind = _awkward().forms.from_type(kind.content if is_of(kind, "awkward.types", "ArrayType") else kind)
    if is_of(kind, "awkward.forms", "Form"):
        return kind.length_zero_array()
    if is_of(kind, "pyarrow", "Schema"):
        return kind.empty_table()
    is_subarray = isinstance(kind, tuple) and len(kind) == 2 and isinstance(kind[0], type | np.dtype)
    return np.empty(0, kind) if is_subarray or isinstance(kind, type | np.dtype) else kind


def with_arrays_for_types(like: Any) -> Any:
    """Puts an array without entries wherever `like` has a type, such as np.float32 or "var * float64"."""
    if isinstance(like, Mapping):
        return {name: with_arrays_for_types(value) for name, value in like.items()}
    return _of_type(like)
