"""Finds and loads libsheaf."""

import ctypes
import functools
import os
import shutil
from pathlib import Path


class SheafError(RuntimeError):
    """The library refused or failed. The message names the cause."""


def _find() -> Path:
    if named := os.environ.get("SHEAF_LIBRARY"):
        return Path(named)
    if command := shutil.which("sheaf"):
        prefix = Path(command).resolve().parents[1]
        for folder in ("lib", "lib64"):
            if (path := prefix / folder / "libsheaf.so").exists():
                return path
    raise SheafError("libsheaf.so is not found: put the command sheaf on PATH, or name the library in SHEAF_LIBRARY")


@functools.cache
def _load() -> ctypes.CDLL:
    import ROOT

    ROOT.gROOT.GetVersion()  # PyROOT starts its interpreter lazily, and must be the one to start it.
    return ctypes.CDLL(str(_find()))


def call(name: str, *arguments: object) -> None:
    """Calls a function that returns null or the text of its error."""
    function = _load()[name]
    function.restype = ctypes.c_char_p
    if (error := function(*arguments)) is not None:
        raise SheafError(error.decode(errors="replace"))
