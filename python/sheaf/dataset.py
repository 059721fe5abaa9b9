"""Fills one RNTuple with batches of arrays, from any number of threads."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sheaf.columns import Buffer, buffers_of, fields_like
from sheaf.fields import Field, fields_of, with_precision
from sheaf.library import Handle, SheafError, call, encode
from sheaf.precision import Precision
from sheaf.signatures import ArrayEntry, FieldEntry

Fields = tuple[Field, ...]


def _entry(of: Field) -> FieldEntry:
    names = encode(of.name), of.kind.encode(), (of.type or "").encode()
    precision = (b"", 0, 0, 0) if of.precision is None else of.precision.entry()
    return FieldEntry(*names, len(of.children), of.size, encode(of.description), *precision)


def field_list(fields: Fields) -> tuple[object, int]:
    """An array of fields and its length, as two arguments."""
    listed = [_entry(inner) for top in fields for _, inner in top.walk()]
    return (FieldEntry * len(listed))(*listed), len(listed)


def _array_list(buffers: list[Buffer]) -> tuple[object, int]:
    listed = [
        ArrayEntry(encode(b.field), b.type.encode(), b.data.ctypes.data, b.data.size, b.holds_offsets) for b in buffers
    ]
    return (ArrayEntry * len(listed))(*listed), len(listed)


def _one_entry(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.array([value]) if isinstance(value, np.number) else [value] for name, value in values.items()}


@dataclass
class _Writer:
    """What one thread fills."""

    fields: Fields
    handle: Handle = field(default_factory=Handle)
    order: int | None = None
    sets: dict[str, tuple[Fields, Handle]] = field(default_factory=dict)


class Dataset:
    """An RNTuple in a `File`, from its `add_dataset`."""

    def __init__(
        self, handle: Handle, fields: Fields, takes_late_fields: bool, precision: Mapping[str, Precision], exact: bool
    ) -> None:
        self._first = fields
        self._variants = {fields: handle}
        self._known = {known.name: known for known in fields}
        self._takes_late_fields = takes_late_fields
        self._precision, self._exact = dict(precision), exact
        self._threads = threading.local()

    def _take_apart(self, arrays: Any, fields: Fields) -> tuple[Fields, int, list[Buffer]]:
        try:
            return fields, *buffers_of(arrays, fields)
        except SheafError:
            if not self._takes_late_fields:
                raise
        fields = with_precision(fields_like(arrays, self._known, self._exact), self._precision)[0]
        entries, buffers = buffers_of(arrays, fields)
        if fields not in self._variants:
            variant = Handle()
            call("sheaf_with_fields", self._variants[self._first], *field_list(fields), variant.out)
            self._variants[fields] = variant
            self._known.update({known.name: known for known in fields})
        return fields, entries, buffers

    def _start_writer(self, fields: Fields, last: _Writer | None) -> _Writer:
        writer = _Writer(fields)
        call("sheaf_create_writer", self._variants[fields], writer.handle.out)
        if last is not None:
            call("sheaf_close_writer", last.handle)  # So that its entries come first.
            writer.order = last.order
        if writer.order is not None:
            call("sheaf_set_order_key", writer.handle, writer.order, 0)
        self._threads.writer = writer
        return writer

    @staticmethod
    def _attributes(writer: _Writer, name: str, values: Mapping[str, Any]) -> tuple[Handle, list[Buffer]]:
        if not isinstance(values, Mapping):
            raise SheafError(f"the attributes of the set {name!r} need names: give a dict")
        arrays = _one_entry(values)
        if name not in writer.sets:
            fields, handle = fields_of(arrays), Handle()
            call("sheaf_create_attribute_writer", writer.handle, encode(name), *field_list(fields), handle.out)
            writer.sets[name] = fields, handle
        fields, handle = writer.sets[name]
        return handle, buffers_of(arrays, fields)[1]

    def extend(
        self, arrays: Any, order: int | None = None, attributes: Mapping[str, Mapping[str, Any]] | None = None
    ) -> None:
        """Appends entries. Never collective, and threads that call it compress and write in parallel.

        Arrays that do not fit the dataset raise SheafError and add nothing. So does every call once the
        storage has failed. With `order`, the entries start a cluster of their own, and the file lists them and
        this thread's later ones by that number. `attributes` has, for each attribute set, values for these entries.
        """
        if order is not None and not 0 <= order < 1 << 64:
            raise ValueError(f"order is {order}, and must be from 0 to 2**64 - 1")
        writer: _Writer | None = getattr(self._threads, "writer", None)
        fields, entries, buffers = self._take_apart(arrays, self._first if writer is None else writer.fields)
        if writer is None or writer.fields != fields:
            writer = self._start_writer(fields, writer)
        rows = [self._attributes(writer, name, values) for name, values in (attributes or {}).items()]
        if order is not None:
            call("sheaf_set_order_key", writer.handle, order, 0)
            writer.order = order
        call("sheaf_fill_batch", writer.handle, entries, *_array_list(buffers))
        for handle, row in rows:
            call("sheaf_fill_attributes", handle, writer.handle, entries, *_array_list(row))
