"""Runs one job of the tuner: for each of its sizes a search, a confirmation, and the same for the further options."""

import math
import time
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median

from analysis.records import stats, text
from analysis.records.store import Json, Point, read_document, write_document

from ..config.errors import NoAnswerError, SweepError
from ..planning.jobs import Order
from ..planning.points import digest
from ..running import account, scratch
from ..running.drivers.sheaf import Sheaf
from ..running.job import JobRun
from ..services.programs import Shell
from .plan import read_state, state_path
from .race import Found, OutOfTimeError, Run, Search, Space, confirm
from .space import spaces

# For starting, for stopping a command, for removing its file, and for the last words.
_RESERVE_SECONDS, _RESERVE_SHARE = 3.0, 0.04
# A rival that takes this many times as long as the slowest run so far has lost.
_PATIENCE = 3
# Of a size's time, if there are options both to install and to report.
_SHARE_OF_INSTALLED = 0.8


class _Unverified(Sheaf):
    verifies = False


class _JobEndsError(Exception):
    """The scheduler's limit is near, and the budget is not spent."""


class _Bench:
    """Measures one size until `end`, a time on the job's clock."""

    def __init__(self, job: "TuningRun", point: Point, part: str, end: float) -> None:
        self.job, self.point, self.part, self.end = job, point, part, end
        self.failure = ""
        self._seconds: list[float] = []

    @property
    def left(self) -> float:
        return self.end - self.job.account.seconds

    def run(self, settings: Json, stage: str, number: int, keep: float) -> Run | None:
        ran = self.point.parameters | settings
        owner = self.point.id if stage == "confirm" else [self.job.order.job.name, self.point.target]
        point = replace(self.point, id=(identity := "p" + digest([owner, self.part, stage, ran])), parameters=ran)
        store = self.job.store
        if store.problem_path(identity).exists():
            return None
        if not (path := store.record_path(identity, number)).exists():
            if not self._measure(point, stage, number, keep):
                return None
            shown = text.settings(settings) or "the defaults"
            self.job.progress(f"{stage}: {shown}", point, read_document(path))
        record = read_document(path)
        self._seconds.append(record["wall_seconds"] - record["verify_seconds"])
        entries = max(1, record["entries"])
        return Run(entries / record["seconds"], record["result"]["file_bytes"] / entries, self._seconds[-1])

    def _measure(self, point: Point, stage: str, number: int, keep: float) -> bool:
        usual = median(self._seconds) if self._seconds else point.parameters["seconds"]
        # A confirmation may run over into the time of what follows, but never over the job's budget.
        allowed = self.job.left if stage == "confirm" else self.left - keep
        if allowed < 1.5 * usual:
            raise OutOfTimeError
        patience = 10 + _PATIENCE * max(self._seconds) if self._seconds and stage == "search" else math.inf
        try:
            self.job.measure(point, number, stage == "confirm" and number == 1, min(allowed, patience), usual)
        except NoAnswerError as error:
            if patience > allowed:
                raise OutOfTimeError from None
            self.job.lose(point, error)
        except (SweepError, OSError) as error:
            self.failure = self.job.lose(point, error)
        return self.job.store.record_path(point.id, number).exists()


