"""Follows a job in Slurm's queue to its end, for both the sweep and the nightly.

Snakemake's plugin and ReFrame each wait for ever in some states, and ReFrame cancels some jobs that only wait their
turn. So neither judges a job here.
"""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..config.documents import Json
from ..config.errors import SweepError
from ..config.slurm import client
from . import job_states
from .job_states import ENDED, Outlook

# A job's reason is that of the scheduler's last pass, and a limit may just be changing.
_CONFIRMING_SECONDS = 60
# Passing states, such as COMPLETING, are worth no word.
_QUIET_SECONDS = 30
_LEAST_PAUSE, _MOST_PAUSE = 1, 30

FORGOTTEN = "FORGOTTEN"
GIVEN_UP = "GIVEN_UP"


@dataclass(frozen=True)
class Ending:
    state: str  # One of Slurm's, FORGOTTEN if Slurm does not know any more, or GIVEN_UP.
    message: str


class Watch:
    def __init__(
        self, job: str, scheduler: Json, say: Callable[[str], None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.job = job
        self.nodes = ""
        self._clusters = client.option(scheduler, "clusters")
        self._patience = float(scheduler["patience"])
        self._say = say
        self._clock = clock
        self._started = self._due = clock()
        self._since: dict[Outlook, float] = {}  # When the job was first seen so, if it has been ever since.
        self._said: set[str] = set()

    def _recorded(self) -> str:
        """How a job ended that has left the queue. The accounting may be missing, behind, or never told."""
        with contextlib.suppress(SweepError):
            command = ["sacct", "--allocations", "--noheader", "--parsable2", f"--jobs={self.job}", "--format=State"]
            for line in client.lines(*command, clusters=self._clusters)[-1:]:
                if (state := line.split()[0]) in ENDED:  # Such as "CANCELLED by 1000".
                    return state
        return FORGOTTEN

    def _ended(self, state: str) -> Ending:
        how = "has left the queue, and Slurm does not tell how it ended" if state == FORGOTTEN else f"ended as {state}"
        return Ending(state, f"Slurm's job {self.job} {how}")

    def _give_up(self, why: str) -> Ending:
        try:
            client.lines("scancel", self.job, clusters=self._clusters)
            fate = "It has been cancelled"
        except SweepError:
            fate = f"It could not be cancelled; try `scancel {self.job}`"
        return Ending(GIVEN_UP, f"Slurm's job {self.job} {why}. {fate}")

    def _judge(self, outlook: Outlook, status: str) -> Ending | None:
        now = self._clock()
        # A hopeless job is stalled too, so that changing between the two does not start the wait anew.
        holding = {Outlook.STALLED, outlook} if outlook is not Outlook.FINE else set()
        self._since = {kind: self._since.get(kind, now) for kind in holding}
        if not holding:
            return None
        if outlook is Outlook.HOPELESS and now - self._since[outlook] >= min(_CONFIRMING_SECONDS, self._patience):
            return self._give_up(f"cannot start as it was submitted: it is {status}")
        waited = now - self._since[Outlook.STALLED]
        patience = f"{self._patience / 60:g} min"
        if waited >= self._patience:
            return self._give_up(f"made no progress for {patience}, which scheduler.patience sets: it is {status}")
        if outlook is Outlook.STALLED and waited >= _QUIET_SECONDS and status not in self._said:
            self._said.add(status)
            self._say(f"Slurm's job {self.job} is {status}. It is given up unless that changes within {patience}.")
        return None

    def look(self) -> Ending | None:
        """None while the job is worth waiting for. Call it often: it asks Slurm more rarely as the job gets older."""
        if (now := self._clock()) < self._due:
            return None
        self._due = now + min(_MOST_PAUSE, max(_LEAST_PAUSE, (now - self._started) / 20))
        try:
            if not (job := job_states.queued(self.job, self._clusters)):
                return self._ended(self._recorded())
            self.nodes = job.nodes or self.nodes
            if job.state in ENDED:
                return self._ended(job.state)
            outlook, status = job_states.outlook(job, self._clusters)
        except SweepError as error:
            outlook, status = Outlook.STALLED, f"out of sight ({error})"
        return self._judge(outlook, status)
