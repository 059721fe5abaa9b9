"""How much a point writes and how long it takes: by the model, which is fitted to the records there are."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from analysis.records.description import STORES, WRITING
from analysis.records.store import Point

from ..config.documents import Json
from ..config.site import Site
from ..config.values import without_checksum
from .inputs import Input
from .model import COMPRESSED_SHARE, CORE_RATES, Model, Observation
from .samples import ANALYSIS, SAMPLES, SIMULATED, SYNTHETIC, source_of
from .workloads import WORKLOADS

# The synthetic workload.
RAW_BYTES_PER_ENTRY = 36
# Its other events.
_RAW_BYTES_PER_EVENT = {"nanoaod": 7e3, "particles": 20e3}
# Of the largest step. Making it takes about as long as compressing this much.
_RAW_BYTES_PER_SIMULATED_EVENT = 500e3
# A writer holds this many clusters before it has to wait for the storage.
_CLUSTERS_HELD = 1.25
_VERIFY_RATE = 1e9
_START_SECONDS = 2.0
_ANALYSIS_START_SECONDS = 30.0
_REQUEST_SECONDS = 1e-3
_USUAL_PAGE_SIZE = WRITING["page_size"].default
_USUAL_CLUSTER_SIZE = WRITING["cluster_size"].default


@dataclass(frozen=True)
class Volume:
    raw: float  # before compression
    stored: float  # pages written or read
    scratch: float  # the output, with padding
    cached: float = 0.0


def raw_bytes_per_entry(options: Json) -> float:
    """Of `sheaf write`."""
    return _RAW_BYTES_PER_EVENT.get(options.get("events", ""), RAW_BYTES_PER_ENTRY)


def _sizes(sample: str, options: Json, files: int) -> tuple[float, float]:
    """The bytes of a sample or of synthetic data, before and after compression."""
    if sample == SYNTHETIC:
        raw = options["ranks"] * options["threads"] * options.get("entries", math.inf) * raw_bytes_per_entry(options)
        share = COMPRESSED_SHARE
    elif sample == SIMULATED:
        copies = options["ranks"] if "each_rank" in options else 1
        raw, share = copies * options["entries"] * _RAW_BYTES_PER_SIMULATED_EVENT, COMPRESSED_SHARE
    else:
        known = SAMPLES[sample]
        raw = files * options.get("entries", known.real_entries_per_file) * known.raw_bytes_per_entry
        share = known.compressed_share
    return raw, raw * (1 if options.get("compression") == 0 else share)


def input_bytes(step: Input) -> float:
    """What a prepared input takes on its target."""
    if step.step == "fetch":
        fetched = sum("://" in original for original in step.originals)
        return _sizes(step.sample, {}, min(1, fetched) if SAMPLES[step.sample].is_one_file else fetched)[1]
    return _sizes(step.sample, (step.source.options if step.source else {}) | step.options, step.files)[1]


def preparing_seconds(step: Input, site: Site) -> float:
    """Making an input, and the read that finds its digest. All but the synthetic one are made on one node."""
    size = input_bytes(step)
    seconds = size / Model(site).storage_rate(step.target) + step.files * _START_SECONDS
    if step.step in ("generate", "convert", "write", "simulate"):
        cores = site.cores * int(step.options.get("nodes", 1))
        return seconds + _sizes(step.sample, step.options, step.files)[0] / CORE_RATES["stock"] / cores
    return seconds + size / _VERIFY_RATE


def _stored_in_time(point: Point, model: Model) -> float:
    """What the storage takes while a timed write fills, and what the writers still hold when the time is up."""
    seconds, held = point.parameters["seconds"], point.parameters.get("cluster_size", _USUAL_CLUSTER_SIZE)
    taken = model.rate(point) * seconds + point.writers * _CLUSTERS_HELD * held
    return float(min(taken, model.core_rate(point) * seconds))


def volume(point: Point, site: Site, model: Model | None = None) -> Volume:
    ran, model = point.parameters, model or Model(site)
    if point.tool != "sheaf":
        size = point.writers * ran.get("blocks", math.inf) * ran["block_size"]
        size = min(size, model.rate(point) * ran.get("seconds", math.inf))
        return Volume(size, size, size)
    if (source := source_of(point)) in (SYNTHETIC, SIMULATED, *SAMPLES):
        is_analysis = ran.get("columns") == ANALYSIS or not WORKLOADS[point.workload].selects
        share = SAMPLES[source].analysis_share if is_analysis else 1
        raw, stored = (share * size for size in _sizes(source, ran, ran.get("files", 1)))
        if "seconds" in ran:
            stored = min(stored, _stored_in_time(point, model))
            raw = stored / (1 if ran.get("compression") == 0 else COMPRESSED_SHARE)
    else:
        paths = (Path(without_checksum(location)[0]) for location in site.inputs[source])
        raw = sum(path.stat().st_size for path in paths if path.is_file()) / COMPRESSED_SHARE
        stored = raw * (1 if ran.get("compression") == 0 else COMPRESSED_SHARE)
    clusters = point.writers * math.ceil(stored / point.writers / ran.get("cluster_size", _USUAL_CLUSTER_SIZE))
    alignment = ran["alignment"] if isinstance(ran.get("alignment"), int) else ran.get("stripe_size", 1 << 20)
    kind = site.targets[point.target].kind
    has_output = WORKLOADS[point.workload].writes and kind != "null" and "discard" not in ran
    scratch = stored + (0 if kind in STORES else clusters * alignment)
    return Volume(raw, stored, scratch * has_output, stored * ("cache" in ran))


def space(points: list[Point], inputs: Iterable[Input], site: Site, model: Model | None = None) -> dict[str, float]:
    """The most that lies on each target at once: all the inputs, and the largest output or cache."""
    needed: dict[str, float] = defaultdict(float)
    for point in points:
        size = volume(point, site, model)
        own = Counter({point.target: size.scratch}) + Counter({point.targets[-1]: size.cached})
        needed |= {name: max(needed[name], amount) for name, amount in own.items()}
    for step in inputs:
        needed[step.target.name] += input_bytes(step)
    return dict(needed)


@dataclass(frozen=True)
class Estimate:
    """Seconds that one repeat holds its nodes."""

    seconds: float
    verifying: float
    calibrated: bool


def _seconds(point: Point, model: Model) -> tuple[float, float]:
    """The seconds of the work itself, and of verifying it or preparing its cache."""
    site, ran = model.site, point.parameters
    size, target = volume(point, site, model), site.targets[point.target]
    rate = model.storage_rate(target, point)
    limits = [size.stored / model.rate(point), size.scratch / rate, 1e-3]
    if point.tool != "sheaf":
        return max(limits), 0.0
    if ran.get("mapping") == "page" or ran.get("vector_reads") is False:
        pages = size.raw / ran.get("page_size", _USUAL_PAGE_SIZE) / point.writers
        limits.append(pages * (_REQUEST_SECONDS + target.latency))
    if ran.get("cache") == "warm":  # Each repeat fills its cache first.
        return max(limits), max(limits)
    # The ranks share the verifying of one file, and together read no faster than the target.
    verifiers = 1 if ran.get("separate_files") else min(point.ranks, point.nodes * site.cores)
    verify_rate = min(verifiers * _VERIFY_RATE, max(rate, _VERIFY_RATE))
    return max(limits), size.scratch / verify_rate if WORKLOADS[point.workload].writes else 0.0


def _start_seconds(point: Point, site: Site) -> float:
    """A cache is also filled or listed, and cleared; a dataset in a store is removed by a further command."""
    is_stored = WORKLOADS[point.workload].writes and site.targets[point.target].kind in STORES
    commands = 1 + 2 * ("cache" in point.parameters) + is_stored
    return commands * (_ANALYSIS_START_SECONDS if point.workload == "analyze" else _START_SECONDS)


def _family(tool: str, workload: str, target: str, parameters: Json) -> tuple[object, ...]:
    kind = parameters.get("compression") == 0, "seconds" in parameters
    return tool, workload, target, *kind, *map(parameters.get, ("mapping", "cache"))


def _point_of(record: Json) -> Point:
    return Point("", record["tool"], record["workload"], record["target"], {}, record["parameters"])


def _observation(records: list[Json]) -> Observation:
    seconds = fmean(record["seconds"] for record in records)
    rate = max(1.0, fmean(record["bytes"] for record in records)) / seconds
    return Observation(_point_of(records[0]), rate, min(1.0, math.sqrt(seconds)))


class Estimator:
    """A point with records takes what they took. Others take the model, scaled by what it missed of similar ones."""

    def __init__(self, site: Site, records: Iterable[Json]) -> None:
        self.site = site
        self.own: dict[str, list[Json]] = defaultdict(list)
        for record in records:
            known = record["target"] in site.targets and record["workload"] in WORKLOADS
            if known and record["parameters"].get("input", SYNTHETIC) in (SYNTHETIC, *SAMPLES, *site.inputs):
                self.own[record["point"]].append(record)
        self.model = Model(site).fitted(
            [_observation(own) for own in self.own.values() if own[0]["workload"] == "write"]
        )
        families = defaultdict(list)
        for first, *_ in self.own.values():
            families[_family(first["tool"], first["workload"], first["target"], first["parameters"])].append(first)
        self.fits = {family: self._fit(members) for family, members in families.items()}

    def _fit(self, records: list[Json]) -> tuple[float, float, float]:
        """Start-up seconds, and factors for the model's two terms. The larger runs say most about a long one."""
        rows = []
        for record in sorted(records, key=lambda r: r["bytes"])[len(records) // 2 :]:
            work, verify = _seconds(_point_of(record), self.model)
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
        start, work_factor, verify_factor = fit or (_start_seconds(point, self.site), 1.0, 1.0)
        work, verify = _seconds(point, self.model)
        return Estimate(start + work * work_factor + verify * verify_factor, verify * verify_factor, fit is not None)
