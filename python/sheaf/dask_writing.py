"""Writes Dask collections into one file. Each partition is a task of a `SharedFile`, and its number the key."""

import contextlib
import operator
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

from sheaf.fields import NoTypeError, fields_of, like_of
from sheaf.identities import of_collections
from sheaf.library import Location, SheafError
from sheaf.shared import SharedFile
from sheaf.tables import with_arrays_for_types
from sheaf.writing import Summary

# By dataset, arrays that show its types.
Likes = dict[str, Any]
# What a task writes: by name, the batches of datasets, and objects.
Work = tuple[Mapping[str, Any], Mapping[str, Any]]
# A partition's key, the types that it has shown, and its work if that had to wait for types.
Outcome = tuple[int, Likes, Work | None]

# A second attempt may still be running, or a dead worker's lock may not have ended yet. CephFS takes 300 s at most.
_PATIENCE_SECONDS = 330


def _learn(likes: Likes, batches: Mapping[str, Any]) -> Likes:
    """Adds the types of each other dataset, from its first batch that shows them."""
    found = dict(likes)
    for name, listed in batches.items():
        for arrays in listed:
            if name in found:
                break
            with contextlib.suppress(NoTypeError):
                found[name] = like_of(arrays)
    return found


def _write(shared: SharedFile, key: int, likes: Likes, work: Work) -> None:
    batches, objects = work
    with shared.task(key) as task:
        for name, listed in batches.items():
            if name in likes:
                task.add_dataset(name, likes[name])
            for arrays in listed:
                task.extend(name, arrays)
        for name, listed in objects.items():
            for value in listed:
                task.add_object(name, value)


def _write_partition(shared: SharedFile, key: int, likes: Likes, work: Work) -> Outcome:
    """Hands back a partition whose types neither it nor the first has shown, as they have only empty lists."""
    known = _learn(likes, work[0])
    is_typed = all(name in known or not listed for name, listed in work[0].items())
    if is_typed:
        _write(shared, key, known, work)
    return key, {name: like for name, like in known.items() if name not in likes}, None if is_typed else work


def commit_with(
    shared: SharedFile, partitions: int, objects: Mapping[str, Any], likes: Likes, *outcomes: Outcome
) -> Summary:
    """The objects that belong to no partition are the last task."""
    for _, shown, _ in sorted(outcomes, key=operator.itemgetter(0)):
        likes = shown | likes
    for key, _, work in outcomes:
        if work is not None:
            _write(shared, key, likes, work)
    if objects:
        _write(shared, partitions, {}, ({}, {name: [value] for name, value in objects.items()}))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return shared.commit(range(partitions + bool(objects)))
        except SheafError as error:
            if not re.search("still running|try again$", str(error)) or time.monotonic() > deadline:
                raise
        time.sleep(0.5)


@contextlib.contextmanager
def advising_to_resume(shared: SharedFile) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        error.add_note(
            f"'{shared.path}.partial' keeps the finished partitions: repeat the call with resume=True, or remove that "
            "file if the inputs or steps change"
        )
        raise


def _is_bag(value: Any) -> bool:
    import dask.bag

    return isinstance(value, dask.bag.Bag)


