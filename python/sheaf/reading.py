"""ROOT's own readers on what sheaf can read. Options are those of `sheaf read`, such as cache_limit="10 GiB"."""

import ctypes
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_to_bytes

from sheaf.library import Location, ask, call, encode, settings, texts
from sheaf.routes import pyroot, route
from sheaf.signatures import Traffic as CTraffic


@dataclass(frozen=True)
class Traffic:
    """What reading has moved, metadata included."""

    origin_requests: int
    origin_bytes: int
    cache_requests: int
    cache_bytes: int


def ask_words(name: str, *arguments: object) -> list[str]:
    """Calls a function that answers with several names."""
    return [os.fsdecode(unquote_to_bytes(word)) for word in ask(name, *arguments).split()]


def open_reader(dataset: str, url: Location, **options: object) -> Any:
    """An ordinary RNTupleReader."""
    root = pyroot()
    encode(dataset)  # It refuses a NUL, at which ROOT would cut the name.
    name = route(url, **options)
    try:
        reader = root.RNTupleReader.Open(dataset, name)
    except Exception:
        ask("sheaf_route_all", *texts([os.fsdecode(url)]), *settings(options))  # It raises the cause as a SheafError.
        raise
    call("sheaf_keep_reading_after_fork", root.addressof(getattr(reader, "_inner", reader)))  # PyROOT may wrap it.
    return reader


def data_frame(
    dataset: str,
    urls: Location | Iterable[Location],
    executor: Any = None,
    npartitions: int | None = None,
    **options: object,
) -> Any:
    """An ordinary RDataFrame on RNTuples or TTrees, with wildcards; distributed if `executor` is a Dask client."""
    root = pyroot()
    encode(dataset)  # It refuses a NUL, at which ROOT would cut the name.
    if executor is None and npartitions is not None:
        raise ValueError("npartitions needs an executor")
    patterns = [os.fsdecode(url) for url in ([urls] if isinstance(urls, str | os.PathLike) else urls)]
    words = ask_words("sheaf_route_all", *texts(patterns), *settings(options))
    inputs, names = words[::2], words[1::2]
    if executor is None:
        return root.RDataFrame(dataset, names)

    from sheaf.dask_plugin import EnableRoutes

    routes = dict(zip(inputs, names, strict=True))
    executor.register_plugin(EnableRoutes([url for url, name in routes.items() if not name.endswith(url)]))
    return root.RDataFrame(dataset, names, executor=executor, npartitions=npartitions)


def traffic() -> Traffic:
    """What this process has read through sheaf. It first waits for the caches, and completes the traces."""
    counts = CTraffic()
    call("sheaf_routed_traffic", ctypes.byref(counts))
    return Traffic(counts.origin_requests, counts.origin_bytes, counts.cache_requests, counts.cache_bytes)