class TuningRun(JobRun):
    def __init__(self, order: Order, log: Path | None = None) -> None:
        super().__init__(order, log=log)
        tuning = order.job.tuning
        seconds = tuning["until"] - account.spent(order.outdir, order.job.name)
        seconds = min(seconds, (tuning["deadline"] or math.inf) - time.time())
        self.end = seconds * (1 - _RESERVE_SHARE) - _RESERVE_SECONDS
        limit = order.job.time_limit(self.site) if self.site.scheduler["kind"] != "none" else math.inf
        self._limit = limit * (1 - _RESERVE_SHARE) - _RESERVE_SECONDS
        if self._limit > self.end - 60:  # Slurm's limits are whole minutes, and the rest is not worth a job.
            self.end, self._limit = min(self.end, self._limit), math.inf
        self._lost: list[Path] = []

    @property
    def left(self) -> float:
        return self.end - self.account.seconds

    @property
    def _deadline(self) -> float:
        return time.monotonic() + self.left

    def _timeout(self, expected: float = 0.0) -> float:
        return max(0.0, min(super()._timeout(expected), self.left))

    def measure(self, point: Point, number: int, verifies: bool, seconds: float, usual: float) -> None:
        if self.made and self.account.seconds + 3 * usual > self._limit:
            raise _JobEndsError
        self.drivers = {"sheaf": Sheaf if verifies else _Unverified}
        end = time.monotonic() + seconds
        self.account.note(ahead=min(seconds, 10 + _PATIENCE * usual))
        with scratch.exclusive(self.site.targets[point.target], end) as locks:
            hint = "the budget, or the other settings' times, allow no more"
            shell = Shell(self.site, self._log(point.id), self._timeout(seconds), locks, hint, deadline=end)
            write_document(self.store.record_path(point.id, number), self._measure(point, number, shell))
        self.made += 1
        self._lost = []

    def lose(self, point: Point, error: Exception) -> str:
        log = self._log(point.id)
        self._say(f"out of the race: {error} (log: {log})")
        problem = {"status": "failed", "reason": str(error), "log": str(log.relative_to(self.store.root))}
        write_document(self.store.problem_path(point.id), problem)
        self._lost.append(self.store.problem_path(point.id))
        return f"{error} (log: {log})"

    def progress(self, what: str, point: Point, record: Json) -> None:
        rate, writers = text.decimal_size(record["bytes"] / record["seconds"]), text.counted(point.writers, "writer")
        self._say(f"[{text.duration(max(0, self.left))} left] {point.target}, {writers}, {what}: {rate}/s")

    def _contest(self, bench: _Bench, state: Json, space: Space, base: Json, start: Json) -> None:
        """Its part of `state` is stored after the search and after the confirmation, so that neither is made twice."""
        path, part, seed = state_path(self.store.root, bench.point), bench.part, self.order.seed
        if part not in state:
            if not (found := Search(bench, space, base, seed).run(start)):
                raise SweepError(f"the run to compare with has failed: {bench.failure}")
            if len(found.untried) == len(space):
                raise OutOfTimeError
            state[part] = asdict(found)
            write_document(path, state)
        if "gain" not in state[part]:
            found, gain = Found(**state[part]), None
            if found.settings != base:
                # All sizes together may show a gain by chance in one tuning of forty.
                alpha = stats.ALPHA / 2 / len(self.order.job.tuning["all"])
                gain = confirm(bench, base, found, alpha, seed)
            state[part] |= {"gain": gain and asdict(gain)}
            write_document(path, state)

    def _smaller(self, point: Point) -> Json:
        """What the search has found on this target with the next fewer writers."""
        sizes = sorted(self.order.job.tuning["all"], key=lambda size: -size[2])
        for identity, target, writers in sizes:
            found = read_state(self.store.root, replace(point, id=identity)).get("installed")
            if target == point.target and writers < point.writers and found:
                return dict(found)
        return {"settings": {}, "losers": [], "gain": None}

    def _tune(self, point: Point, seconds: float) -> None:
        state, smaller, now = read_state(self.store.root, point), self._smaller(point), self.account.seconds
        state.pop("failure", None)
        kind = self.site.targets[point.target].kind
        installed, further = spaces(point, kind, self.probes[point.target], smaller["losers"])
        if installed:
            bench = _Bench(self, point, "installed", now + seconds * (_SHARE_OF_INSTALLED if further else 1))
            self._contest(bench, state, installed, {}, smaller["settings"] if smaller.get("gain") else {})
        if further:
            base = state["installed"]["settings"] if installed and state["installed"]["gain"] else {}
            try:
                self._contest(_Bench(self, point, "further", now + seconds), state, further, base, {})
            except OutOfTimeError:
                if not installed:
                    raise
        write_document(state_path(self.store.root, point), state | {"is_done": True})

    def _note(self, point: Point, **facts: object) -> None:
        write_document(state_path(self.store.root, point), read_state(self.store.root, point) | facts)

    def _run(self) -> int:
        job = self.order.job
        shares = dict(zip((task.point.id for task in job.tasks), job.tuning["shares"], strict=True))
        for task in job.tasks:
            self.store.problem_path(task.point.id).unlink(missing_ok=True)
        try:
            passed = self.preflight() if self.left > 0 else []
            for point in (task.point for task in job.tasks if task not in passed and self.left > 0):
                self._note(point, failure=self.store.problems()[point.id]["reason"])
            todo = [task.point for task in passed if not read_state(self.store.root, task.point).get("is_done")]
            for index, point in enumerate(todo):
                try:
                    self._tune(point, self.left * shares[point.id] / sum(shares[later.id] for later in todo[index:]))
                except OutOfTimeError:
                    self._note(point, is_done=True, is_cut_short=True)
                except SweepError as error:
                    self._note(point, failure=str(error))
        except _JobEndsError:
            self.is_unfinished = True
        finally:
            # What has failed since the last good run may have failed with the node or the storage, and is tried again.
            for path in self._lost:
                path.unlink(missing_ok=True)
            self._clear([])
        return 0
