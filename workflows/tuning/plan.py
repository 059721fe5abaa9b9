"""Shares a budget among targets and numbers of writers, and makes the jobs that tune them."""

import math
import re
import secrets
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from analysis.records import ownership, text
from analysis.records.description import FOLDER_STORES, STORES
from analysis.records.store import Json, Point, Store, build_of, read_document, write_atomically

from ..check.places import choose_targets
from ..config import documents, machine
from ..config.errors import SweepError
from ..config.options import Options
from ..config.site import FILE_SYSTEMS, Site, Target, load_site
from ..planning.estimate import Estimator
from ..planning.jobs import Job, Task, allocated_nodes
from ..planning.plan import calibration
from ..planning.points import Identities, digest
from ..planning.refusals import Refusals
from ..planning.workloads import WRITE_OPTIONS
from ..running import account
from ..services import programs

# When the user gave the command, in seconds since 1970.
STARTED = "SHEAF_STARTED"
_FILL_SECONDS = (20, 10, 5, 2, 1, 0.5, 0.2)
# Runs for one number of writers: what a search likes, what is the least worth starting, and what it can use.
_WANTED_RUNS, _LEAST_RUNS, _MOST_RUNS = 120, 30, 1000
_RUNS_OF_DEFAULTS = 6
_MAY_BE_GIVEN = {*WRITE_OPTIONS, "threads", "events"} - {"separate_files", "baseline"}


def state_path(outdir: Path, point: Point) -> Path:
    return outdir / "tuning" / f"{point.id}.json"


def read_state(outdir: Path, point: Point) -> Json:
    return read_document(path) if (path := state_path(outdir, point)).exists() else {}


def _given(words: list[str]) -> Json:
    words = re.split(r",(?=[^,=]*=)", ",".join(words)) if words else []  # A value may have commas of its own.
    if malformed := [word for word in words if "=" not in word]:
        raise SweepError(f"--with: '{malformed[0]}' is not of the form KEY=VALUE, such as compression=lz4")
    pairs = {key.strip(): value for key, _, value in (word.partition("=") for word in words)}
    given = documents.convert({"settings": pairs}, "experiment", "--with")["settings"]
    for key in (key for key in given if key not in _MAY_BE_GIVEN and not key.startswith("--")):
        raise SweepError(f"--with: {key} is no option of writing")
    return {key: value for key, value in given.items() if value not in ("auto", "default")}


def _site(options: Options) -> Site:
    """The site, with the targets that are to be tuned."""
    site = load_site(options.site, options.outdir)
    if not options.places:
        chosen = [target for target in site.targets.values() if target.kind in (*FILE_SYSTEMS, *STORES)]
        # A folder that is tuned as a file system need not be tuned as a store too.
        chosen = [t for t in chosen if t.kind not in FOLDER_STORES] or chosen
        if not chosen:
            raise SweepError(f"site {site.name} has no file system or store; name a folder to tune")
        return replace(site, targets={target.name: target for target in chosen})
    targets: dict[str, Target] = {}
    for target in choose_targets(options.places, site):
        if target.name not in site.targets:
            if target.path and not Path(target.path).is_dir():
                raise SweepError(f"{target.path} is no folder, nor one of the targets of site {site.name}")
            kind = target.kind
            if kind == "shared":
                kind = machine.storage_kind(Path(target.path), "disk" if site.scheduler["kind"] == "none" else kind)
            path = target.path and str(Path(target.path).resolve())
            name = re.sub(r"[^\w-]+", "-", Path(path or target.url).name).strip("-") or kind
            name += f"-{len(targets) + 1}" * (name in targets)
            target = replace(target, name=name, kind=kind, path=path, label=text.STORAGE_NAMES.get(kind, kind))
        if target.kind not in (*FILE_SYSTEMS, *STORES):
            raise SweepError(f"{target.url or target.path} is neither a file system nor a store, and cannot be tuned")
        targets[target.name] = target
    mounts = [*site.mounts, *(target.path for target in targets.values() if target.path)]
    return replace(site, targets=targets, mounts=mounts if site.image else [])


@dataclass(frozen=True)
class _Size:
    target: str
    nodes: int
    ranks: int


