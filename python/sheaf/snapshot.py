"""Writes the columns of a PyROOT data frame, as snapshot.hpp does in C++."""

from collections.abc import Iterable
from typing import Any

from sheaf.library import Handle, SheafError, ask, texts
from sheaf.writing import File


def snapshot(frame: Any, file: File, dataset: str, columns: Iterable[str] | None = None) -> int:
    """Collective. Runs the frame's event loop, with any other booked actions, and returns this rank's entries.

    Each rank writes the entries of its own frame, from all of its threads. The default is every column.
    """
    if not hasattr(frame, "GetNSlots"):
        raise SheafError("a distributed data frame cannot be written; give each MPI rank a frame of its own")
    if columns is None:
        columns = ask("sheaf_frame_columns", *texts(frame.GetColumnNames())).splitlines()
    names = [columns] if isinstance(columns, str) else columns
    typed = texts(text for name in names for text in (name, frame.GetColumnType(name)))
    writer = Handle()
    lines = ask("sheaf_frame_writer", file.handle, dataset.encode(), *typed, frame.GetNSlots(), writer.out).split("\n")
    for column, alias, name, expression in zip(*[iter(lines)] * 4, strict=False):
        frame = (frame.Alias(alias, column) if column else frame).Define(name, expression)
    return int(frame.Filter(f"{name} != 0").Count().GetValue())
