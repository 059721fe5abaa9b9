"""One run of the nightly: its folder, the orders of its jobs, and what they found."""

import os
import re
import shutil
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from analysis.records.history import Reference, Value
from analysis.records.metrics import METRICS, metric_of
from analysis.records.ownership import refuse_taken
from analysis.records.store import Json, Point, Store, read_document

from ..config.errors import CannotRunError, SweepError
from ..planning.estimate import Estimator
from ..planning.jobs import Job, Order, Task
from ..planning.points import digest
from ..running import provenance, slurm
from ..running.scratch import try_lock
from . import build
from .place import Place

_KEPT_NIGHTS = 30
# How long a file made on a node may take to appear here.
_LATENCY_SECONDS = 60


def _is_night(path: Path) -> bool:
    is_named_so = re.fullmatch(r"\d{8}T\d{6}Z", path.name) and path.is_dir() and not path.is_symlink()
    return bool(is_named_so) and ((path / "steps").is_dir() or not any(path.iterdir()))


class Night:
    """Changes nothing until `begin`, so that listing the checks leaves no trace."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.plan = place.plan()
        self.site = self.plan.site
        self.name = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
        self.folder = place.folder / "nights" / self.name
        # Jobs go through this link. A result folder has its own place on each target, and with the same path every
        # night, the next one removes what a killed one left there.
        self.latest = place.folder / "latest"
        self.prefix = place.folder / "install"
        self.store = Store(self.folder)
        written = [*self.plan.targets, *self.plan.stores]
        small = {target: self.plan.correctness(target) for target in written}
        self.points = dict.fromkeys(["preflight", "correctness", "store"], small) | {
            "bandwidth": {target: self.plan.bandwidth(target) for target in written},
            "speed": {target: self.plan.speed(target) for target in self.plan.discarding},
            "tuned": {target: points for target in self.plan.file_systems if (points := self.plan.tuned(target))},
            "cache": {target: self.plan.caches(target) for target in self.plan.cached},
        }
        self.references = place.history.references()
        self.values: dict[str, Value] = {}
        self.verdicts = 0
        self.skip_reasons: dict[str, str] = {}
        self.check_files: set[Path] = set()
        self._estimator = Estimator(self.site, Store(self.latest).records())

    def begin(self) -> None:
        is_known = self.folder.parent.is_dir() and (self.place.folder / "lock").is_file()
        names = [] if is_known else ["install", "trend.png"]
        names += [] if self.latest.is_symlink() and self.latest.readlink().parent == Path("nights") else ["latest"]
        refuse_taken(self.place.folder, names, "set SHEAF_NIGHTLY to another folder")
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        # Held until this process ends, however it ends.
        if not try_lock(os.open(self.place.folder / "lock", os.O_RDWR | os.O_CREAT, 0o666)):
            raise SweepError(f"another nightly is running in {self.place.folder}; wait for it")
        earlier = sorted(filter(_is_night, self.folder.parent.iterdir()))
        if self.site.scheduler["kind"] == "slurm":
            slurm.refuse_leftovers([night.name for night in earlier], self.place.folder, self.site)
        for old in earlier[: 1 - _KEPT_NIGHTS]:
            shutil.rmtree(old)
        self.folder.mkdir()
        self.latest.unlink(missing_ok=True)
        self.latest.symlink_to(self.folder.relative_to(self.place.folder))

    def step_path(self, name: str, kind: str) -> Path:
        return self.folder / "steps" / f"{name}.{kind}.json"

    def order(self, step: str, target: str) -> Order:
        """Raises CannotRunError if the step has nothing to do."""
        planned = self.points[step][target]
        if not (points := [point for point in planned if not point.not_run]):
            raise CannotRunError(planned[0].not_run)
        count = self.repeats(step)
        tasks = [Task(p, {"min": count, "max": count, "precision": 1}, 0, self._estimator.of(p)) for p in points]
        job = Job(f"{step}-{target}", max(point.nodes for point in points), tasks)
        built = self.step_path("build", "outcome")
        version = read_document(built)["build"] if built.exists() else ""  # A dry run builds nothing.
        return Order(job, build.with_build(self.site, self.prefix), self.latest, int(self.name[:8]), version)

    def repeats(self, step: str) -> int:
        return int(self.plan.settings["repeats"]) if step in ("bandwidth", "speed", "tuned") else 1

    def outcome(self, name: str) -> Json:
        """What the job `name` reported. Raises SweepError if that is a problem, or nothing."""
        path = self.step_path(name, "outcome")
        deadline = time.monotonic() + _LATENCY_SECONDS * (self.site.scheduler["kind"] != "none")
        while not path.exists():
            if time.monotonic() > deadline:
                raise SweepError(f"the job {name} ended without a result; it crashed, was cancelled or ran out of time")
            time.sleep(1)
        if (content := read_document(path))["problem"]:
            raise SweepError(f"{content['problem']} (logs: {self.folder / 'logs'})")
        return content

    def records(self, step: str, point: Point) -> list[Json]:
        """Raises CannotRunError if the site cannot run the point, and SweepError if it failed or lacks repeats."""
        if point.not_run:
            raise CannotRunError(point.not_run)
        if problem := self.store.problems().get(point.id):
            if problem["status"] == "not-run":
                raise CannotRunError(problem["reason"])
            raise SweepError(f"{problem['reason']} (log: {self.folder / problem['log']})")
        if len(records := self.store.records_of(point.id)) < self.repeats(step):
            raise SweepError(f"its job had time for {len(records)} of {self.repeats(step)} repeats")
        return records

    def completed(self, step: str, points: list[Point]) -> list[Point]:
        """Those that the site can run: it may lack Direct I/O. Raises if one of them failed, or if none is left."""
        done, reasons = [], []
        for point in points:
            try:
                self.records(step, point)
                done.append(point)
            except CannotRunError as error:
                reasons.append(str(error))
        if not done:
            raise CannotRunError(reasons[0] if reasons else "no strategy can run on this target")
        return done

    def _rate(self, step: str, point: Point, metric: str, unit: str) -> Value:
        factor = dict(METRICS[metric].units)[unit]
        rates = [metric_of(record, metric) / factor for record in self.records(step, point)]
        # The environment is no part of the shape: a change there is what the nightly should notice.
        is_warm = any(record["page_cache"] == "warm" for record in self.records(step, point))
        return Value.of(rates, unit, digest(point.parameters) + "-warm" * is_warm)

    def bandwidth(self, point: Point) -> Value:
        return self._rate("bandwidth", point, "bandwidth", "MB/s")

    def entry_rate(self, point: Point) -> Value:
        return self._rate("speed", point, "entry_rate", "entries/s")

    def require_measured(self, prefix: str, reason: str = "") -> None:
        """A series with a reference is a promise, and a night without its value has not kept it."""
        if missing := [name for name in self.references if name.startswith(prefix) and name not in self.values]:
            raise SweepError(
                f"{', '.join(missing)} went unmeasured{': ' * bool(reason)}{reason}. If that is intended, drop the "
                "reference with `sheaf-sweep nightly forget`"
            )

    def note(self, series: str, value: Value) -> Reference | None:
        """Adds tonight's value to the history, and returns the reference that it must meet, if there is one."""
        reference = self.references.get(series)
        if reference and reference.shape == value.shape:
            value = replace(value, floor=reference.value * (1 - reference.allowed_drop(self.plan.tolerance)))
        self.values[series] = value
        about = {"site": self.site.name, "build": self.outcome("build")["build"], "commit": provenance.now()["commit"]}
        self.place.history.record(self.name, self.values, about)
        return reference if value.floor else None
