"""Takes NumPy and Awkward arrays apart into the fields and buffers that the library's batch call wants.

Nothing here looks at single entries, and contiguous data is not copied. Awkward is imported only for its own arrays.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt

from sheaf.layouts import is_text, layout_of
from sheaf.library import SheafError

_NUMBERS = {"bool": "bool", "float32": "float", "float64": "double"} | {
    f"{sign}int{bits}": f"std::{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_STRING = "std::string"
_TEMPLATES = {"list": "vector", "array": "array", "optional": "optional", "tuple": "tuple", "variant": "variant"}
_UNTYPED = {"tuple": "record"}


class NoTypeError(SheafError):
    """An array holds nothing that would show its type."""


@dataclass(frozen=True)
class Field:
    """`kind` is "record", "tuple", "list", "array" (of `size` items), "optional", "variant", or a type."""

    name: str
    kind: str
    children: tuple["Field", ...] = ()
    size: int = 0
    is_untyped: bool = False

    @property
    def type(self) -> str | None:
        """As RNTuple spells it. Records have no type, and neither has what holds them."""
        if self.kind == "record" or self.is_untyped:
            return None
        if self.kind not in _TEMPLATES:
            return self.kind
        inner = [child.type or "" for child in self.children]
        if not all(inner):
            return None
        return f"std::{_TEMPLATES[self.kind]}<{','.join(inner)}{f',{self.size}' if self.size else ''}>"

    def entries(self) -> Iterator[tuple[str, str, int]]:
        """Name, type and member count of this field, and of those that the type does not imply."""
        yield self.name, self.type or _UNTYPED.get(self.kind, self.kind), len(self.children)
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
    if type(values) not in (np.ndarray, np.memmap):
        return False
    return values.dtype.kind not in "OSUV" and values.ndim > 0 and 0 not in values.shape[1:]


def _sequence(name: str, item: Field, size: int = 0) -> Field:
    return Field(name, "array", (item,), size) if size and item.type else Field(name, "list", (item,))


def _members(layout: Any) -> dict[str, Any]:
    return {f"_{name}" if layout.is_tuple else name: layout.content(name) for name in layout.fields}


def _field(name: str, values: Any, path: str) -> Field:
    if not isinstance(name, str) or not re.fullmatch(r"[^./\\ \x01-\x1f]+", name):
        raise SheafError(f"{path!r} cannot name a field: ROOT wants a text without dots, slashes and blanks")
    if _is_plain(values):
        if values.ndim == 1:
            return Field(name, _number(values.dtype, path))
        return _sequence(name, _field("_0", np.empty((0, *values.shape[2:]), values.dtype), path), values.shape[1])
    layout = layout_of(values, path)
    if layout.is_unknown:
        raise NoTypeError(f"'{path}' is empty and has no type; give it one with ak.enforce_type")
    if layout.is_numpy:
        return Field(name, _number(layout.dtype, path))
    if layout.is_option:
        return Field(name, "optional", (_field("_0", layout.content, path),))
    if layout.is_union:
        return Field(name, "variant", tuple(_field(f"_{i}", part, path) for i, part in enumerate(layout.contents)))
    if layout.is_record:
        members = tuple(_field(n, member, f"{path}.{n}") for n, member in _members(layout).items())
        return Field(name, "tuple" if layout.is_tuple and members else "record", members)
    if is_text(layout):
        return Field(name, _STRING)
    return _sequence(name, _field("_0", layout.content, path), layout.size if layout.is_regular else 0)


def _for_rdataframe(field: Field, is_inside: bool = False) -> Field:
    """RDataFrame opens no dataset with a std::optional inside an untyped collection, so there it is untyped too."""
    if field.kind == "variant":
        return field
    holds_records = field.kind in ("list", "optional") and field.type is None
    children = tuple(_for_rdataframe(child, is_inside or holds_records) for child in field.children)
    if field.kind == "array":
        return _sequence(field.name, children[0], field.size)
    return replace(field, children=children, is_untyped=is_inside and field.kind == "optional")


def _require_same(wanted: tuple[Field, ...], given: Any, where: str) -> None:
    names = [field.name for field in wanted]
    if missing := [name for name in names if name not in given]:
        raise SheafError(f"{where} lack '{missing[0]}'")
    if extra := [name for name in given if name not in names]:
        raise SheafError(f"{where} have '{extra[0]}', which the dataset does not")


def _optional(field: Field, layout: Any, path: str) -> Iterator[Buffer]:
    offsets = np.arange(layout.length + 1)
    if layout.is_option:
        np.cumsum(np.asarray(layout.mask_as_bool(valid_when=True)), out=offsets[1:])
        layout = layout.project()
    yield _buffer(path, offsets, holds_offsets=True)
    yield from _buffers(field.children[0], layout, path)


def _variant(field: Field, layout: Any, path: str) -> Iterator[Buffer]:
    """The layout may have only some of the field's alternatives, and in another order."""
    parts = [layout.project(tag) for tag in range(len(layout.contents))] if layout.is_union else [layout]
    chosen = np.zeros(len(parts), np.int8)
    taken: dict[int, list[Buffer]] = {}
    for tag, part in enumerate(parts):
        if part.length == 0:
            continue
        for number, alternative in enumerate(field.children):
            with contextlib.suppress(SheafError):
                if number not in taken:
                    taken[number] = list(_buffers(alternative, part, f"{path}._{number}"))
                    chosen[tag] = number
                    break
        else:
            raise SheafError(f"'{path}' holds {part.form.type}, and the dataset has {field.type}")
    yield _buffer(path, chosen[np.asarray(layout.tags.data)] if layout.is_union else chosen.repeat(layout.length))
    for number, alternative in enumerate(field.children):
        yield from taken[number] if number in taken else _nothing(alternative, f"{path}._{number}")


