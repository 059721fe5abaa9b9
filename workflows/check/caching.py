"""The check of a cache. It lies on the storage with its origin, or for a server, on this machine."""

from analysis.records.store import Json

from ..running import rooms
from . import promises
from .promises import BrokenPromiseError
from .results import NOT_TRIED, Finding, passed
from .trial import Trial


def _require_values(trial: Trial, read: Json) -> None:
    if trial.origin_events:
        promises.require_values(trial.caller, read, trial.origin_events)
    elif read["digest"] != trial.probed["digest"]:
        raise BrokenPromiseError("the values read through the cache differ from those read without it")


def cache(kind: str, trial: Trial) -> Finding:
    caller, is_server = trial.caller, trial.family == "server"
    if kind == "journal" and trial.family == "files" and not promises.shares_locks(trial.probed):
        return Finding(NOT_TRIED, "a journal needs locks that every rank sees", "use --cache-kind pages here")
    place = str(caller.private / f"cache-{trial.name}") if is_server else trial.address(rooms.CACHE)
    reading = ["read", trial.origin(), *trial.reading, "--cache", place, "--cache-kind", kind]
    filling = caller.alone if is_server else caller.together
    _require_values(trial, filling(*reading))
    trial.evict()
    warm = caller.alone(*reading)  # It needs what every rank has stored.
    _require_values(trial, warm)
    if missed := warm["source_bytes"]:
        total = missed + warm["cache_bytes"]
        raise BrokenPromiseError(f"the second read took {missed} of {total} page bytes from the origin")
    if not trial.is_read_only:
        trial.write_origin()
        _require_values(trial, filling(*reading))
    promises.clear_cache(caller, place)
    noticed = "" if trial.is_read_only else ", noticed a replaced origin,"
    return passed(f"{'a cache on this machine' if is_server else 'it'} served a second read{noticed} and was cleared")
