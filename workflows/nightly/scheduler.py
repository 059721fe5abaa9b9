"""ReFrame's Slurm scheduler, with sheaf's own judgement of a job's state."""

import time
from typing import Any

from reframe.core.backends import register_scheduler
from reframe.core.exceptions import JobError
from reframe.core.logging import getlogger
from reframe.core.schedulers.slurm import SlurmJobScheduler

from ..running.watch import FORGOTTEN, GIVEN_UP, Watch
from .session import SCHEDULER, tonight

# What stalled one job will stall the next, and a night has many.
_PATIENCE_AFTER_GIVING_UP = 120


@register_scheduler(SCHEDULER)
class Scheduler(SlurmJobScheduler):
    """ReFrame still submits and cancels. It has no public way to set a job's state."""

    def __init__(self) -> None:
        super().__init__()
        self._watches: dict[str, Watch] = {}
        self._has_given_up = False

    def _watch(self, job: str) -> Watch:
        if job not in self._watches:
            settings = dict(tonight().site.scheduler)
            if self._has_given_up:
                settings["patience"] = min(settings["patience"], _PATIENCE_AFTER_GIVING_UP)
            self._watches[job] = Watch(job, settings, getlogger().warning)
        return self._watches[job]

    def poll(self, *jobs: Any) -> None:
        for job in (job for job in jobs if job is not None and not self.finished(job)):
            watch = self._watch(job.jobid)
            if ending := watch.look():
                job._state, job._nodespec, job._completion_time = ending.state, watch.nodes, time.time()
                self._has_given_up |= ending.state == GIVEN_UP
                # A job that ran to its end tells in a file what it found.
                if ending.state not in ("COMPLETED", "FAILED", FORGOTTEN):
                    job._exception = JobError(ending.message)

    def finished(self, job: Any) -> bool:
        return job.state is not None
