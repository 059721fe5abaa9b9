"""Writes the columns of a PyROOT data frame, as snapshot.hpp does in C++."""

from collections.abc import Iterable
from typing import Any

from sheaf.library import Handle, SheafError, ask, call, encode, texts
from sheaf.writing import File


def _require_nominal(frame: Any, names: list[str]) -> None:
    import ROOT

    probe = frame.Filter(ask("sheaf_frame_filter", *texts(names))).Count()
    call("sheaf_frame_require_nominal", *texts(ROOT.RDF.Experimental.VariationsFor(probe).GetKeys()))


def snapshot(
    frame: Any, file: File, dataset: str, columns: Iterable[str] | None = None, nominal_only: bool = False
) -> int:
    """Collective. Runs the frame's event loop, with any other booked actions, and returns this rank's entries.

    Each rank writes the entries of its own frame, from all of its threads. The default is every column. A frame
    whose columns or filters are varied is refused, unless `nominal_only` asks for its nominal values.
    """
    if not hasattr(frame, "GetNSlots"):
        raise SheafError("a distributed data frame cannot be written; give each MPI rank a frame of its own")
    if columns is None:
        columns = ask("sheaf_frame_columns", *texts(frame.GetColumnNames())).splitlines()
    names = [columns] if isinstance(columns, str) else list(columns)
    if not nominal_only and frame.GetVariations().AsString():
        _require_nominal(frame, names)
    typed = texts(text for name in names for text in (name, frame.GetColumnType(name)))
    writer = Handle()
    lines = ask("sheaf_frame_writer", file.handle, encode(dataset), *typed, frame.GetNSlots(), writer.out).split("\n")
    for column, alias, name, expression in zip(*[iter(lines)] * 4, strict=False):
        frame = (frame.Alias(alias, column) if column else frame).Define(name, expression)
    return int(frame.Filter(f"{name} != 0").Count().GetValue())
