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


def route(url: Location, **options: object) -> str:
    """A name under which RNTupleReader, RDataFrame and TFile.Open read `url` through sheaf."""
    return ask("sheaf_route", encode(url), *settings(options))


def open_reader(dataset: str, url: Location, **options: object) -> Any:
    """An ordinary RNTupleReader."""
    import ROOT

    return ROOT.RNTupleReader.Open(dataset, route(url, **options))


def data_frame(
    dataset: str,
    urls: Location | Iterable[Location],
    executor: Any = None,
    npartitions: int | None = None,
    **options: object,
) -> Any:
    """An ordinary RDataFrame on RNTuples or TTrees; distributed if `executor` is a Dask client."""
    import ROOT

    names = [route(url, **options) for url in ([urls] if isinstance(urls, str | os.PathLike) else urls)]
    if executor is None:
        if npartitions is not None:
            raise ValueError("npartitions needs an executor")
        return ROOT.RDataFrame(dataset, names)

    from sheaf.dask_plugin import EnableRoutes

    executor.register_plugin(EnableRoutes())
    return ROOT.RDataFrame(dataset, names, executor=executor, npartitions=npartitions)


def traffic() -> Traffic:
    """What this process has read through sheaf. It first waits for the caches, and completes the traces."""
    counts = CTraffic()
    call("sheaf_routed_traffic", ctypes.byref(counts))
    return Traffic(counts.origin_requests, counts.origin_bytes, counts.cache_requests, counts.cache_bytes)
