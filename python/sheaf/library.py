"""Finds, loads and calls libsheaf."""

import ctypes
import functools
import os
import shutil
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NoReturn

from sheaf.signatures import ARGUMENTS, RESULT

Location = str | os.PathLike[str]

# The checkout, or lib/sheaf of an installation. It holds this package under python/, and the harness.
HOME = Path(__file__).resolve().parents[2]


class SheafError(RuntimeError):
    """The library refused or failed. The message names the cause."""


def library_path() -> Path:
    if named := os.environ.get("SHEAF_LIBRARY"):
        return Path(named)
    folders = [HOME.parent]
    if command := shutil.which("sheaf"):
        folders += [Path(command).resolve().parents[1] / name for name in ("lib", "lib64")]
    for folder in folders:
        if (path := folder / "libsheaf.so").exists():
            return path
    raise SheafError("libsheaf.so is not found: put the command sheaf on PATH, or name the library in SHEAF_LIBRARY")


@functools.cache
def _load() -> ctypes.CDLL:
    if pyroot := sys.modules.get("ROOT"):
        pyroot.gROOT.GetVersion()  # It starts its interpreter lazily, with the settings that the program gave it.
    try:
        library = ctypes.CDLL(str(library_path()))
    except OSError as error:
        raise SheafError(f"{error}; use the Python that sheaf was built beside, or a venv made from it") from None
    library.sheaf_defer_interpreter()
    return library


@functools.cache
def _function(name: str) -> Callable[..., bytes | None]:
    inputs = ((1,),) * len(ARGUMENTS[name])  # Unless each is named an input, ctypes passes on surplus arguments.
    return ctypes.CFUNCTYPE(RESULT, *ARGUMENTS[name])((name, _load()), inputs)


def call(name: str, *arguments: object) -> None:
    """Calls a function that returns null or the text of its error. Other Python threads run meanwhile."""
    if (error := _function(name)(*arguments)) is not None:
        raise SheafError(error.decode(errors="replace"))


def ask(name: str, *arguments: object) -> str:
    """Calls a function whose last argument takes a text."""
    answer = ctypes.c_char_p()
    call(name, *arguments, ctypes.byref(answer))
    return os.fsdecode(answer.value or b"")


def encode(text: Location) -> bytes:
    """A name or a path for the library, which would take a NUL for its end."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise SheafError(f"{os.fspath(text)!r} holds a NUL character, which no name can")
    return encoded


def texts(values: Iterable[object]) -> tuple[object, int]:
    """An array of texts and its length, as two arguments."""
    encoded = [encode(str(value)) for value in values]
    return (ctypes.c_char_p * len(encoded))(*encoded), len(encoded)


def settings(options: Mapping[str, object]) -> tuple[object, int]:
    return texts(text for key, value in options.items() if value is not None for text in (key, value))


class Handle:
    """An object of the library's, which ends with this one. Pass `out` to the call that makes it."""

    def __init__(self) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self.out = ctypes.byref(self._as_parameter_)
        weakref.finalize(self, call, "sheaf_release", self._as_parameter_)

    def __reduce__(self) -> NoReturn:
        raise SheafError(
            "a sheaf.File and its datasets cannot be sent to another process; return the arrays to this one, or write "
            "from threads or MPI ranks"
        )
