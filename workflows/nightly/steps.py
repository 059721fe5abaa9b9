"""What the nightly's jobs do. Each takes an order, and raises SweepError if it finds a fault of the whole target."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from analysis.records.description import LOCK_STRATEGIES
from analysis.records.store import Json, write_document

from ..check import layouts, promises
from ..check.caller import Caller
from ..config.errors import CannotRunError, SweepError
from ..config.site import Target
from ..planning.jobs import Order
from ..running import preflight, scratch
from ..running.drivers import Driver
from ..running.job import LEAST_TIMEOUT, JobRun
from ..services import programs
from ..services.programs import Shell
from .drivers import CacheRoundTrip, ReadBack, StoreRoundTrip


def _check_layouts(order: Order, target: Target, probed: Json, shell: Shell) -> None:
    """Each must take effect where the file system has it, and be refused where it has no stripes."""
    folder, exchange = scratch.folder_of(target, order.outdir), scratch.exchange_of(order.outdir)
    caller = Caller(shell, exchange, programs.launcher(order.site, order.job.nodes, order.job.ranks), order.job.ranks)
    with scratch.temporary(exchange), scratch.temporary(folder):
        for name in layouts.names_for(probed["file_system"]):
            with contextlib.suppress(CannotRunError):
                layouts.try_layout(caller, name, probed, ["write", "-o", f"{folder}/{name}.root", "--entries", "20000"])


def check_target(order: Order) -> None:
    """The launcher, the kind of file system, its locks and its layout."""
    points = [task.point for task in order.job.tasks]
    target = order.site.targets[points[0].target]
    scratch.exchange_of(order.outdir).parent.mkdir(parents=True, exist_ok=True)
    with scratch.exclusive(target) as locks:
        log = order.outdir / "logs" / f"{order.job.name}.log"
        shell = Shell(order.site, log, order.site.timeout or LEAST_TIMEOUT, locks)
        found = preflight.probe(order, target, order.job.ranks, shell)
        if target.kind != "null":
            _check_layouts(order, target, found, shell)
    locking = sorted({point.parameters["strategy"] for point in points} & set(LOCK_STRATEGIES))
    if locking and not promises.shares_locks(found):
        raise SweepError(
            f"{found['file_system']} at {target.folder} ({found['mount_options']}) has no locks that every rank sees; "
            f"if that is intended, leave {' and '.join(locking)} out of nightly.strategies"
        )


def _run_with(driver: type[Driver], order: Order) -> None:
    JobRun(order, {"sheaf": driver}).run()


def write_and_read_back(order: Order) -> None:
    _run_with(ReadBack, order)


def check_store(order: Order) -> None:
    _run_with(StoreRoundTrip, order)


def check_caches(order: Order) -> None:
    _run_with(CacheRoundTrip, order)


def measure(order: Order) -> None:
    JobRun(order).run()


STEPS: dict[str, Callable[[Order], None]] = {
    "preflight": check_target,
    "correctness": write_and_read_back,
    "store": check_store,
    "cache": check_caches,
    "bandwidth": measure,
    "speed": measure,
    "tuned": measure,
}


def report(outcome: Path, work: Callable[[], Json | None]) -> int:
    """Leaves what became of `work` in a file: without accounting, Slurm does not tell ReFrame a job's exit status."""
    try:
        content = {"problem": None, **(work() or {})}
    except (SweepError, OSError) as error:
        content = {"problem": str(error)}
    write_document(outcome, content)
    return int(content["problem"] is not None)
