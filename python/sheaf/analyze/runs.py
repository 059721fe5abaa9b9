"""Runs an analysis on this process's threads or on Dask workers, and times start-up and processing apart."""

import contextlib
import io
import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from sheaf.analyze import numa, process
from sheaf.analyze.analyses import ANALYSES
from sheaf.analyze.request import Request
from sheaf.library import SheafError


@dataclass(frozen=True)
class Outcome:
    entries: int
    histogram: Any
    began: float
    """When the processing did, by the monotonic clock."""
    seconds: float
    reports: list[process.Report]
    details: dict[str, Any] = field(default_factory=dict)


def _open(request: Request, **distribution: Any) -> Any:
    process.watch_errors()
    frame = request.data_frame(request.inputs * request.repeat, **distribution)
    ANALYSES[request.analysis].require_columns(frame, request.inputs[0])
    return frame


def on_threads(request: Request) -> Outcome:
    root = process.load_root()
    if request.threads > 1:
        root.EnableImplicitMT(request.threads)
    frame = _open(request)
    count, histogram = ANALYSES[request.analysis].book(frame)
    process.compile_graph(frame)
    type(count).GetValue.__release_gil__ = True  # The meter's thread must go on.

    process.begin(request)
    began = time.monotonic()
    entries = count.GetValue()
    report = process.end()
    seconds = time.monotonic() - began
    details = {"threads": max(1, root.GetThreadPoolSize()), "workers": 1}
    return Outcome(entries, histogram.GetValue().Clone(), began, seconds, [report], details)


def _pin(indices: dict[str, int], dask_worker: Any) -> int:
    return numa.pin(indices[dask_worker.address])


def _number_by_host(workers: dict[str, Any]) -> dict[str, int]:
    seen: Counter[str] = Counter()
    indices = {}
    for address, worker in workers.items():
        indices[address] = seen[worker["host"]]
        seen[worker["host"]] += 1
    return indices


def _without_progress_bar() -> contextlib.AbstractContextManager[object]:
    """ROOT has Dask draw one for every run."""
    return contextlib.redirect_stdout(io.StringIO())


def _rehearse(client: Any, tasks: int) -> None:
    """A run without input, in which ROOT compiles how it sends and merges results."""
    frame = process.load_root().RDataFrame(tasks, executor=client, npartitions=tasks)
    booked = [frame.Count(), frame.Define("zero", "0.0").Histo1D(("rehearsal", "", 1, 0, 1), "zero")]
    booked[0].GetValue()


def on_dask(request: Request, fail: Callable[[str], NoReturn]) -> Outcome:
    from sheaf.analyze import clusters

    with clusters.connect(request, fail) as (client, expected), contextlib.ExitStack() as stack:
        process.load_root()  # While the workers start.
        try:
            client.wait_for_workers(expected, timeout=request.timeout)
        except TimeoutError as error:
            came = len(client.nthreads())
            raise SheafError(f"only {came} of {expected} workers came within {request.timeout} s") from error
        workers = client.scheduler_info(n_workers=-1)["workers"]
        threads = sum(worker["nthreads"] for worker in workers.values())
        details = {"threads": threads // len(workers), "workers": len(workers), "tasks": request.tasks or threads}
        details["launcher"] = clusters.launcher_of(request)

        def on_workers(function: Callable[..., Any], *arguments: object) -> list[Any]:
            return list(client.run(function, *arguments, workers=list(workers)).values())

        if request.pin == "numa":
            if request.mode == "dask-remote":
                stack.callback(client.run, numa.unpin)
            domains = Counter(on_workers(_pin, _number_by_host(workers)))
            details["workers_by_numa_domain"] = [domains[domain] for domain in sorted(domains)]
        frame = _open(request, executor=client, npartitions=details["tasks"])
        if request.mode == "dask-remote":
            stack.callback(client.run, process.end)  # Also after a failure, its workers are left as they were.
        client.register_plugin(clusters.WarmUp(request))
        stack.callback(client.unregister_worker_plugin, clusters.WarmUp.name)
        with _without_progress_bar():
            _rehearse(client, threads)
        count, histogram = ANALYSES[request.analysis].book(frame)

        on_workers(process.begin, request)
        began = time.monotonic()
        with contextlib.nullcontext() if os.isatty(1) else _without_progress_bar():
            entries = count.GetValue()
        reports = on_workers(process.end)
        return Outcome(entries, histogram.GetValue(), began, time.monotonic() - began, reports, details)
