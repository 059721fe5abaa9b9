"""Inputs as plain bytes, for uproot and other readers. Nothing here needs PyROOT."""

import contextlib
import ctypes
import io
import itertools
import operator
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sheaf.library import Handle, Location, SheafError, ask, call, encode, settings
from sheaf.reading import ask_words


class InputError(SheafError, OSError):
    """An input cannot be read. uproot and coffea know a bad file by OSError."""


class MissingInputError(InputError, FileNotFoundError):
    """The origin says that there is no such input."""


@contextlib.contextmanager
def as_os_error() -> Iterator[None]:
    try:
        yield
    except SheafError as error:
        is_missing = re.search(r"': .*(no such file|answers 404|there is no dataset)", str(error), re.IGNORECASE)
        raise (MissingInputError if is_missing else InputError)(str(error)) from None


def encode_options(options: Mapping[str, object]) -> str:
    """Checks read options, and gives them in a form that means the same in any process and folder."""
    return ask("sheaf_encode_read_options", *settings(options))


def _absolute(url: str) -> str:
    found = re.fullmatch(r"(dir://|file://|(?![A-Za-z0-9]+://))(.+)", url, re.DOTALL)
    return found[1] + str(Path(found[2]).absolute()) if found else url


class InputBytes(io.RawIOBase):
    """One version of an input. A pickled copy reads the same version, in any process."""

    mode = "rb"

    def __init__(self, url: Location, options: str, version: str = "", position: int = 0) -> None:
        """`options` are from `encode_options`."""
        self._url, self._options, self._position = _absolute(os.fsdecode(url)), options, position
        handle, size = Handle(), ctypes.c_uint64()
        arguments = (encode(self._url), encode(options), encode(version), handle.out, ctypes.byref(size))
        with as_os_error():
            self.name, self._version = ask_words("sheaf_open_bytes", *arguments)
        self._handle: Handle | None = handle
        self.size = size.value

    def __repr__(self) -> str:
        return f"<sheaf bytes of {self.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._url, self._options, self._version, self._position)

    def close(self) -> None:
        """Waits until the cache holds what was read."""
        self._handle = None
        super().close()

    def _open_handle(self) -> Handle:
        if (handle := self._handle) is None:
            raise ValueError("I/O operation on closed file")
        return handle

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._open_handle()
        starts = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}
        if whence not in starts or (position := starts[whence] + operator.index(offset)) < 0:
            raise ValueError(f"cannot seek to {offset} from {whence}")
        self._position = position
        return position

    def _fill(self, to: memoryview, starts: Sequence[int], sizes: Sequence[int]) -> None:
        handle, numbers = self._open_handle(), ctypes.c_uint64 * len(starts)
        if to.nbytes:
            memory = ctypes.byref(ctypes.c_char.from_buffer(to))
            with as_os_error():
                call("sheaf_read_bytes", handle, numbers(*starts), numbers(*sizes), len(starts), memory)

    def readinto(self, buffer: Any) -> int:
        to = memoryview(buffer).cast("B")[: max(0, self.size - self._position)]
        self._fill(to, [self._position], [len(to)])
        self._position += len(to)
        return len(to)

    def read(self, size: int | None = -1) -> bytes:
        end = None if size is None or size < 0 else self._position + int(size)
        (data,) = self.read_ranges([(self._position, end)])
        self._position += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def read_ranges(self, ranges: Sequence[tuple[int | None, int | None]]) -> list[bytes]:
        """One vector read of (start, stop) pairs, taken as slices. It ignores the position, and is thread-safe."""
        slices = [range(self.size)[start:stop] for start, stop in ranges]
        sizes = [len(part) for part in slices]
        memory = memoryview(bytearray(sum(sizes)))
        self._fill(memory, [part.start for part in slices], sizes)
        return [bytes(memory[a:b]) for a, b in itertools.pairwise(itertools.accumulate(sizes, initial=0))]


def open_bytes(url: Location, **options: object) -> InputBytes:
    """A seekable binary file on any path or URL, which `uproot.open` takes. Options are those of `sheaf read`."""
    return InputBytes(url, encode_options(options))
