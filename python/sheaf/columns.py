"""Takes NumPy and Awkward arrays apart into the buffers that the library's batch call wants.

Nothing here looks at single entries, and contiguous data is not copied.
"""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt

from sheaf.fields import STRING, Field, columns_of, field_of, fields_of, is_plain, members_of, number_type
from sheaf.layouts import is_text, layout_of
from sheaf.library import SheafError


@dataclass(frozen=True)
class Buffer:
    field: str
    type: str
    data: npt.NDArray[Any]
    holds_offsets: bool = False


def _buffer(path: str, values: Any, holds_offsets: bool = False) -> Buffer:
    values = np.asarray(values)
    dtype = np.dtype(np.float32) if values.dtype.name == "float16" else values.dtype.newbyteorder("=")
    native = np.require(values, dtype, ["C_CONTIGUOUS", "ALIGNED"])
    return Buffer(path, number_type(values.dtype, path), native.reshape(-1), holds_offsets)


def _numbers(field: Field, values: Any, path: str) -> Buffer:
    buffer = _buffer(path, values)
    while field.children:
        field = field.children[0]
    if field.precision is not None:
        field.precision.check(buffer.data, path)
    return buffer


def _fits_text(field: Field, layout: Any) -> bool:
    """Bytes fit both a string and a list of numbers."""
    return layout.parameter("__array__") == "bytestring" or is_text(layout) == (field.kind == STRING)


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


def _alternatives_for(variant: Field, part: Any) -> list[tuple[int, Field]]:
    """With their numbers. One of the very type comes first, as others may fit too."""
    own = None
    with contextlib.suppress(SheafError):
        own = field_of("_0", part, "", exact=True)
    return sorted(enumerate(variant.children), key=lambda pair: replace(pair[1], name="_0") != own)


def _variant(field: Field, layout: Any, path: str) -> Iterator[Buffer]:
    """The layout may have only some of the field's alternatives, and in another order."""
    parts = [layout.project(tag) for tag in range(len(layout.contents))] if layout.is_union else [layout]
    chosen = np.zeros(len(parts), np.int8)
    taken: dict[int, list[Buffer]] = {}
    for tag, part in enumerate(parts):
        if part.length == 0:
            continue
        for number, alternative in _alternatives_for(field, part):
            with contextlib.suppress(SheafError):
                if number not in taken:
                    taken[number] = list(_buffers(alternative, part, f"{path}._{number}"))
                    chosen[tag] = number
                    break
        else:
            raise SheafError(
                f"'{path}' holds {part.form.type}, and the dataset has {field.type or 'a union without it'}"
            )
    yield _buffer(path, chosen[np.asarray(layout.tags.data)] if layout.is_union else chosen.repeat(layout.length))
    for number, alternative in enumerate(field.children):
        yield from taken[number] if number in taken else _nothing(alternative, f"{path}._{number}")


def _buffers(field: Field, values: Any, path: str) -> Iterator[Buffer]:
    if is_plain(values) and field_of(field.name, values, path) == field:
        yield _numbers(field, values, path)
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
        members = members_of(layout)
        _require_same(field.children, members, f"the records of '{path}'")
        for member in field.children:
            yield from _buffers(member, members[member.name], f"{path}.{member.name}")
    elif field.kind == "array" and layout.is_regular and layout.size == field.size:
        yield from _buffers(field.children[0], layout.content[: layout.length * layout.size], path)
    elif field.kind in ("list", STRING) and layout.is_list and _fits_text(field, layout):
        # Items outside a slice are cut off, as they may be missing values.
        lists = layout.to_ListOffsetArray64(start_at_zero=True)
        items = lists.content[: int(lists.offsets[-1])]
        yield _buffer(path, lists.offsets.data, holds_offsets=True)
        if field.kind == STRING:
            yield Buffer(path, "char", _buffer(path, items.data).data)
        else:
            yield from _buffers(field.children[0], items, path)
    elif not field.children and layout.is_numpy and number_type(layout.dtype, path) == field.kind:
        yield _numbers(field, layout.data, path)
    else:
        raise SheafError(f"'{path}' is {layout.form.type}, and the dataset has {field.type or 'a ' + field.kind}")


def _nothing(field: Field, path: str) -> Iterator[Buffer]:
    if field.kind in ("list", "optional", STRING):
        yield _buffer(path, np.zeros(1, np.int64), holds_offsets=True)
    if field.kind == "variant":
        yield _buffer(path, np.zeros(0, np.int8))
    if not field.children and field.kind != "record":
        yield Buffer(path, "char" if field.kind == STRING else field.kind, np.zeros(0))
    for child in field.children:
        yield from _nothing(child, field.path_of(child, path))


def _fits(field: Field, values: Any) -> bool:
    try:
        list(_buffers(field, values, field.name))
    except SheafError:
        return False
    return True


def fields_like(arrays: Any, known: Mapping[str, Field], exact: bool) -> tuple[Field, ...]:
    """As `fields_of`, but an array that fits the known field of its name takes that."""
    return tuple(
        known[name] if name in known and _fits(known[name], values) else fields_of({name: values}, exact)[0]
        for name, values in columns_of(arrays).items()
    )


def _length(values: Any, path: str) -> int:
    return len(layout_of(values, path) if isinstance(values, Mapping) else values)


def buffers_of(arrays: Any, fields: tuple[Field, ...]) -> tuple[int, list[Buffer]]:
    """The number of entries, and their buffers."""
    columns = columns_of(arrays)
    _require_same(fields, columns, "the arrays")
    buffers = [buffer for field in fields for buffer in _buffers(field, columns[field.name], field.name)]
    (first, entries), *others = ((name, _length(values, name)) for name, values in columns.items())
    for name, length in others:
        if length != entries:
            raise SheafError(f"'{name}' has {length} entries, and '{first}' has {entries}")
    return entries, buffers
