"""The layouts that are asked for and read back. A further one is a function, and its row in LAYOUTS."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.records.store import Json

from ..config.errors import CannotRunError, SweepError
from ..config.site import STRIPED
from .caller import Caller
from .promises import BrokenPromiseError

_MIB = 1 << 20
_MOST_STRIPES = 2000


@dataclass(frozen=True)
class Request:
    described: str  # Also in a report that names nothing of the site's.
    options: list[str]  # Of `sheaf write`.
    expected: Json  # A part of the `layout` in its record.


def _stripes(probed: Json) -> Request:
    """Never the folder's own layout, which a file system that ignores the request would give too."""
    count = min(2, probed.get("targets") or 2)
    mebibytes = 2 if probed["layout"]["stripe_size"] == _MIB else 1
    options = ["--stripe-count", str(count), "--stripe-size", f"{mebibytes}MiB"]
    expected = {"stripe_count": count, "stripe_size": mebibytes * _MIB}
    return Request(f"stripe count {count} and size {mebibytes} MiB", options, expected)


def _overstriping(probed: Json) -> Request:
    count = (probed.get("targets") or 1) + 1
    if count > _MOST_STRIPES:
        raise CannotRunError("Lustre has more targets than a file can have stripes")
    return Request(
        f"{count} stripes, overstriped", ["--stripe-count", str(count), "--overstripe"], {"stripe_count": count}
    )


def _progressive(probed: Json) -> Request:
    count = min(2, probed.get("targets") or 2)
    ranges = [{"end": _MIB, "stripe_count": 1}, {"end": None, "stripe_count": count}]
    text = f"1MiB:1,eof:{count}"
    return Request(f"the components {text}", ["--components", text, "--stripe-size", "1MiB"], {"components": ranges})


def _pool(probed: Json) -> Request:
    usable = [name for name, targets in probed.get("pools", {}).items() if targets]
    if not usable:
        raise CannotRunError("Lustre has no pool")
    # Again not the folder's own, if there is a choice.
    name = min(usable, key=lambda name: name == probed["layout"]["pool"])
    return Request("one of its pools", [f"--pool={name}", "--stripe-count", "1"], {"pool": name})


@dataclass(frozen=True)
class Layout:
    file_systems: tuple[str, ...]  # That have it.
    # From the record of `sheaf probe`. Raises CannotRunError if this file system is too small for it.
    request: Callable[[Json], Request]


LAYOUTS = {
    "stripes": Layout(STRIPED, _stripes),
    "overstriping": Layout(("lustre",), _overstriping),
    "progressive": Layout(("lustre",), _progressive),
    "pool": Layout(("lustre",), _pool),
}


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
