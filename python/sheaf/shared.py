"""One file from the tasks of any processes, each of which counts once, and whole or not at all."""

import operator
import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, SupportsIndex

from sheaf.dataset import Dataset
from sheaf.library import Handle, Location, SheafError, ask, call, encode, texts
from sheaf.precision import Precision
from sheaf.writing import File, Summary, read_summary, write_settings

Key = int | str


def _plain(key: SupportsIndex | str) -> Key:
    if isinstance(key, str):
        return str(key)
    if not isinstance(key, SupportsIndex):
        raise SheafError(f"the key of a task must be a string or an integer, not {key!r}")
    return int(operator.index(key))


def _spell(key: Key) -> str:
    return f":{key}" if isinstance(key, str) else f"#{key}"


class Task(File):
    """One attempt at a task, from `SharedFile.task`. It is done once its `with` block is left without an exception."""

    _NOTHING_LEFT = "the task is not done"

    def __init__(self, shared: Handle, key: Key, precision: Mapping[str, Mapping[str, Precision]]) -> None:
        self.key = key
        self._precision = precision
        self._datasets: dict[str, Dataset] = {}
        self._declaring = threading.Lock()
        self._open("sheaf_shared_task", shared, encode(_spell(key)))

    def add_dataset(self, name: str, like: Any, **declaration: Any) -> Dataset:
        if declaration.get("precision") is None:
            declaration["precision"] = self._precision.get(name)
        self._datasets[name] = super().add_dataset(name, like, **declaration)
        return self._datasets[name]

    def extend(
        self,
        name: str,
        arrays: Any,
        order: int | None = None,
        attributes: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        """As `Dataset.extend`. The first use of a name declares the dataset."""
        with self._declaring:
            dataset = self._datasets.get(name) or self.add_dataset(name, arrays)
        dataset.extend(arrays, order, attributes)


class SharedFile:
    """Begins NAME.partial or, with `resume`, continues it. It holds nothing open, and can be pickled.

    `identity` is any text that stands for the work; a file that was begun with another is not resumed. `precision` has,
    by dataset, the default for that argument of `add_dataset`.
    """

    def __init__(
        self,
        path: Location,
        resume: bool = False,
        *,
        identity: str = "",
        precision: Mapping[str, Mapping[str, Precision]] | None = None,
        settings: Location | None = None,
        **options: object,
    ) -> None:
        # Workers may have other working folders.
        self.path = os.fspath(path) if "://" in os.fspath(path) else os.fspath(Path(path).absolute())
        self._settings = None if settings is None else Path(settings).absolute()
        self._options = options
        self._precision = dict(precision or {})
        self._id = ask(
            "sheaf_shared_create", encode(self.path), resume, encode(identity), *write_settings(self._settings, options)
        )

    def _find(self) -> Handle:
        shared = Handle()
        given = write_settings(self._settings, self._options)
        call("sheaf_shared_open", encode(self.path), encode(self._id), *given, shared.out)
        return shared

    def task(self, key: SupportsIndex | str) -> Task:
        """Starts an attempt. A key counts once, however often it runs: the last attempt to finish is kept."""
        return Task(self._find(), _plain(key), self._precision)

    def done(self) -> set[Key]:
        lines = ask("sheaf_shared_done", self._find()).split("\n")[:-1]
        return {int(line[1:]) if line.startswith("#") else line[1:] for line in lines}

    def commit(self, keys: Iterable[SupportsIndex | str], allow_missing: bool = False) -> Summary:
        """Publishes the tasks in the order of `keys`, or sorted if that is a set.

        Raises while a task runs and, unless `allow_missing`, if one that is expected or was begun is not done.
        """
        if isinstance(keys, str | bytes) or not isinstance(keys, Iterable):
            raise SheafError(f"commit takes the keys of all tasks, such as range(100), not {keys!r}")
        listed = [_plain(key) for key in keys]
        if isinstance(keys, set | frozenset):
            listed.sort(key=lambda key: (isinstance(key, str), key))
        return read_summary(ask("sheaf_shared_commit", self._find(), *texts(map(_spell, listed)), allow_missing))
