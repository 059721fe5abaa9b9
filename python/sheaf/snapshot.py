"""Writes the columns of a PyROOT data frame, as snapshot.hpp does in C++."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

from sheaf.dask_writing import commit_with
from sheaf.distributed_frame import run_tasks
from sheaf.library import Handle, Location, SheafError, ask, call, encode, texts
from sheaf.shared import SharedFile
from sheaf.writing import File


def _require_nominal(frame: Any, names: list[str]) -> None:
    import ROOT

    probe = frame.Filter(ask("sheaf_frame_filter", *texts(names))).Count()
    call("sheaf_frame_require_nominal", *texts(ROOT.RDF.Experimental.VariationsFor(probe).GetKeys()))


def _write(frame: Any, file: File, dataset: str, names: list[str], nominal_only: bool) -> int:
    if not nominal_only and frame.GetVariations().AsString():
        _require_nominal(frame, names)
    typed = texts(text for name in names for text in (name, frame.GetColumnType(name)))
    writer = Handle()
    lines = ask("sheaf_frame_writer", file.handle, encode(dataset), *typed, frame.GetNSlots(), writer.out).split("\n")
    for column, alias, name, expression in zip(*[iter(lines)] * 4, strict=False):
        frame = (frame.Alias(alias, column) if column else frame).Define(name, expression)
    return int(frame.Filter(f"{name} != 0").Count().GetValue())


def snapshot(
    frame: Any,
    file: File | Location,
    dataset: str,
    columns: Iterable[str] | None = None,
    nominal_only: bool = False,
    *,
    objects: Mapping[str, Any] | None = None,
    resume: bool = False,
    **options: Any,
) -> int:
    """Runs the frame's event loop, with any other booked actions, and returns the number of entries that it wrote.

    With a `File` it is collective: each rank writes the entries of its own frame, from all of its threads. With a path
    it makes the file, with these `options`, and commits it. A distributed frame needs a path, and can `resume`.

    The default is every column. A frame whose columns or filters are varied is refused, unless `nominal_only` asks for
    its nominal values. `objects` has, by name, booked results of the frame or whatever else `add_object` takes.
    """
    is_local = hasattr(frame, "GetNSlots")
    if resume and is_local:
        raise SheafError("only the snapshot of a distributed frame can resume")
    if isinstance(file, File | SharedFile) and (options or not is_local or not isinstance(file, File)):
        raise SheafError("give the snapshot a path: an open file takes no more options, and no distributed frame")
    if columns is None:
        columns = ask("sheaf_frame_columns", *texts(frame.GetColumnNames())).splitlines()
    names = [columns] if isinstance(columns, str) else [str(name) for name in columns]
    write = functools.partial(_write, dataset=dataset, names=names, nominal_only=nominal_only)
    objects = objects or {}

    if isinstance(file, File):
        entries = write(frame, file)
        for name, value in objects.items():
            file.add_object(name, value)
        return entries
    if is_local:
        with File(file, **options) as made:
            return snapshot(frame, made, dataset, names, nominal_only, objects=objects)
    types = [str(frame.GetColumnType(name)) for name in names]
    begin = functools.partial(SharedFile, file, resume=resume, **options)
    shared, count = run_tasks(frame, write, lambda identity: begin(identity=identity), dataset, names, types)
    return commit_with(shared, count, objects, {}).entries