class TuningPlan:
    """Reads the result folder, and changes it only in `adopt`."""

    def __init__(self, options: Options, started: float | None = None) -> None:
        if options.budget is None:
            raise SweepError("tuning needs a budget: node-hours, such as budget=50, or a duration, such as budget=4min")
        self.options, self.store, self.site = options, Store(options.outdir), _site(options)
        self.budget, self.counts_nodes = options.budget
        self.given: Json = {"threads": 1, "fill": "batch"} | _given(options.given)
        if "events" in self.given:
            self.given.pop("fill")
        if self.given["threads"] == "fill":
            self.given["threads"] = self.site.cores
        self._started = started or time.time()
        self._estimator = Estimator(self.site, calibration(options))
        ownership.require_free(options.outdir)
        if self.store.manifests():
            raise SweepError(
                f"{options.outdir} holds a sweep, whose recommendations this would replace; choose another"
            )
        if options.install and self.site.caveat:
            raise SweepError(f"nothing is installed from site {self.site.name}, where {self.site.caveat}")
        for name in self.site.targets:
            if reason := Refusals(self.site).of(self._point(_Size(name, 1, 1), 1)):
                raise SweepError(f"--with: {reason}")
        mark = options.outdir / "tuning" / "generation"
        self._generation = secrets.token_hex(4) if options.again else mark.read_text() if mark.exists() else ""

    @cached_property
    def build(self) -> str:
        return build_of(programs.sheaf_versions(self.site))

    @cached_property
    def _key(self) -> str:
        """Another storage, workload or build is tuned anew, with a budget of its own."""
        identities = Identities(self.site, self.options.outdir)
        return digest([identities.how, identities.where, self.given, self.build, self._generation])[:8]

    def _point(self, size: _Size, seconds: float, **more: object) -> Point:
        ran = {"nodes": size.nodes, "ranks": size.ranks, "seconds": seconds} | self.given | more
        return Point("", "sheaf", "write", size.target, {}, ran)

    def _run_seconds(self, size: _Size, seconds: float, is_tuned: bool = True) -> float:
        """Modelled. Most runs have good settings, and the defaults may be far slower."""
        is_striped = is_tuned and self.site.targets[size.target].kind == "lustre"
        estimate = self._estimator.of(self._point(size, seconds, **({"stripe_count": -1} if is_striped else {})))
        return estimate.seconds - estimate.verifying

    def _price(self, nodes: int) -> int:
        """What a second on so many nodes takes of the budget."""
        return allocated_nodes(self.site, nodes) if self.counts_nodes else 1

    def _sizes(self, most: int) -> list[_Size]:
        """One writer, one node, all nodes, and on a large site a number between."""
        per_node = max(1, self.site.cores // self.given["threads"])
        counts = sorted({1, most, round(math.sqrt(most)) if most >= 9 else 1})
        sizes = []
        for name, target in self.site.targets.items():
            shapes = [(1, 1), *((nodes, nodes * per_node) for nodes in ([1] if target.is_of_one_node else counts))]
            sizes += [_Size(name, *shape) for shape in dict.fromkeys(shapes)]
        return sizes

    def _shares(self, sizes: list[_Size]) -> dict[_Size, float]:
        """Seconds for each. A size with dearer runs gets more of the budget, and fewer runs."""
        weights = {size: math.sqrt(self._price(size.nodes) * self._run_seconds(size, 2)) for size in sizes}
        return {s: self.budget * weight / sum(weights.values()) / self._price(s.nodes) for s, weight in weights.items()}

    def _least_seconds(self, size: _Size) -> float:
        briefest = _FILL_SECONDS[-1]
        defaults = _RUNS_OF_DEFAULTS * self._run_seconds(size, briefest, is_tuned=False)
        return defaults + _LEAST_RUNS * self._run_seconds(size, briefest)

    @cached_property
    def allowances(self) -> list[tuple[Point, float]]:
        """The defaults at each size, with the seconds that tuning it may take."""
        most = self.site.nodes
        while most > 1:
            shares = self._shares(self._sizes(most))
            if all(share >= self._least_seconds(size) for size, share in shares.items() if size.nodes > 1):
                break
            most //= 2
        found = []
        for size, share in self._shares(self._sizes(most)).items():
            fitting = (s for s in _FILL_SECONDS if _WANTED_RUNS * self._run_seconds(size, s) <= share)
            seconds = next(fitting, 0.5 if _LEAST_RUNS * self._run_seconds(size, 0.5) <= share else _FILL_SECONDS[-1])
            point = self._point(size, seconds)
            # Another budget decides anew, though it reuses what runs of the search it can.
            point = replace(point, id="p" + digest([self._key, self.options.budget, size.target, point.parameters]))
            found.append((point, min(share, _MOST_RUNS * self._run_seconds(size, seconds, is_tuned=False))))
        return found

    @property
    def points(self) -> list[Point]:
        return [point for point, _ in self.allowances]

    @property
    def spent(self) -> float:
        """Of the budget, by all calls."""
        own = [a for a in account.attempts(self.store.root) if a["job"].startswith(f"tune-{self._key}")]
        return float(sum(a["seconds"] * (a["nodes"] if self.counts_nodes else 1) for a in own))

    def amount(self, seconds: float) -> str:
        """A part of the budget, for people."""
        if self.counts_nodes:
            return f"{text.number(seconds / 3600)} node-hours"
        return f"{text.number(seconds / 60)} min" if self.budget >= 120 else f"{seconds:.0f} s"

    @cached_property
    def jobs(self) -> list[Job]:
        """One for each number of nodes. Together they may take what is left of the budget, and no more."""
        outdir, left = self.store.root, max(0.0, self.budget - self.spent)
        wishes = []
        for nodes in sorted({point.nodes for point in self.points}):
            own = [(point, share) for point, share in self.allowances if point.nodes == nodes]
            if todo := [(point, share) for point, share in own if not read_state(outdir, point).get("is_done")]:
                name = f"tune-{self._key}-n{nodes}"
                wishes.append((name, nodes, todo, max(0.0, sum(s for _, s in own) - account.spent(outdir, name))))
        cut = min(1.0, left / (sum(self._price(nodes) * seconds for _, nodes, _, seconds in wishes) or 1))
        jobs = []
        for name, nodes, todo, seconds in (wish for wish in wishes if wish[3] * cut >= 1):
            tuning = {
                "seconds": seconds * cut,
                "until": account.spent(outdir, name) + seconds * cut,
                # Without a queue, the budget is also that of the user's clock.
                "deadline": self._started + left if self.site.scheduler["kind"] == "none" else None,
                "shares": [share for _, share in todo],
                "all": [[point.id, point.target, point.writers] for point in self.points],
            }
            rule = {"min": 1, "max": 1, "precision": 1}
            tasks = [Task(point, rule, 0, self._estimator.of(point)) for point, _ in todo]
            jobs.append(Job(name, nodes, tasks, tuning=tuning))
        return jobs

    def adopt(self) -> None:
        write_atomically(self.store.root / "tuning" / "generation", self._generation)
