"""Writes the columns of a PyROOT data frame, as snapshot.hpp does in C++."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

from sheaf.dask_writing import commit_with
from sheaf.distributed_frame import run_tasks
from sheaf.library import Location, SheafError, call, encode, texts
from sheaf.shared import SharedFile
from sheaf.writing import File

# As Variations in frame_writer.hpp, by `nominal_only` and `variations`.
_VARIATIONS = {(False, False): 0, (True, False): 1, (False, True): 2}


def _book(frame: Any, file: File, dataset: str, columns: list[str], variations: int, commits: bool = False) -> Any:
    import ROOT

    node, result = ROOT.RDF.AsRNode(frame), ROOT.RDF.RResultPtr["ULong64_t"]()
    addresses = ROOT.addressof(node), ROOT.addressof(result)
    call("sheaf_book_snapshot", file.handle, encode(dataset), *texts(columns), variations, commits, *addresses)
    return result


def _write(frame: Any, file: File, **request: Any) -> int:
    return int(_book(frame, file, **request).GetValue())


def _value_once_committed(result: Any) -> int:
    """ROOT lets no error out of the end of a loop, so the commit's shows only when the result is used again."""
    type(result).GetValue(result)
    return int(type(result).GetValue(result))


def snapshot(
    frame: Any,
    file: File | Location,
    dataset: str,
    columns: Iterable[str] | None = None,
    nominal_only: bool = False,
    *,
    variations: bool = False,
    lazy: bool = False,
    objects: Mapping[str, Any] | None = None,
    resume: bool = False,
    **options: Any,
) -> Any:
    """Runs the frame's event loop, with any other booked actions, and returns the number of entries that it wrote.

    With a `File` it is collective: each rank writes the entries of its own frame, from all of its threads. With a path
    it makes the file, with these `options`, and commits it. A distributed frame needs a path, and can `resume`.

    `columns` has names, wildcards or regular expressions; the default is all. A frame whose columns or filters are
    varied is refused, unless `variations` asks for all of them, or `nominal_only` for none. `objects` has, by name,
    booked results of the frame or whatever else `add_object` takes.

    With `lazy`, it only books the action, and returns ROOT's result for that number. A path is committed when the loop
    has run.
    """
    is_local = hasattr(frame, "GetNSlots")
    if resume and is_local:
        raise SheafError("only the snapshot of a distributed frame can resume")
    if isinstance(file, File | SharedFile) and (options or not is_local or not isinstance(file, File)):
        raise SheafError("give the snapshot a path: an open file takes no more options, and no distributed frame")
    if nominal_only and variations:
        raise SheafError("nominal_only and variations exclude each other")
    if lazy and not is_local:
        raise SheafError("a distributed snapshot cannot be lazy; book the other actions first, and it runs them too")
    if lazy and objects:
        raise SheafError("a lazy snapshot takes no objects; book it on a File, and add them to that after the loop")
    names = [] if columns is None or isinstance(columns, str) else [str(name) for name in columns]
    if columns is not None and not isinstance(columns, str) and not names:
        raise SheafError("the list of columns is empty; leave it out to write all")
    request: dict[str, Any] = {
        "dataset": dataset,
        "columns": [columns] if isinstance(columns, str) and columns else names,
        "variations": _VARIATIONS[bool(nominal_only), bool(variations)],
    }

    def write_into(opened: File) -> int:
        entries = _write(frame, opened, **request)
        for name, value in (objects or {}).items():
            opened.add_object(name, value)
        return entries

    if isinstance(file, File):
        return _book(frame, file, **request) if lazy else write_into(file)
    if is_local:
        with File(file, **options) as made:
            if not lazy:
                return write_into(made)
            result = _book(frame, made, **request, commits=True)
            made.leave_open()
            result.GetValue = functools.partial(_value_once_committed, result)
            return result
    begin = functools.partial(SharedFile, file, resume=resume, **options)
    write = functools.partial(_write, **request)
    shared, count = run_tasks(frame, write, lambda identity: begin(identity=identity), request)
    return commit_with(shared, count, objects or {}, {}).entries