def _likes(datasets: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """What declares each dataset whose types are known beforehand. A fault shows here, before any work is done."""
    if unknown := given.keys() - datasets.keys():
        raise SheafError(f"`like` has '{unknown.pop()}', and there is no such dataset")
    likes: Likes = with_arrays_for_types(given)
    for name, collection in datasets.items():
        if type(collection).__module__.startswith("dask_awkward.") and hasattr(collection, "form"):
            likes.setdefault(name, collection.form.length_zero_array())
        elif not _is_bag(collection):
            raise SheafError(
                f"'{name}' is a {type(collection).__name__}, and a dataset needs a dask-awkward array or a Dask bag; "
                "give histograms in `objects`, and write arrays that are in memory with sheaf.File"
            )
        try:
            if name in likes:
                fields_of(likes[name])
        except SheafError as error:
            raise SheafError(f"dataset '{name}': {error}") from None
    return likes


def _partitions(collections: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """For each key, and each collection that has such a partition, a lazy list of arrays or objects."""
    found: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, collection in collections.items():
        for parts, part in zip(found, collection.to_delayed(optimize_graph=False), strict=False):
            parts[name] = part if _is_bag(collection) else [part]
    return found


def _run(kept: list[Any], writes: list[Any]) -> Any:
    """Computes both lists together, and returns the results of both. Those of the writes come in any order."""
    import dask

    client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
    if not hasattr(client, "submit"):
        return dask.compute(*kept, *writes)
    from distributed import as_completed

    futures = client.compute([*kept, *writes])
    try:
        outcomes = []
        for future in as_completed(futures[len(kept) :]):
            outcomes.append(future.result())
            future.release()  # Or Dask would write the partition again once its worker has gone.
        return *client.gather(futures[: len(kept)]), *outcomes
    finally:
        client.cancel([future for future in futures if not future.done()])


def to_rntuple(
    data: Any,
    path: Location,
    name: str = "Events",
    *,
    objects: Mapping[str, Any] | None = None,
    like: Any = None,
    precision: Mapping[str, Any] | None = None,
    resume: bool = False,
    identity: str | None = None,
    compute: bool = True,
    **options: Any,
) -> Any:
    """Writes a dask-awkward array of records, or a bag whose items `extend` takes, in the order of its partitions.

    `data` may also be a dict of these, by dataset. `objects` has, by name, what `add_object` takes: as it is, lazy, or
    as the items of a bag. All is computed in one pass. `like` gives the types, by dataset if `data` does; by default
    a bag has those of its first partition. So does `precision` for floats, as in `add_dataset`.

    `resume` leaves out the partitions that an earlier call has finished. That call must have had the same
    inputs and steps, or else the same `identity`. Returns the `Summary`, or without `compute` a Delayed for it.
    """
    import dask
    from dask.graph_manipulation import clone

    if isinstance(data, Mapping):
        datasets, likes = dict(data), _likes(data, like or {})
    else:
        datasets, likes = {name: data}, _likes({name: data}, {} if like is None else {name: like})
    if not datasets:
        raise SheafError("there are no datasets")
    bags = {key: value for key, value in (objects or {}).items() if _is_bag(value)}
    others = {key: value for key, value in (objects or {}).items() if key not in bags}
    split = datasets | bags
    count = max(collection.npartitions for collection in split.values())
    listed = ", ".join(f"{key} in {collection.npartitions} partitions" for key, collection in split.items())
    token = identity or of_collections(list(split.values()))
    by_dataset = precision if isinstance(data, Mapping) or precision is None else {name: precision}
    if unknown := (by_dataset or {}).keys() - datasets.keys():
        raise SheafError(f"`precision` has '{unknown.pop()}', and there is no such dataset")
    work = f"{', '.join([listed, *others])}: {token}"
    shared = SharedFile(path, resume=resume, identity=work, precision=by_dataset, **options)

    # Together, they read each input once, and of that only the columns that any of them needs. Bags are left as they
    # are, since Dask would give each a copy of the steps that they share.
    if arrays := {key: value for key, value in datasets.items() if not _is_bag(value)}:
        arrays, others = dask.optimize(arrays, others)
    batches, done = _partitions(datasets | arrays, count), shared.done()
    todo = [key for key in range(count) if key not in done]
    types = dask.delayed(likes, traverse=False)
    if first := {key: part for key, part in batches[0].items() if key not in likes and todo}:
        types = dask.delayed(_learn)(types, first)
    works = list(zip(batches, _partitions(bags, count), strict=True))
    writes = [dask.delayed(_write_partition)(shared, key, types, works[key]) for key in todo]
    if compute:
        with advising_to_resume(shared):
            return commit_with(shared, count, *_run([dask.delayed(others), types], writes))
    lazy = dask.delayed(commit_with)(shared, count, others, types, *writes)
    # The reads keep their keys, though they now lack columns that an array computed beside this may need.
    return clone(lazy) if arrays else lazy
