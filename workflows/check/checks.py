"""The table of checks, and how one storage goes through it."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

from analysis.records.description import FOLDER_STORES, MAPPINGS, STRATEGIES

from ..config.errors import CannotRunError, NoAnswerError, SweepError
from . import caching, killing, plain_root, reaching, writing
from .layouts import LAYOUTS, names_for
from .promises import BrokenPromiseError, DamageError
from .results import FAILED, NOT_TRIED, PASSED, Finding, passed
from .trial import Trial

_DAMAGE = "keep data off this storage until the cause is known, and look at the logs of its clients and servers"
_SILENCE = "see whether the storage's servers are up; if it is only slow, give a longer --timeout"
_LAUNCHER = (
    "give a launcher that fits sheaf's MPI, such as --launcher 'mpiexec -n {ranks}' or 'srun --mpi=pmi2 -N {nodes} "
    "-n {ranks}', on nodes that reach the storage; --ranks 1 needs none"
)
_STRATEGY = "if the other strategies pass, use one of those; if none does, " + _DAMAGE
_LAYOUT = "let this user set layouts (CephFS: the capability p), or set them on the folder and leave out the options"
_CACHE = "keep caches of this kind elsewhere; the log has sheaf's warnings"
# Causes that any check may meet, by a phrase of their message.
_CAUSES = {
    "No space left on device": "free some space, or choose another folder",
    "Disk quota exceeded": "raise the quota, or choose another folder",
    "Read-only file system": "choose a folder that is mounted for writing",
    "Permission denied": "choose a place that this user may write in",
    "cannot start sheaf": "put sheaf on PATH, or name it under 'programs' in the site",
}
# The start of the message about a command that failed, which has no path yet.
_ENDING = re.compile(r"[\w' ]+ (ended with status|was killed by signal) \d+")


@dataclass(frozen=True)
class Check:
    name: str
    applies: Callable[[Trial], bool]
    attempt: Callable[[Trial], Finding]
    remedy: str  # If it raises.
    is_basic: bool = False  # It always runs, and the others only if it does not fail.


def _on(*families: str) -> Callable[[Trial], bool]:
    return lambda trial: trial.family in families


def _has_layout(name: str, trial: Trial) -> bool:
    return trial.family == "files" and name in names_for(trial.probed.get("file_system", ""))


_ALL = _on("files", "store", "server")
CHECKS = [
    Check("access", _ALL, reaching.access, "see that the place exists, is up, and takes this user's credentials", True),
    Check("launcher", _ALL, reaching.launcher, _LAUNCHER, True),
    Check("locks", _on("files"), reaching.locks, _LAUNCHER),
    Check("locks-across-nodes", _on("files"), reaching.locks_across_nodes, _LAUNCHER),
    *(Check(f"strategy-{name}", _on("files"), partial(writing.strategy, name), _STRATEGY) for name in STRATEGIES),
    *(Check(f"mapping-{name}", _on("store"), partial(writing.mapping, name), _DAMAGE) for name in MAPPINGS),
    Check("direct-io", _on("files"), writing.direct_io, "write without --direct-io here"),
    *(Check(f"layout-{name}", partial(_has_layout, name), partial(writing.layout, name), _LAYOUT) for name in LAYOUTS),
    Check("tasks", _on("files"), writing.tasks, "do not write shared files here; " + _DAMAGE),
    Check("kill", _on("files"), killing.kill_and_recover, "do not count on sheaf recover here; " + _DAMAGE),
    Check("kill", _on("store"), killing.kill_in_store, _DAMAGE),
    Check("replace", _on("files", "store"), writing.replacing, "write each version under a new name here"),
    Check("cache-pages", _ALL, partial(caching.cache, "pages"), _CACHE),
    Check(
        "cache-journal",
        lambda trial: trial.family != "store" or trial.target.kind in FOLDER_STORES,
        partial(caching.cache, "journal"),
        _CACHE,
    ),
    Check("remove", _on("store"), writing.removing, "let this user list and delete in the store"),
    Check("root", _ALL, plain_root.read_with_root, "see that this ROOT is 6.36 or later; if it is, " + _DAMAGE),
]
NAMES = list(dict.fromkeys(check.name for check in CHECKS))


@dataclass(frozen=True)
class Result:
    name: str
    finding: Finding
    seconds: float = 0.0
    is_reached: bool = True  # False for all that follow a signal, or a failure that ends the checks of a storage.


def _failure(error: Exception, remedy: str) -> Finding:
    text = str(error)
    if isinstance(error, BrokenPromiseError):
        return Finding(FAILED, text, remedy)
    if isinstance(error, NoAnswerError):
        return Finding(FAILED, text, _SILENCE)
    if isinstance(error, DamageError) or "was changed while it was being written" in text:
        return Finding(FAILED, "what was written does not verify", _DAMAGE, text)
    if cause := next((phrase for phrase in _CAUSES if phrase in text), None):
        return Finding(FAILED, cause, _CAUSES[cause], text)
    ending = _ENDING.match(text)
    return Finding(FAILED, ending[0] if ending else "it could not be carried out", remedy, text)


def _attempt(name: str, work: Callable[[], Finding], remedy: str) -> Result:
    start = time.monotonic()
    try:
        finding = work()
    except CannotRunError as error:
        finding = Finding(NOT_TRIED, str(error))
    except (SweepError, OSError) as error:
        finding = _failure(error, remedy)
    return Result(name, finding, time.monotonic() - start)


def _still_answers(trial: Trial) -> bool:
    try:
        trial.probe(trial.caller.alone)
    except (SweepError, OSError):
        return False
    return True


def due(trial: Trial, chosen: Collection[str]) -> Iterator[Check]:
    return (check for check in CHECKS if (check.is_basic or check.name in chosen) and check.applies(trial))


def run_checks(trial: Trial, chosen: Collection[str]) -> Iterator[Result]:
    obstacle = ""
    for check in due(trial, chosen):
        if obstacle:
            yield Result(check.name, Finding(NOT_TRIED, obstacle), is_reached=False)
            continue
        result = _attempt(check.name, partial(check.attempt, trial), check.remedy)
        finding = result.finding
        if finding.status == FAILED and trial.launch.has_lost_its_job():
            obstacle = "Slurm has ended the job"
            remedy = "this says nothing about the storage; run the check again"
            result = replace(result, finding=replace(finding, detail=obstacle, remedy=remedy))
        elif finding.remedy == _SILENCE and trial.probed:
            if _still_answers(trial):  # Then the ranks, or this very feature, are stuck.
                result = replace(result, finding=replace(finding, remedy=f"give a longer --timeout; or {check.remedy}"))
            else:
                obstacle = "the storage has stopped answering"
        if check.is_basic and (finding.status == FAILED or not trial.probed):
            obstacle = f"'{check.name}' must pass first"
        yield result


def clean_up(trial: Trial) -> Result:
    def work() -> Finding:
        trial.clean_up()
        return passed("nothing of the check is left")

    result = _attempt("clean-up", work, "")
    if result.finding.status == PASSED:
        return result
    return replace(result, finding=replace(result.finding, remedy=f"remove what is named {trial.name}* there"))
