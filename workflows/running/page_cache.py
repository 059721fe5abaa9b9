"""Reads files into this node's page cache, or evicts them and confirms it, without root rights.

It imports nothing of the package, so that the launcher can run it as a script on every node.
"""

import ctypes
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_WINDOW = 1 << 30
_CHUNK = 16 << 20
_Mincore = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p, use_errno=True)
_mincore = _Mincore(("mincore", ctypes.CDLL(None)))


def _files(paths: Iterable[str]) -> Iterator[Path]:
    """A folder stands for all files under it."""
    for path in map(Path, paths):
        yield from (file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def _resident_pages(descriptor: int, size: int) -> int:
    resident = 0
    for offset in range(0, size, _WINDOW):
        length = min(_WINDOW, size - offset)
        flags = ctypes.create_string_buffer(-(-length // mmap.PAGESIZE))
        with mmap.mmap(descriptor, length, access=mmap.ACCESS_COPY, offset=offset) as mapping:
            address = ctypes.addressof(ctypes.c_char.from_buffer(mapping))
            if _mincore(address, length, flags):
                raise OSError(ctypes.get_errno(), "mincore failed")
        resident += len(flags.raw) - flags.raw.count(0)
    return resident


def evict(paths: Iterable[str]) -> bool:
    """True only if the kernel confirms that no page of any file is cached.

    It reports every page as cached for a file that the user neither owns nor may write, so those count as warm.
    """
    confirmed = True
    for path in _files(paths):
        try:
            with path.open("rb") as file:
                os.fsync(file.fileno())  # Dirty pages cannot be dropped.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                confirmed &= _resident_pages(file.fileno(), os.fstat(file.fileno()).st_size) == 0
        except OSError:
            confirmed = False
    return confirmed


def load(paths: Iterable[str]) -> None:
    for path in _files(paths):
        with path.open("rb") as file:
            while file.read(_CHUNK):
                pass


if __name__ == "__main__":
    if sys.argv[1] == "load":
        load(sys.argv[2:])
    elif not evict(sys.argv[2:]):
        sys.exit(1)
