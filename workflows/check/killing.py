"""The checks of a job that is killed while it writes."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from analysis.records.store import Json

from ..config.errors import NoAnswerError, SweepError
from . import doomed, promises
from .bounded import TIMEOUT_HINT
from .caller import Events
from .promises import BrokenPromiseError
from .results import Finding, passed
from .trial import SMALL_CLUSTERS, Sample, Trial

_ENDLESS = 10**11
# From this many entries on, a writer's values do not depend on their number.
_LIKE_ENDLESS = 300_000
# The space of each cluster in the file.
_SLOT = 64 << 10
_CLUSTERS_PER_RANK = 10
_HEAD_SLOTS = 2  # The file header and the schema.
_IN_FLIGHT = 2  # For each writer: the cluster that it fills, and the one that is written behind.
_EARLIER = b"an earlier file"
_IS_LIVE = "is still writing"


def _wait_for(condition: Callable[[], object], what: str, trial: Trial) -> None:
    seconds = trial.caller.shell.timeout
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise NoAnswerError(f"{what} within {seconds:.0f} s; {TIMEOUT_HINT}")
        time.sleep(0.1)


@contextlib.contextmanager
def _doomed_job(trial: Trial, words: list[str], has_written: Callable[[], object]) -> Iterator[None]:
    """Enters once `has_written`. At the end of the block, every rank dies of SIGKILL."""
    caller = trial.caller
    # Slow compression keeps the output small, however late the kill comes.
    write = caller.command(*words, "--entries", str(_ENDLESS), "--compression", "lzma")
    script = [sys.executable, "-I", "-S", doomed.__file__, str(3 * caller.shell.timeout)]
    with caller.shell.started([*caller.launcher, *script, *write]) as job:

        def require_running() -> bool:
            if job.child.poll() is not None:
                job.output("the job that was to be killed")
                raise BrokenPromiseError("the job ended before it could be killed")
            return True

        _wait_for(lambda: require_running() and has_written(), "the job wrote too little", trial)
        yield
        require_running()


def _recover(trial: Trial, partial: Path, output: str) -> Json:
    """Empty while a job holds the file."""
    try:
        return trial.caller.alone("recover", str(partial), "-o", output)
    except SweepError as error:
        if _IS_LIVE not in str(error):
            raise
        return {}


def kill_and_recover(trial: Trial) -> Finding:
    ranks, output, saved = trial.caller.ranks, Path(trial.address("killed")), trial.address("recovered")
    partial = output.with_name(f"{output.name}.partial")
    trial.bounded(lambda: output.write_bytes(_EARLIER), "writing a file")

    def slots() -> int:
        return trial.bounded(lambda: partial.stat().st_size if partial.exists() else 0, "asking for a size") // _SLOT

    words = ["write", "-o", str(output), *SMALL_CLUSTERS, "--alignment", str(_SLOT)]
    guards = promises.shares_locks(trial.probed)
    with _doomed_job(trial, words, lambda: slots() > _HEAD_SLOTS + _CLUSTERS_PER_RANK * ranks):
        if guards and _recover(trial, partial, saved):
            raise BrokenPromiseError("sheaf recover took a file that a job was still writing: its lock was not seen")
        reached = slots() - _HEAD_SLOTS
    report: Json = {}

    def recovers() -> Json:
        trial.evict()
        report.update(_recover(trial, partial, saved))
        return report

    _wait_for(recovers, "the lock of the killed job did not end", trial)
    if trial.bounded(output.read_bytes, "reading a file") != _EARLIER:
        raise BrokenPromiseError("the killed job changed the earlier file of that name")
    if missing := sum(writer["missing_clusters"] for writer in report["writers"]):
        raise BrokenPromiseError(f"{missing} clusters that were written before the kill are lost or damaged")
    if report["clusters"] < reached - _IN_FLIGHT * ranks:
        raise BrokenPromiseError(f"only {report['clusters']} of at least {reached} clusters were recovered")
    trial.verify(saved, report["entries"])
    trial.samples.append(Sample("kill", saved, Events(min(2, ranks), _LIKE_ENDLESS), report["entries"], _ENDLESS))
    refused = "recovery was refused while the job ran; " * guards
    return passed(f"{refused}after SIGKILL it saved {report['clusters']} clusters without a gap")


def kill_in_store(trial: Trial) -> Finding:
    caller, address = trial.caller, trial.origin()
    assert trial.origin_events

    def unfinished() -> int:
        return sum(entry["unfinished"] for entry in promises.listed(caller, address))

    with _doomed_job(trial, ["write", "-o", address, "--cluster-size", "512KiB"], unfinished):
        pass
    if not caller.alone("store", "remove", "--unfinished", address)["removed"]:
        raise BrokenPromiseError("sheaf store remove --unfinished found nothing of the killed job")
    if unfinished():
        raise BrokenPromiseError("what the killed job left is still listed after its removal")
    promises.require_values(caller, caller.alone("read", address), trial.origin_events)
    return passed("a job that was replacing a dataset got SIGKILL: the old one is whole, and the rest could be freed")
