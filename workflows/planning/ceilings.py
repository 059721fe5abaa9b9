"""The runs of fio and IOR that show what an experiment's targets can take."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

from analysis.records.description import STRIPES
from analysis.records.store import Point

from ..config.documents import Json
from ..config.experiment import Experiment
from ..config.site import FILE_SYSTEMS, Site
from .estimate import volume
from .points import Identities, digest
from .workloads import WORKLOADS

_MOST_FIO_JOBS = 16
_MOST_FIO_BYTES = 32 << 30

# The labels and parameters of a ceiling, and the points that it is the ceiling of.
_Ceiling = tuple[Json, Json, list[Point]]


def _grouped(points: list[Point], key: Callable[[Point], Json]) -> Iterator[tuple[Json, list[Point]]]:
    groups = defaultdict(list)
    for point in points:
        groups[digest(key(point))].append(point)
    return ((key(members[0]), members) for members in groups.values())


def _layout(point: Point) -> Json:
    return {name: point.parameters[name] for name in STRIPES if name in point.parameters}


def _blocks(total: float, writers: int, block_size: int, members: list[Point]) -> Json:
    """The ceiling of points that are sized by time is so too."""
    if seconds := max(point.parameters.get("seconds", 0) for point in members):
        return {"block_size": block_size, "seconds": math.ceil(seconds)}
    return {"block_size": block_size, "blocks": max(1, round(total / writers / block_size))}


def _fio(points: list[Point], experiment: Experiment, site: Site) -> Iterator[_Ceiling]:
    """One node writes as much as a node of the largest point does."""
    for layout, members in _grouped(points, _layout):
        busiest = min(_MOST_FIO_JOBS, site.processors, max(point.writers // point.nodes for point in members))
        jobs = experiment.ceilings.get("fio_jobs", busiest)
        total = min(_MOST_FIO_BYTES, max(volume(point, site).stored / point.nodes for point in members))
        size = _blocks(total, jobs, experiment.ceilings["block_size"], members)
        for mode in ("buffered", "direct", "preallocated"):
            yield {"mode": mode, **layout}, {"nodes": 1, "ranks": 1, "threads": jobs, "mode": mode} | layout | size, []


def _ior(points: list[Point], experiment: Experiment, site: Site) -> Iterator[_Ceiling]:
    """A rank for each writer, on the same nodes and layout."""

    def key(point: Point) -> Json:
        shape = {"nodes": point.nodes, "ranks": point.writers, "threads": 1}
        return shape | {"direct_io": point.parameters["direct_io"]} | _layout(point)

    for ran, members in _grouped(points, key):
        total = max(volume(point, site).stored for point in members)
        size = _blocks(total, ran["ranks"], experiment.ceilings["block_size"], members)
        shape = ("nodes", "ranks", "ranks_per_node", "threads")
        placed = {name: members[0].labels[name] for name in shape if name in members[0].labels}
        for mode in ("shared-file", "file-per-process"):
            labels = {"mode": mode, "direct_io": ran["direct_io"], **_layout(members[0]), **placed}
            yield labels, ran | size | {"mode": mode}, members


def plan_ceilings(
    experiment: Experiment, points: list[Point], site: Site, identities: Identities, has: Callable[[str], bool]
) -> list[Point]:
    """`has` says whether a tool is installed."""
    points = [point for point in points if WORKLOADS[point.workload].writes]
    ceilings = []
    for name, target in site.targets.items():
        served = [point for point in points if point.target == name and not point.not_run]
        if target.kind not in FILE_SYSTEMS or not served:
            continue
        for tool in dict.fromkeys(experiment.ceilings["tools"]):
            reason = "" if has(tool) else f"{'IOR' if tool == 'ior' else tool} is not installed"
            for labels, ran, members in {"fio": _fio, "ior": _ior}[tool](served, experiment, site):
                identity = identities.of(tool, "write", name, ran)
                crowded = any(point.oversubscribed for point in members)
                placed = labels | {"target": name, "kind": target.kind}
                ceilings.append(Point(identity, tool, "write", name, placed, ran, site.stand_ins, crowded, reason))
    return ceilings
