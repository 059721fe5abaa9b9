"""Takes NumPy and Awkward arrays apart into the fields and buffers that the library's batch call wants.

Nothing here looks at single entries, and contiguous data is not copied. Awkward is imported only for its own arrays.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from sheaf.library import SheafError

_NUMBERS = {"bool": "bool", "float32": "float", "float64": "double"} | {
    f"{sign}int{bits}": f"std::{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_STRING = "std::string"


@dataclass(frozen=True)
class Field:
    """`kind` is "record", "list", "array" (of `size` items), or the type of a number or string."""

    name: str
    kind: str
    children: tuple["Field", ...] = ()
    size: int = 0

    @property
    def type(self) -> str | None:
        """As RNTuple spells it. Records have no type, and neither has what holds them."""
        if self.kind not in ("record", "list", "array"):
            return self.kind
        if self.kind == "record" or (item := self.children[0].type) is None:
            return None
        return f"std::vector<{item}>" if self.kind == "list" else f"std::array<{item},{self.size}>"

    def entries(self) -> Iterator[tuple[str, str, int]]:
        """Name, type and member count of this field, and of those that the type does not imply."""
        yield self.name, self.type or self.kind, len(self.children)
        for child in self.children if self.type is None else ():
            yield from child.entries()


@dataclass(frozen=True)
class Buffer:
    field: str
    type: str
    data: npt.NDArray[Any]
    holds_offsets: bool = False


def _number(dtype: np.dtype[Any], path: str) -> str:
    if dtype.name not in _NUMBERS:
        raise SheafError(f"'{path}' has the type {dtype.name}; convert it to one of {', '.join(_NUMBERS)}")
    return _NUMBERS[dtype.name]


def _buffer(path: str, values: Any, holds_offsets: bool = False) -> Buffer:
    values = np.asarray(values)
    native = np.require(values, values.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])
    return Buffer(path, _number(values.dtype, path), native.reshape(-1), holds_offsets)


def _is_plain(values: Any) -> bool:
    return type(values) in (np.ndarray, np.memmap) and values.dtype.kind not in "OSUV" and values.ndim > 0


def _layout(values: Any, path: str) -> Any:
    """An Awkward layout without indirection or masks at its top, whose NumPy data has one dimension."""
    try:
        import awkward as ak
    except ModuleNotFoundError:
        raise SheafError(f"'{path}' is no NumPy array of numbers, and anything else needs Awkward Array") from None
    try:
        layout = ak.to_layout(values, allow_record=False, primitive_policy="error", string_policy="error")
    except (TypeError, ValueError) as error:
        raise SheafError(f"'{path}' is no array: {str(error).splitlines()[0]}") from None
    while layout.is_option or layout.is_indexed:
        present = layout.project()
        if present.length != layout.length:
            raise SheafError(f"'{path}' has missing values; replace them with ak.fill_none")
        layout = present
    if layout.is_union:
        raise SheafError(f"'{path}' mixes types; split it, or convert it with ak.enforce_type")
    return layout.to_RegularArray() if layout.is_numpy and layout.inner_shape else layout


def _is_text(layout: Any) -> bool:
    return layout.parameter("__array__") in ("string", "bytestring")


def _sequence(name: str, item: Field, size: int = 0) -> Field:
    return Field(name, "array", (item,), size) if size and item.type else Field(name, "list", (item,))


def _field(name: str, values: Any, path: str) -> Field:
    if _is_plain(values):
        if values.ndim == 1:
            return Field(name, _number(values.dtype, path))
        return _sequence(name, _field("_0", np.empty((0, *values.shape[2:]), values.dtype), path), values.shape[1])
    layout = _layout(values, path)
    if layout.is_unknown:
        raise SheafError(f"'{path}' is empty and has no type; give it one with ak.enforce_type")
    if layout.is_numpy:
        return Field(name, _number(layout.dtype, path))
    if layout.is_record:
        return Field(name, "record", tuple(_field(n, layout.content(n), f"{path}.{n}") for n in layout.fields))
    if _is_text(layout):
        return Field(name, _STRING)
    return _sequence(name, _field("_0", layout.content[:0], path), layout.size if layout.is_regular else 0)


def _require_same(wanted: tuple[Field, ...], given: Any, where: str) -> None:
    names = [field.name for field in wanted]
    if missing := [name for name in names if name not in given]:
        raise SheafError(f"{where} lack '{missing[0]}'")
    if extra := [name for name in given if name not in names]:
        raise SheafError(f"{where} have '{extra[0]}', which the dataset does not")


def _buffers(field: Field, values: Any, path: str) -> Iterator[Buffer]:
    if _is_plain(values) and _field(field.name, values, path) == field:
        yield _buffer(path, values)
        return
    layout = _layout(values, path)
    if layout.is_unknown:  # An empty list of no type fits any.
        yield from _nothing(field, path)
    elif field.kind == "record" and layout.is_record:
        _require_same(field.children, layout.fields, f"the records of '{path}'")
        for member in field.children:
            yield from _buffers(member, layout.content(member.name), f"{path}.{member.name}")
    elif field.kind == "array" and layout.is_regular and layout.size == field.size:
        yield from _buffers(field.children[0], layout.content[: layout.length * layout.size], path)
    elif field.kind in ("list", _STRING) and layout.is_list and _is_text(layout) == (field.kind == _STRING):
        # Items outside a slice are cut off, as they may be missing values.
        lists = layout.to_ListOffsetArray64(start_at_zero=True)
        items = lists.content[: int(lists.offsets[-1])]
        yield _buffer(path, lists.offsets.data, holds_offsets=True)
        if field.kind == _STRING:
            yield Buffer(path, "char", _buffer(path, items.data).data)
        else:
            yield from _buffers(field.children[0], items, path)
    elif not field.children and layout.is_numpy and _number(layout.dtype, path) == field.kind:
        yield _buffer(path, layout.data)
    else:
        raise SheafError(f"'{path}' is {layout.form.type}, and the dataset has {field.type or 'a ' + field.kind}")


def _nothing(field: Field, path: str) -> Iterator[Buffer]:
    if field.kind in ("list", _STRING):
        yield _buffer(path, np.zeros(1, np.int64), holds_offsets=True)
    if not field.children:
        yield Buffer(path, "char" if field.kind == _STRING else field.kind, np.zeros(0))
    for child in field.children:
        yield from _nothing(child, f"{path}.{child.name}" if field.kind == "record" else path)


def _columns(arrays: Any) -> Mapping[str, Any]:
    if isinstance(arrays, Mapping):
        columns = arrays
    elif isinstance(arrays, np.ndarray) and arrays.dtype.names:
        columns = {name: arrays[name] for name in arrays.dtype.names}
    elif (layout := _layout(arrays, "arrays")).is_record:
        columns = {name: layout.content(name) for name in layout.fields}
    else:
        raise SheafError("the arrays need names: give a dict of arrays, or an array of records")
    if not columns:
        raise SheafError("there are no arrays")
    return columns


def fields_of(arrays: Any) -> tuple[Field, ...]:
    return tuple(_field(name, values, name) for name, values in _columns(arrays).items())


def buffers_of(arrays: Any, fields: tuple[Field, ...]) -> tuple[int, list[Buffer]]:
    """The number of entries, and their buffers."""
    columns = _columns(arrays)
    _require_same(fields, columns, "the arrays")
    buffers = [buffer for field in fields for buffer in _buffers(field, columns[field.name], field.name)]
    (first, entries), *others = ((name, len(values)) for name, values in columns.items())
    for name, length in others:
        if length != entries:
            raise SheafError(f"'{name}' has {length} entries, and '{first}' has {entries}")
    return entries, buffers
