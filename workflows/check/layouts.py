"""The layouts that are asked for and read back. A further one is a function, and its row in LAYOUTS."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.store import Json

from ..config.site import STRIPED
from ..errors import SweepError
from .caller import Caller
from .promises import BrokenPromiseError

_MIB = 1 << 20


@dataclass(frozen=True)
class Request:
    described: str
    options: list[str]  # Of `sheaf write`.
    expected: Json  # A part of the `layout` in its record.


def _stripes(probed: Json) -> Request:
    """Never the folder's own layout, which a file system that ignores the request would give too."""
    count = min(2, probed.get("targets") or 2)
    mebibytes = 2 if probed["layout"]["stripe_size"] == _MIB else 1
    options = ["--stripe-count", str(count), "--stripe-size", f"{mebibytes}MiB"]
    expected = {"stripe_count": count, "stripe_size": mebibytes * _MIB}
    return Request(f"stripe count {count} and size {mebibytes} MiB", options, expected)


@dataclass(frozen=True)
class Layout:
    file_systems: tuple[str, ...]  # That have it.
    # From the record of `sheaf probe`. Raises CannotRunError if this file system is too small for it.
    request: Callable[[Json], Request]


LAYOUTS = {"stripes": Layout(STRIPED, _stripes)}


def names_for(file_system: str) -> list[str]:
    """Where there are no stripes, one refusal is enough."""
    return [name for name, layout in LAYOUTS.items() if file_system in layout.file_systems] or ["stripes"]


def _holds(found: object, expected: object) -> bool:
    """Whether `found` has all of `expected`, at any depth."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return all(_holds(found.get(key), value) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(found, list):
        return len(found) == len(expected) and all(map(_holds, found, expected))
    return found == expected


def try_layout(caller: Caller, name: str, probed: Json, write: list[str]) -> Request | None:
    """Adds the layout to the words `write`. It must take effect, or be refused where there is none: that gives None."""
    layout, system = LAYOUTS[name], probed["file_system"]
    request = layout.request(probed)
    try:
        found = caller.together(*write, *request.options)["layout"]
    except SweepError as error:
        if system not in layout.file_systems and "cannot set stripes" in str(error):
            return None
        raise
    if system not in layout.file_systems:
        raise BrokenPromiseError(f"sheaf accepted {request.described} on {system}, which has no such layout")
    if not _holds(found, request.expected):
        got = {key: found.get(key) for key in request.expected}
        raise BrokenPromiseError(f"a file made with {request.described} has the layout {got}")
    return request
