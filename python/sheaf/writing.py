"""One file from the arrays of many ranks and threads. Options are those of `sheaf write`, as in page_size="64k"."""

import ctypes
import os
import threading
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

from sheaf.columns import Field, buffers_of, fields_of
from sheaf.library import Handle, Location, SheafError, ask, call, encode
from sheaf.library import settings as pairs
from sheaf.objects import add_object
from sheaf.signatures import ArrayEntry, FieldEntry


@dataclass(frozen=True)
class Summary:
    """What was written, over all ranks and datasets."""

    entries: int
    clusters: int
    payload_bytes: int
    uncompressed_bytes: int
    padding_bytes: int
    file_bytes: int


class Dataset:
    """An RNTuple in a `File`, from its `add_dataset`."""

    def __init__(self, handle: Handle, fields: tuple[Field, ...]) -> None:
        self._handle = handle
        self._fields = fields
        self._threads = threading.local()

    def _writer(self) -> Handle:
        if not hasattr(self._threads, "writer"):
            writer = Handle()
            call("sheaf_create_writer", self._handle, writer.out)
            self._threads.writer = writer
        found: Handle = self._threads.writer
        return found

    def extend(self, arrays: Any, order: int | None = None) -> None:
        """Appends entries. Never collective, and threads that call it compress and write in parallel.

        Arrays that do not fit the dataset raise SheafError and add nothing. So does every call once the
        storage has failed. With `order`, the entries start a cluster of their own, and the file lists them and
        this thread's later ones by that number.
        """
        entries, buffers = buffers_of(arrays, self._fields)
        listed = [
            ArrayEntry(encode(b.field), b.type.encode(), b.data.ctypes.data, b.data.size, b.holds_offsets)
            for b in buffers
        ]
        writer = self._writer()
        if order is not None:
            if not 0 <= order < 1 << 64:
                raise ValueError(f"order is {order}, and must be from 0 to 2**64 - 1")
            call("sheaf_set_order_key", writer, order, 0)
        call("sheaf_fill_batch", writer, entries, (ArrayEntry * len(listed))(*listed), len(listed))


class File:
    """Collective over `comm`, a communicator of mpi4py; without one, MPI is never called.

    `settings` names a settings file, such as a sweep's recommendation. Leaving a `with` block commits, or after an
    exception aborts, which fails the other ranks' commit.
    """

    def __init__(self, path: Location, comm: Any = None, settings: Location | None = None, **options: object) -> None:
        self.handle = Handle()
        self.summary: Summary | None = None
        self._is_open = False
        self._process = os.getpid()
        if options.get("compression", "") is None:  # As uproot reads it.
            options["compression"] = "none"
        fortran = None if comm is None else ctypes.byref(ctypes.c_int(comm.py2f()))
        call(
            "sheaf_create",
            encode(path),
            fortran,
            None if settings is None else encode(settings),
            *pairs(options),
            self.handle.out,
        )
        self._is_open = True

    def add_dataset(self, name: str, like: Any) -> Dataset:
        """Collective. `like` is a dict of arrays or an array of records, of which only names and types count."""
        fields = fields_of(like)
        listed = [FieldEntry(encode(n), kind.encode(), count) for f in fields for n, kind, count in f.entries()]
        dataset = Handle()
        array = (FieldEntry * len(listed))(*listed)
        call("sheaf_add_dataset", self.handle, encode(name), array, len(listed), dataset.out)
        return Dataset(dataset, fields)

    def add_object(self, name: str, root_object: Any, once: bool = False) -> None:
        """Stores a copy of a ROOT object, a histogram, a number, a string, or a dict of these. Never collective.

        A dict of numbers becomes a histogram with a labelled bin for each, and any other dict a folder.
        Objects of one name, from any rank, are added up as hadd would. With `once`, or if they cannot be, equal ones
        are stored once, and differing ones as NAME_1, NAME_2, ...
        """
        add_object(self.handle, name, root_object, once)

    def commit(self) -> Summary:
        """Collective. Publishes the file, or raises on every rank if anything failed on any."""
        counts = (ctypes.c_uint64 * 6)()
        self._is_open = False
        call("sheaf_commit", self.handle, counts)
        self.summary = Summary(*counts)
        return self.summary

    def abort(self, cause: str) -> str | None:
        """Collective. Publishes nothing, and returns the path of the unfinished file if it holds entries."""
        self._is_open = False
        return ask("sheaf_abort", self.handle, cause.replace("\0", " ").encode(errors="replace")) or None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if not self._is_open or os.getpid() != self._process:
            return
        if error is None:
            self.commit()
            return
        unfinished = self.abort(f"{type(error).__name__}: {error}")
        advice = (
            f"'sheaf recover' saves the complete clusters in '{unfinished}'" if unfinished else "it held no entries"
        )
        if isinstance(error, SystemExit) and not error.code:
            raise SheafError(f"sys.exit() left the with block before the file was committed; {advice}")
        if unfinished:
            error.add_note(advice)
