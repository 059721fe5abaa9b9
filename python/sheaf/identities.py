"""Digests that tell one piece of distributed work from any other, so that a resume does not mix the two.

What is not understood goes in as it is. At worst it differs from run to run, and the resume is refused.
"""

import graphlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def _stamp(name: str) -> tuple[object, ...]:
    """Of a local file. A name from `data_frame` holds its input's version itself."""
    try:
        status = Path(name).stat()
    except (OSError, ValueError):
        return (name,)
    return str(Path(name).resolve()), status.st_size, status.st_mtime_ns


def of_frame(node: Any, *more: object) -> str:
    """Of all that decides the entries of a node of a distributed RDataFrame."""
    head, steps = node.get_head(), []
    while node.operation is not None:
        steps.append((node.operation.name, node.operation.args, node.operation.kwargs))
        node = node.parent
    files = list(getattr(head, "inputfiles", ()))
    if friends := getattr(head, "friendinfo", None):
        files += [name for names in friends.fFriendFileNames for name in names]
    source = [getattr(head, name, None) for name in ("nentries", "subtreenames", "subnames")]
    code = [*head.backend.strings_to_declare.values(), *sorted(map(_stamp, head.backend.headers))]
    facts = ([_stamp(str(name)) for name in files], source, code, steps, more)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _root_files(value: Any) -> Iterator[str]:
    if isinstance(value, str | Path) and os.fspath(value).endswith(".root"):
        yield os.fspath(value)
    elif isinstance(value, dict):
        yield from _root_files(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _root_files(item)


def _of_layer(name: str, layer: Any, known: dict[str, str]) -> object:
    """A layer's name is Dask's token for it and all before it. But dask-awkward's inputs get a new one each time."""
    reader: Any = getattr(getattr(layer, "task", None), "func", None)
    if hasattr(layer, "inputs") and type(reader).__module__.startswith("uproot."):
        trees = [(str(tree.file.uuid), tree.object_path) for tree in getattr(reader, "ttrees", ())]
        files = {*_root_files(layer.inputs), *(tree.file.file_path for tree in getattr(reader, "ttrees", ()))}
        return layer.inputs, trees, sorted(map(_stamp, files)), sorted(reader.expected_form.columns())
    if hasattr(layer, "inputs") and hasattr(reader, "arr"):  # From an array in memory.
        import awkward as ak

        form, length, buffers = ak.to_buffers(reader.arr)
        return layer.inputs, form.to_json(), length, buffers
    if hasattr(layer, "inputs"):
        return layer.inputs, reader, sorted(map(_stamp, set(_root_files(layer.inputs))))
    if not known and layer.is_materialized():
        return name, sorted(map(_stamp, set(_root_files(list(layer.values())))))
    if type(layer).__name__ == "AwkwardBlockwiseLayer":
        arguments = [(given if axes is None else known.get(given, given), axes) for given, axes in layer.indices]
        return layer.task.func, layer.task.args, sorted(layer.task.kwargs.items()), arguments
    return name, sorted(known.values())


def of_collections(collections: list[Any]) -> str:
    """Of dask-awkward arrays and bags."""
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph

    graph = HighLevelGraph.merge(*(collection.dask for collection in collections))
    tokens: dict[str, str] = {}
    for name in graphlib.TopologicalSorter(graph.dependencies).static_order():
        before = {other: tokens[other] for other in graph.dependencies[name]}
        tokens[name] = tokenize(_of_layer(name, graph.layers[name], before))
    return str(tokenize([tokens[name] for collection in collections for name in collection.__dask_layers__()]))
