"""How much a point writes and how long it takes: a rough model, corrected by records where there are any."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from analysis.store import Point

from ..config.documents import Json
from ..config.site import Site
from .workloads import SYNTHETIC, WORKLOADS

# The synthetic workload.
RAW_BYTES_PER_ENTRY = 36
_COMPRESSED_SHARE = 0.47
# Guesses for a machine without records, in bytes a second.
_CORE_RATE = {"compressed": 50e6, "uncompressed": 600e6}
_DISK_RATE = 400e6
_CLUSTER_RATE_PER_NODE = 1.5e9
_AGGREGATOR_RATE = 2e9
_VERIFY_RATE = 1e9
_START_SECONDS = 2.0
_USUAL_CLUSTER_SIZE = 128 << 20


@dataclass(frozen=True)
class Volume:
    raw: float  # before compression
    stored: float  # pages in the output
    scratch: float  # the most on the target at once, with padding and a generated input


def volume(point: Point, site: Site) -> Volume:
    ran = point.parameters
    if point.tool != "sheaf":
        size = point.writers * ran["blocks"] * ran["block_size"]
        return Volume(size, size, size)
    writes = WORKLOADS[point.workload].writes
    generates = ran.get("input", SYNTHETIC) == SYNTHETIC
    if generates:
        raw = point.writers * ran["entries"] * RAW_BYTES_PER_ENTRY
    else:
        sizes = (Path(path).stat().st_size for path in site.inputs[ran["input"]] if Path(path).is_file())
        raw = sum(sizes) / _COMPRESSED_SHARE
    stored = raw * (1 if ran.get("compression") == 0 else _COMPRESSED_SHARE)
    clusters = point.writers * math.ceil(stored / point.writers / ran.get("cluster_size", _USUAL_CLUSTER_SIZE))
    alignment = ran["alignment"] if isinstance(ran.get("alignment"), int) else ran.get("stripe_size", 1 << 20)
    files = 0 if site.targets[point.target].kind == "null" else writes + (generates and "input" in ran)
    return Volume(raw, stored, files * (stored + clusters * alignment))


@dataclass(frozen=True)
class Estimate:
    """Seconds that one repeat holds its nodes."""

    seconds: float
    verifying: float
    calibrated: bool


def _model(point: Point, site: Site) -> tuple[float, float]:
    """The seconds of the work itself and of verifying it."""
    size, target, ran = volume(point, site), site.targets[point.target], point.parameters
    rate = target.bandwidth or (_DISK_RATE if target.kind == "disk" else _CLUSTER_RATE_PER_NODE * point.nodes)
    limits = [size.scratch / rate, 1e-3]
    if point.tool != "sheaf":
        return max(limits), 0.0
    core_rate = _CORE_RATE["uncompressed" if ran.get("compression") == 0 else "compressed"]
    limits.append(size.raw / core_rate / min(point.writers, point.nodes * site.cores))
    if ran.get("strategy") == "send-data":
        limits.append(size.stored / _AGGREGATOR_RATE)
    # The ranks share the verifying of one file, and together read no faster than the target.
    verifiers = 1 if ran.get("separate_files") else min(point.ranks, point.nodes * site.cores)
    verify_rate = min(verifiers * _VERIFY_RATE, max(rate, _VERIFY_RATE))
    return max(limits), size.scratch / verify_rate if WORKLOADS[point.workload].writes else 0.0


def _family(tool: str, workload: str, target: str, parameters: Json) -> tuple[object, ...]:
    return tool, workload, target, parameters.get("compression") == 0


class Estimator:
    """A point with records takes what they took. Others take the model, scaled as it fitted similar points."""

    def __init__(self, site: Site, records: Iterable[Json]) -> None:
        self.site = site
        self.own: dict[str, list[Json]] = defaultdict(list)
        for record in records:
            known = record["target"] in site.targets and record["workload"] in WORKLOADS
            if known and record["parameters"].get("input", SYNTHETIC) in (SYNTHETIC, *site.inputs):
                self.own[record["point"]].append(record)
        families = defaultdict(list)
        for first, *_ in self.own.values():
            families[_family(first["tool"], first["workload"], first["target"], first["parameters"])].append(first)
        self.fits = {family: self._fit(members) for family, members in families.items()}

    def _fit(self, records: list[Json]) -> tuple[float, float, float]:
        """Start-up seconds, and factors for the model's two terms. The larger runs say most about a long one."""
        rows = []
        for record in sorted(records, key=lambda r: r["bytes"])[len(records) // 2 :]:
            point = Point("", record["tool"], record["workload"], record["target"], {}, record["parameters"])
            work, verify = _model(point, self.site)
            start = max(0.0, record["wall_seconds"] - record["seconds"] - record["verify_seconds"])
            # Verifying has a start-up too; below that, a record says nothing about its rate.
            beyond_start = record["verify_seconds"] - start
            verify_factor = beyond_start / verify if verify and beyond_start > start else 1.0
            rows.append((start + min(start, record["verify_seconds"]), record["seconds"] / work, verify_factor))
        return median(row[0] for row in rows), median(row[1] for row in rows), median(row[2] for row in rows)

    def of(self, point: Point) -> Estimate:
        if records := self.own.get(point.id):
            return Estimate(
                fmean(r["wall_seconds"] for r in records), fmean(r["verify_seconds"] for r in records), True
            )
        fit = self.fits.get(_family(point.tool, point.workload, point.target, point.parameters))
        start, work_factor, verify_factor = fit or (_START_SECONDS, 1.0, 1.0)
        work, verify = _model(point, self.site)
        return Estimate(start + work * work_factor + verify * verify_factor, verify * verify_factor, fit is not None)
