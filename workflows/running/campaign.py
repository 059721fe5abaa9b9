"""The jobs of one call, and what each is told when it has to be submitted again."""

from dataclasses import replace
from pathlib import Path

from analysis.records.store import Store

from ..config.site import Site
from ..planning.jobs import Order
from . import account
from .job import lacks_repeats
from .ledger import Ledger
from .watch import FORGOTTEN

# In the marker of a job that has stopped before its time limit, with work left.
UNFINISHED = "UNFINISHED"
# Endings that say nothing against another attempt. Somebody meant a cancellation, and memory will not grow.
MAY_RECUR = (UNFINISHED, FORGOTTEN, "TIMEOUT", "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "FAILED")


def orders_folder(outdir: Path, run: str) -> Path:
    return outdir / "jobs" / run


class Campaign:
    def __init__(self, site: Site, outdir: Path, run: str) -> None:
        self.site, self.store, self.folder = site, Store(outdir), orders_folder(outdir, run)
        self.orders: dict[str, Order] = {}
        self._records_before: dict[str, int] = {}

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _records(self) -> int:
        return sum(1 for _ in self.store.records_dir.glob("*/[0-9]*.json"))

    def begin(self, name: str) -> bool:
        """Before each attempt. False if the job has nothing to measure, and nothing to remove."""
        self._records_before[name] = self._records()
        job = self.orders[name].job
        if not all(task.follows for task in job.tasks) or Ledger(self.site, self.store.root).others(job.keep):
            return True
        return any(lacks_repeats(task, self.store) for task in job.tasks)

    def has_progressed(self, name: str) -> bool:
        return self._records() > self._records_before[name]

    def renew(self, name: str, ending: str) -> bool:
        """Rewrites the job's order for another attempt. False if its budget allows none."""
        order = self.orders[name]
        job = order.job
        if job.tuning:
            if (left := job.tuning["until"] - account.spent(self.store.root, name)) < 30:
                return False
            job = replace(job, tuning=job.tuning | {"seconds": left})
        elif ending in (UNFINISHED, "TIMEOUT"):
            job = replace(job, stretch=2 * job.stretch)
        self.orders[name] = replace(order, job=job)
        self.orders[name].write(self.path(name))
        return True
