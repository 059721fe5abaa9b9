"""One file from the arrays of many ranks and threads. Options are those of `sheaf write`, as in page_size="64k"."""

import ctypes
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Self

from sheaf.dataset import Dataset, field_list
from sheaf.fields import Field, description_of, fields_of, with_precision
from sheaf.library import Handle, Location, SheafError, ask, call, encode
from sheaf.library import settings as pairs
from sheaf.objects import add_object
from sheaf.precision import Precision
from sheaf.tables import with_arrays_for_types


@dataclass(frozen=True)
class Summary:
    """What was written, over all ranks and datasets."""

    entries: int
    clusters: int
    payload_bytes: int
    uncompressed_bytes: int
    padding_bytes: int
    file_bytes: int
    # For each dataset, the fields that some writers lacked, with how many entries read as zero, false or empty.
    filled: dict[str, dict[str, int]] = field(default_factory=dict, hash=False)


def read_summary(text: str) -> Summary:
    counts, *lines = text.split("\n")[:-1]
    filled: dict[str, dict[str, int]] = {}
    for dataset, name, entries in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        filled.setdefault(dataset, {})[name] = int(entries)
    total, clusters, payload, uncompressed, padding, size = map(int, counts.split())
    return Summary(total, clusters, payload, uncompressed, padding, size, filled)


def write_settings(settings: Location | None, options: Mapping[str, object]) -> tuple[object, ...]:
    """A settings file and options, as three arguments."""
    if options.get("compression", "") is None:  # As uproot reads it.
        options = {**options, "compression": "none"}
    return None if settings is None else encode(settings), *pairs(options)


def _warn_of_unions_with_records(fields: tuple[Field, ...]) -> None:
    for path, inner in (found for top in fields for found in top.walk()):
        if inner.kind == "variant" and inner.type is None:
            warnings.warn(
                f"'{path}' is a union with records, which uproot reads and ROOT cannot; for ROOT, make it one record "
                "with ak.merge_union_of_records, or split it",
                RuntimeWarning,
                stacklevel=3,
            )


class File:
    """Collective over `comm`, a communicator of mpi4py; without one, MPI is never called.

    `settings` names a settings file, such as a sweep's recommendation. Leaving a `with` block commits, or after an
    exception aborts, which fails the other ranks' commit.
    """

    _NOTHING_LEFT = "it held no entries"

    def __init__(self, path: Location, comm: Any = None, settings: Location | None = None, **options: object) -> None:
        fortran = None if comm is None else ctypes.byref(ctypes.c_int(comm.py2f()))
        self._open("sheaf_create", encode(path), fortran, *write_settings(settings, options))

    def _open(self, function: str, *arguments: object) -> None:
        self.handle = Handle()
        self.summary: Summary | None = None
        self._process = os.getpid()
        call(function, *arguments, self.handle.out)
        self._is_open = True

    def add_dataset(
        self,
        name: str,
        like: Any,
        *,
        precision: Mapping[str, Precision] | None = None,
        exact: bool = False,
        description: str = "",
    ) -> Dataset:
        """Collective. `like` is what `extend` takes, of which only names and types count; or has types for arrays.

        `precision` stores the floats that match a pattern in fewer bits. `exact` is for files that only uproot will
        read: regular lists of records keep their size, and unions with records get no warning.
        """
        fields, unused = with_precision(fields_of(with_arrays_for_types(like), exact), precision or {})
        if not exact:
            _warn_of_unions_with_records(fields)
        description = description or description_of(like)
        dataset, takes_late_fields = Handle(), ctypes.c_bool()
        call("sheaf_takes_late_fields", self.handle, ctypes.byref(takes_late_fields))
        if unused and not takes_late_fields:
            raise SheafError(f"`precision` has '{min(unused)}', which matches no float of '{name}'")
        call("sheaf_add_dataset", self.handle, encode(name), encode(description), *field_list(fields), dataset.out)
        return Dataset(dataset, fields, takes_late_fields.value, precision or {}, exact)

    def add_object(self, name: str, root_object: Any, once: bool = False) -> None:
        """Stores a copy of a ROOT object, a histogram, a number, a string, or a dict of these. Never collective.

        A dict of numbers becomes a histogram with a labelled bin for each, and any other dict a folder.
        Objects of one name, from any rank, are added up as hadd would. With `once`, or if they cannot be, equal ones
        are stored once, and differing ones as NAME_1, NAME_2, ...
        """
        add_object(self.handle, name, root_object, once)

    def flush(self) -> None:
        """Writes and syncs all that this rank has been given, so that it can be recovered. Never collective."""
        call("sheaf_flush", self.handle)

    @property
    def bytes_written(self) -> int:
        """By this rank so far, without the clusters that are still open."""
        count = ctypes.c_uint64()
        call("sheaf_bytes_written", self.handle, ctypes.byref(count))
        return count.value

    def commit(self) -> Summary:
        """Collective. Publishes the file, or raises on every rank if anything failed on any."""
        self._is_open = False
        self.summary = read_summary(ask("sheaf_commit", self.handle))
        return self.summary

    def abort(self, cause: str) -> str | None:
        """Collective. Publishes nothing, and returns the path of the unfinished file if it holds entries."""
        self._is_open = False
        return ask("sheaf_abort", self.handle, cause.replace("\0", " ").encode(errors="replace")) or None

    def leave_open(self) -> None:
        """For sheaf's own use. The `with` block does not end the file, as the library will."""
        self._is_open = False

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
        advice = f"'sheaf recover' saves the complete clusters in '{unfinished}'" if unfinished else self._NOTHING_LEFT
        if isinstance(error, SystemExit) and not error.code:
            raise SheafError(f"sys.exit() left the with block before the file was committed; {advice}")
        if unfinished:
            error.add_note(advice)
