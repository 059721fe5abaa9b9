"""The RNTuple fields that stand for NumPy and Awkward arrays. Awkward is imported only for its own arrays."""

import dataclasses
import fnmatch
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sheaf.layouts import is_text, layout_of
from sheaf.library import SheafError
from sheaf.precision import Half, Precision
from sheaf.tables import as_array, is_of

_NUMBERS = {"bool": "bool", "float16": "float", "float32": "float", "float64": "double"} | {
    f"{sign}int{bits}": f"std::{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
STRING = "std::string"
_TEMPLATES = {"list": "vector", "array": "array", "optional": "optional", "tuple": "tuple", "variant": "variant"}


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
    description: str = dataclasses.field(default="", compare=False)
    precision: Precision | None = dataclasses.field(default=None, compare=False)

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

    def walk(self, path: str = "") -> Iterator[tuple[str, "Field"]]:
        """This field and all within it, depth first, each under the name that a batch gives its arrays."""
        yield (path := path or self.name), self
        for child in self.children:
            yield from child.walk(self.path_of(child, path))

    def path_of(self, child: "Field", path: str) -> str:
        return f"{path}.{child.name}" if self.kind in ("record", "tuple", "variant") else path


def number_type(dtype: np.dtype[Any], path: str) -> str:
    if dtype.name not in _NUMBERS:
        raise SheafError(f"'{path}' has the type {dtype.name}; convert it to one of {', '.join(_NUMBERS)}")
    return _NUMBERS[dtype.name]


def is_plain(values: Any) -> bool:
    if type(values) not in (np.ndarray, np.memmap):
        return False
    return values.dtype.kind not in "OSUV" and values.ndim > 0 and 0 not in values.shape[1:]


def _by_field_name(named: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """As in a copy or a snapshot, an underscore stands for what ROOT forbids in a name."""
    found: dict[str, tuple[str, Any]] = {}
    for name, values in named:
        if not isinstance(name, str) or not re.fullmatch(r"[^\x01-\x1f]+", name):
            raise SheafError(f"{name!r} cannot name a field: ROOT wants a text without control characters")
        if (stored := re.sub(r"[./\\ ]", "_", name)) in found:
            raise SheafError(f"'{found[stored][0]}' and '{name}' would both be written as '{stored}'")
        found[stored] = name, values
    return {stored: values for stored, (_, values) in found.items()}


def members_of(layout: Any) -> dict[str, Any]:
    return _by_field_name((f"_{name}" if layout.is_tuple else name, layout.content(name)) for name in layout.fields)


def _sequence(name: str, item: Field, size: int, exact: bool) -> Field:
    """ROOT cannot read an array of untyped records, and no one an array of size 0."""
    return Field(name, "array", (item,), size) if size and (item.type or exact) else Field(name, "list", (item,))


def _number(name: str, dtype: np.dtype[Any], path: str) -> Field:
    return Field(name, number_type(dtype, path), precision=Half() if dtype.name == "float16" else None)


def _of_layout(name: str, layout: Any, path: str, exact: bool) -> Field:
    if layout.is_unknown:
        raise NoTypeError(f"'{path}' is empty and has no type; give it one with ak.enforce_type")
    if layout.is_numpy:
        return _number(name, layout.dtype, path)
    if layout.is_option:
        return Field(name, "optional", (field_of("_0", layout.content, path, exact),))
    if layout.is_union:
        parts = tuple(field_of(f"_{i}", part, path, exact=True) for i, part in enumerate(layout.contents))
        return Field(name, "variant", parts)
    if layout.is_record:
        members = tuple(field_of(n, member, f"{path}.{n}", exact) for n, member in members_of(layout).items())
        return Field(name, "tuple" if layout.is_tuple and members else "record", members)
    if layout.parameter("__array__") == "string":
        return Field(name, STRING)
    size = layout.size if layout.is_regular and not is_text(layout) else 0
    return _sequence(name, field_of("_0", layout.content, path, exact), size, exact)


def field_of(name: str, values: Any, path: str, exact: bool = False) -> Field:
    if is_plain(values):
        if values.ndim == 1:
            return _number(name, values.dtype, path)
        return Field(
            name, "array", (field_of("_0", np.empty((0, *values.shape[2:]), values.dtype), path),), values.shape[1]
        )
    layout = layout_of(values, path)
    return replace(_of_layout(name, layout, path, exact), description=str(layout.parameter("__doc__") or ""))


def _for_rdataframe(field: Field, exact: bool, is_inside: bool = False) -> Field:
    """RDataFrame opens no dataset with a std::optional inside an untyped collection, so there it is untyped too."""
    if field.kind == "variant":
        return field
    holds_records = field.kind in ("list", "optional", "array") and field.type is None
    children = tuple(_for_rdataframe(child, exact, is_inside or holds_records) for child in field.children)
    if field.kind == "array":
        return replace(_sequence(field.name, children[0], field.size, exact), description=field.description)
    return replace(field, children=children, is_untyped=is_inside and field.kind == "optional")


def columns_of(arrays: Any) -> Mapping[str, Any]:
    if isinstance(arrays := as_array(arrays), Mapping):
        columns = _by_field_name((name, as_array(values)) for name, values in arrays.items())
    elif isinstance(arrays, np.ndarray) and arrays.dtype.names:
        columns = _by_field_name((name, arrays[name]) for name in arrays.dtype.names)
    else:
        layout = layout_of(arrays, "arrays")
        if layout.is_option:
            if (present := layout.project()).length != layout.length:
                raise SheafError("whole entries are missing, which RNTuple cannot store; use ak.drop_none with axis=0")
            layout = layout_of(present, "arrays")
        if not layout.is_record:
            raise SheafError("the arrays need names: give a dict of arrays, or an array of records")
        columns = members_of(layout)
    if not columns:
        raise SheafError("there are no arrays")
    return columns


def _emptied(values: Any) -> Any:
    """Only types count, so a virtual array is not read, and a dask-awkward array not computed."""
    form = getattr(getattr(values, "layout", None), "form", None)
    return values if form is None else form.length_zero_array()


def description_of(like: Any) -> str:
    """That of an Awkward array or form."""
    described = like.layout if is_of(like, "awkward", "Array") else like
    return str(described.parameter("__doc__") or "") if hasattr(type(described), "parameter") else ""


def fields_of(arrays: Any, exact: bool = False) -> tuple[Field, ...]:
    """`exact` keeps the size of regular lists of records, as uproot does. ROOT cannot read them."""
    columns = columns_of(_emptied(arrays))
    return tuple(
        _for_rdataframe(field_of(name, _emptied(values), name, exact), exact) for name, values in columns.items()
    )


def like_of(arrays: Any) -> dict[str, Any]:
    """Arrays of the same types without entries. Raises as `fields_of` does."""
    fields_of(arrays)
    return {
        name: values[:0].copy() if is_plain(values) else layout_of(_emptied(values), name).form.length_zero_array()
        for name, values in columns_of(_emptied(arrays)).items()
    }


def with_precision(fields: tuple[Field, ...], precision: Mapping[str, Precision]) -> tuple[tuple[Field, ...], set[str]]:
    """Gives each float the precision of the last pattern that matches it or a record around it.

    Also returns the patterns that match no float.
    """
    unused = set(precision)

    def refine(field: Field, path: str, above: frozenset[str]) -> Field:
        matching = above | {pattern for pattern in precision if pattern == path or fnmatch.fnmatchcase(path, pattern)}
        if matching and field.kind in ("float", "double"):
            unused.difference_update(matching)
            return replace(field, precision=precision[[pattern for pattern in precision if pattern in matching][-1]])
        return replace(
            field, children=tuple(refine(child, field.path_of(child, path), matching) for child in field.children)
        )

    for pattern, kind in precision.items():
        if not isinstance(kind, Precision):
            raise SheafError(
                f"the precision of '{pattern}' is {kind!r}; give sheaf.Half(), Truncated(…) or Quantized(…)"
            )
    return tuple(refine(field, field.name, frozenset()) for field in fields) if precision else fields, unused