def _buffers(field: Field, values: Any, path: str) -> Iterator[Buffer]:
    if _is_plain(values) and _field(field.name, values, path) == field:
        yield _buffer(path, values)
        return
    layout = layout_of(values, path)
    if layout.is_unknown:  # An empty list of no type fits any.
        yield from _nothing(field, path)
    elif field.kind == "variant":
        yield from _variant(field, layout, path)
    elif layout.is_union and len(tags := np.unique(np.asarray(layout.tags.data))) <= 1:
        yield from _buffers(field, layout.project(int(tags[0])), path) if len(tags) else _nothing(field, path)
    elif field.kind == "optional":
        yield from _optional(field, layout, path)
    elif layout.is_option:
        if (present := layout.project()).length != layout.length:
            raise SheafError(
                f"'{path}' has missing values, and the dataset's field is not optional; give `like` an option "
                "type, or replace them with ak.fill_none"
            )
        yield from _buffers(field, present, path)
    elif field.kind in ("record", "tuple") and layout.is_record:
        members = _members(layout)
        _require_same(field.children, members, f"the records of '{path}'")
        for member in field.children:
            yield from _buffers(member, members[member.name], f"{path}.{member.name}")
    elif field.kind == "array" and layout.is_regular and layout.size == field.size:
        yield from _buffers(field.children[0], layout.content[: layout.length * layout.size], path)
    elif field.kind in ("list", _STRING) and layout.is_list and is_text(layout) == (field.kind == _STRING):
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
    if field.kind in ("list", "optional", _STRING):
        yield _buffer(path, np.zeros(1, np.int64), holds_offsets=True)
    if field.kind == "variant":
        yield _buffer(path, np.zeros(0, np.int8))
    if not field.children and field.kind != "record":
        yield Buffer(path, "char" if field.kind == _STRING else field.kind, np.zeros(0))
    for child in field.children:
        yield from _nothing(child, f"{path}.{child.name}" if field.kind in ("record", "tuple", "variant") else path)


def _columns(arrays: Any) -> Mapping[str, Any]:
    if isinstance(arrays, Mapping):
        columns = arrays
    elif isinstance(arrays, np.ndarray) and arrays.dtype.names:
        columns = {name: arrays[name] for name in arrays.dtype.names}
    else:
        layout = layout_of(arrays, "arrays")
        if layout.is_option:
            if (present := layout.project()).length != layout.length:
                raise SheafError("whole entries are missing, which RNTuple cannot store; use ak.drop_none with axis=0")
            layout = layout_of(present, "arrays")
        if not layout.is_record:
            raise SheafError("the arrays need names: give a dict of arrays, or an array of records")
        columns = _members(layout)
    if not columns:
        raise SheafError("there are no arrays")
    return columns


def _emptied(values: Any) -> Any:
    """Only types count, so a virtual array is not read, and a dask-awkward array not computed."""
    form = getattr(getattr(values, "layout", None), "form", None)
    return values if form is None else form.length_zero_array()


def fields_of(arrays: Any) -> tuple[Field, ...]:
    columns = _columns(_emptied(arrays))
    return tuple(_for_rdataframe(_field(name, _emptied(values), name)) for name, values in columns.items())


def like_of(arrays: Any) -> dict[str, Any]:
    """Arrays of the same types without entries. Raises as `fields_of` does."""
    fields_of(arrays)
    return {
        name: values[:0].copy() if _is_plain(values) else layout_of(_emptied(values), name).form.length_zero_array()
        for name, values in _columns(_emptied(arrays)).items()
    }


def _fits(field: Field, values: Any) -> bool:
    try:
        list(_buffers(field, values, field.name))
    except SheafError:
        return False
    return True


def fields_like(arrays: Any, known: Mapping[str, Field]) -> tuple[Field, ...]:
    """As `fields_of`, but an array that fits the known field of its name takes that."""
    return tuple(
        known[name] if name in known and _fits(known[name], values) else fields_of({name: values})[0]
        for name, values in _columns(arrays).items()
    )


def _length(values: Any, path: str) -> int:
    return len(layout_of(values, path) if isinstance(values, Mapping) else values)


def buffers_of(arrays: Any, fields: tuple[Field, ...]) -> tuple[int, list[Buffer]]:
    """The number of entries, and their buffers."""
    columns = _columns(arrays)
    _require_same(fields, columns, "the arrays")
    buffers = [buffer for field in fields for buffer in _buffers(field, columns[field.name], field.name)]
    (first, entries), *others = ((name, _length(values, name)) for name, values in columns.items())
    for name, length in others:
        if length != entries:
            raise SheafError(f"'{name}' has {length} entries, and '{first}' has {entries}")
    return entries, buffers
