"""The fsspec file system behind `sheaf://`, which is followed by any path or URL that sheaf reads."""

import errno
import os
import threading
from collections import OrderedDict, defaultdict
from typing import Any, NoReturn

from fsspec import AbstractFileSystem

from sheaf.byte_reading import InputBytes, InputError, as_os_error, encode_options
from sheaf.library import Location, encode, settings
from sheaf.reading import ask_words

_PREFIX = "sheaf://"
_KEPT_OPEN = 16

Bound = int | None


class SheafFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """Read-only. Its storage options are read options.

    It keeps the inputs open that it has read last, and so stays with their versions until `invalidate_cache`.
    """

    protocol = "sheaf"
    cachable = False  # Or it would go on serving a version to programs that open an input anew.

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self._options = options
        self._encoded = encode_options(options)
        self._inputs: OrderedDict[str, InputBytes] = OrderedDict()
        self._lock = threading.Lock()

    @classmethod
    def _strip_protocol(cls, path: Any) -> Any:
        if isinstance(path, list):
            return [cls._strip_protocol(one) for one in path]
        return os.fsdecode(path).removeprefix(_PREFIX)

    def _input(self, path: Location) -> InputBytes:
        url = self._strip_protocol(path)
        with self._lock:
            if url not in self._inputs:
                self._inputs[url] = InputBytes(url, self._encoded)
            self._inputs.move_to_end(url)
            if len(self._inputs) > _KEPT_OPEN:
                self._inputs.popitem(last=False)  # It closes when no thread reads it any more.
            return self._inputs[url]

    def invalidate_cache(self, path: Location | None = None) -> None:
        with self._lock:
            for url in list(self._inputs) if path is None else [self._strip_protocol(path)]:
                self._inputs.pop(url, None)

    def close(self) -> None:
        """uproot calls it with a file's end. It waits until the cache holds what was read."""
        self.invalidate_cache()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise OSError(errno.EROFS, "sheaf:// can only be read; write with sheaf.File")

    rm_file = cp_file = mkdir = makedirs = rmdir = _refuse

    def _open(self, path: str, mode: str = "rb", **_: object) -> InputBytes:
        if mode != "rb":
            self._refuse()
        return InputBytes(path, self._encoded)

    def info(self, path: Location, **_: object) -> dict[str, Any]:
        return {"name": self._strip_protocol(path), "size": self._input(path).size, "type": "file"}

    def isdir(self, path: Location) -> bool:
        return False

    def glob(self, path: Location, maxdepth: int | None = None, detail: bool = False, **_: object) -> Any:
        pattern = self._strip_protocol(path)
        with as_os_error():
            names = ask_words("sheaf_match_inputs", encode(pattern), *settings(self._options))
        if names == [pattern] and not self.exists(pattern):
            names = []
        return {name: self.info(name) for name in names} if detail else names

    def ls(self, path: Location, detail: bool = True, **_: object) -> list[Any]:
        """The inputs in a folder or below a store's URL."""
        inside = self.glob(self._strip_protocol(path).rstrip("/") + "/*")
        names = [name for name in inside if self.exists(name)] or [self.info(path)["name"]]
        return [self.info(name) for name in names] if detail else names

    def cat_file(self, path: Location, start: Bound = None, end: Bound = None, **_: object) -> bytes:
        return self._input(path).read_ranges([(start, end)])[0]

    def cat_ranges(
        self,
        paths: list[str],
        starts: list[Bound] | Bound,
        ends: list[Bound] | Bound,
        max_gap: None = None,
        on_error: str = "return",
        **_: object,
    ) -> list[bytes | InputError]:
        """One vector read for each input. The read option `gap_size` stands for `max_gap`."""
        if max_gap is not None:
            raise NotImplementedError("give the read option gap_size instead of max_gap")
        bounds = [
            [given] * len(paths) if given is None or isinstance(given, int) else given for given in (starts, ends)
        ]
        wanted: dict[str, dict[int, tuple[Bound, Bound]]] = defaultdict(dict)
        for index, (path, start, end) in enumerate(zip(paths, *bounds, strict=True)):
            wanted[path][index] = (start, end)
        results: dict[int, bytes | InputError] = {}
        for path, ranges in wanted.items():
            try:
                results.update(zip(ranges, self._input(path).read_ranges(list(ranges.values())), strict=True))
            except InputError as error:
                if on_error != "return":
                    raise
                results.update(dict.fromkeys(ranges, error))
        return [results[index] for index in range(len(paths))]
