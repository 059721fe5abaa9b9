"""The checks of writing: strategies, Direct I/O, layouts, mappings, and replacing a dataset."""

from dataclasses import replace

from analysis.records.description import STRATEGIES

from ..config.errors import NoAnswerError, SweepError
from . import layouts, promises
from .caller import Events
from .promises import BrokenPromiseError
from .reaching import world
from .results import REFUSED, Finding, passed
from .trial import ENTRIES, SMALL_CLUSTERS, Trial

# Writers then share a stripe, which is the harder case, and the files stay small.
_MOST_ALIGNMENT = 64 << 10
# What sheaf says if MPI lacks what a strategy needs, and what that is.
_MPI_LACKS = {"needs MPI_THREAD_MULTIPLE": "MPI_THREAD_MULTIPLE", "creating the window": "window between these ranks"}
_WITHOUT_LOCKS = "use the strategy send-length or one-sided"
_LOCK_DOUBTS = ("cannot be shared with another host", "tasks need locks")


def _write(address: str, *options: str) -> list[str]:
    return ["write", "-o", address, "--entries", str(ENTRIES), *options]


def _contending(trial: Trial) -> list[str]:
    return [*SMALL_CLUSTERS, "--alignment", str(min(trial.probed["alignment"], _MOST_ALIGNMENT))]


def _refusal(trial: Trial, address: str, error: SweepError, expected: dict[str, Finding]) -> Finding:
    """Raises `error` unless it has one of the `expected` phrases."""
    phrase = next((phrase for phrase in expected if phrase in str(error)), None)
    if phrase is None or isinstance(error, NoAnswerError):
        raise error
    trial.require_no_trace(address)
    return replace(expected[phrase], message=str(error))


def strategy(name: str, trial: Trial) -> Finding:
    caller, address = trial.caller, trial.address(name)
    words = _write(address, "--strategy", name, *_contending(trial))
    lacks_locks = STRATEGIES[name].needs_locks and not promises.shares_locks(trial.probed)
    try:
        if STRATEGIES[name].one_process:
            written = caller.alone(*words, "--threads", str(max(2, caller.ranks)))
        else:
            written = caller.together(*words)
    except SweepError as error:
        remedy = "use another strategy, or an MPI that has it"
        expected = {said: Finding(REFUSED, f"this MPI has no {what}", remedy) for said, what in _MPI_LACKS.items()}
        if lacks_locks:
            expected[_WITHOUT_LOCKS] = Finding(REFUSED, "it needs locks that every rank sees", _WITHOUT_LOCKS)
        return _refusal(trial, address, error, expected)
    if lacks_locks:
        raise BrokenPromiseError("sheaf wrote with this strategy, although not every rank sees a lock")
    trial.accept(name, address, Events(written["ranks"] * written["threads"], ENTRIES))
    writers = f"{written['threads']} threads" if STRATEGIES[name].one_process else world(trial)
    return passed(f"{writers} wrote {written['clusters']} clusters, and the file verifies")


def tasks(trial: Trial) -> Finding:
    address, origin = trial.address("tasks"), trial.origin()
    assert trial.origin_events
    try:
        for key in ("0", "1", "0"):
            trial.caller.together("copy", origin, "-o", address, "--task", key, "--keep-clusters")
    except SweepError as error:
        refused = Finding(REFUSED, "sheaf does not count on these locks", "run all tasks of a file on one node")
        if not any(phrase in str(error) for phrase in _LOCK_DOUBTS):
            raise
        return replace(refused, message=str(error))
    if not promises.shares_locks(trial.probed):
        raise BrokenPromiseError("sheaf ran the tasks, although not every rank sees a lock")
    trial.caller.alone("commit", address, "--keys", "0-1")
    trial.verify(address, 2 * trial.origin_events.total)
    return passed(f"{world(trial)} ran two tasks, one of them twice, and the file has each once")


def direct_io(trial: Trial) -> Finding:
    address, is_offered = trial.address("direct-io"), trial.probed["direct_io"]
    try:
        trial.caller.together(*_write(address, "--direct-io", *_contending(trial)))
    except SweepError as error:
        refused = Finding(REFUSED, f"{trial.probed['file_system']} has no Direct I/O", "write without --direct-io here")
        return _refusal(trial, address, error, {} if is_offered else {"does not offer Direct I/O": refused})
    trial.accept("direct-io", address, Events(trial.caller.ranks, ENTRIES))
    return passed(f"{world(trial)} wrote past the page cache, and the file verifies")


def layout(name: str, trial: Trial) -> Finding:
    address = trial.address(f"layout-{name}")
    if not (request := layouts.try_layout(trial.caller, name, trial.probed, _write(address))):
        trial.require_no_trace(address)
        return Finding(REFUSED, f"{trial.probed['file_system']} has no stripes", "leave out the stripe options here")
    trial.accept(f"layout-{name}", address, Events(trial.caller.ranks, ENTRIES))
    return passed(f"{request.described}: read back as set, and the file verifies")


def mapping(name: str, trial: Trial) -> Finding:
    address, events = trial.address(name), Events(trial.caller.ranks, ENTRIES)
    trial.caller.together(*_write(address, "--mapping", name, "--cluster-size", "128KiB"))
    trial.accept(f"mapping-{name}", address, events)
    promises.require_values(trial.caller, trial.caller.alone("read", address), events)
    return passed(f"{world(trial)} wrote a dataset that verifies, and has the right values")


def replacing(trial: Trial) -> Finding:
    address = trial.origin()
    assert trial.origin_events
    # Every node now has the old dataset in whatever caches its client keeps.
    promises.require_values(trial.caller, trial.caller.together("read", address), trial.origin_events)
    entries, trial.origin_events = trial.other_entries(), None
    trial.origin_events = promises.replace_dataset(trial.caller, address, entries)
    return passed(f"{world(trial)} read a dataset, replaced it, and then read the new values")


def removing(trial: Trial) -> Finding:
    address, trial.origin_events = trial.origin(), None
    promises.list_and_remove(trial.caller, address)
    return passed("a dataset is listed once, and no longer after its removal")
