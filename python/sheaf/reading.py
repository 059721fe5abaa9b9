"""ROOT's own readers on what sheaf can read. Options are those of `sheaf read`, such as cache_limit="10 GiB"."""

import ctypes
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sheaf.library import Location, ask, call, encode, settings
from sheaf.signatures import Traffic as CTraffic


@dataclass(frozen=True)
class Traffic:
    """What reading has moved, metadata included."""

    origin_requests: int
    origin_bytes: int
    cache_requests: int
    cache_bytes: int


def _route(url: Location, options: dict[str, object], is_for_others: bool = False) -> str:
    """A name for other processes holds the input's version, so that all of them read the same."""
    return ask("sheaf_route", encode(url), *settings(options), is_for_others)


def route(url: Location, **options: object) -> str:
    """A name under which RNTupleReader, RDataFrame and TFile.Open read one version of `url` through sheaf."""
    return _route(url, options)


def open_reader(dataset: str, url: Location, **options: object) -> Any:
    """An ordinary RNTupleReader."""
    import ROOT

    encode(dataset)  # It refuses a NUL, at which ROOT would cut the name.
    name = route(url, **options)
    try:
        reader = ROOT.RNTupleReader.Open(dataset, name)
    except Exception:
        _route(url, options, is_for_others=True)  # It raises the cause, whose text PyROOT has dropped.
        raise
    call("sheaf_keep_reading_after_fork", ROOT.addressof(getattr(reader, "_inner", reader)))  # PyROOT may wrap it.
    return reader


def data_frame(
    dataset: str,
    urls: Location | Iterable[Location],
    executor: Any = None,
    npartitions: int | None = None,
    **options: object,
) -> Any:
    """An ordinary RDataFrame on RNTuples or TTrees; distributed if `executor` is a Dask client."""
    import ROOT

    encode(dataset)  # It refuses a NUL, at which ROOT would cut the name.
    if executor is None and npartitions is not None:
        raise ValueError("npartitions needs an executor")
    inputs = [os.fsdecode(url) for url in ([urls] if isinstance(urls, str | os.PathLike) else urls)]
    routes = {url: _route(url, options, is_for_others=executor is not None) for url in dict.fromkeys(inputs)}
    names = [routes[url] for url in inputs]
    if executor is None:
        return ROOT.RDataFrame(dataset, names)

    from sheaf.dask_plugin import EnableRoutes

    executor.register_plugin(EnableRoutes([url for url, name in routes.items() if not name.endswith(url)]))
    return ROOT.RDataFrame(dataset, names, executor=executor, npartitions=npartitions)


def traffic() -> Traffic:
    """What this process has read through sheaf. It first waits for the caches, and completes the traces."""
    counts = CTraffic()
    call("sheaf_routed_traffic", ctypes.byref(counts))
    return Traffic(counts.origin_requests, counts.origin_bytes, counts.cache_requests, counts.cache_bytes)
