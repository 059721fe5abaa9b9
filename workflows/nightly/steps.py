"""What the nightly's jobs do. Each takes an order, and raises SweepError if it finds a fault of the whole target."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from analysis.store import Json, write_document

from ..config.site import STRIPED
from ..errors import SweepError
from ..planning.jobs import Order
from ..running import preflight, scratch
from ..running.drivers import Driver, Setting
from ..running.drivers.sheaf import Sheaf
from ..running.job import LEAST_TIMEOUT, JobRun
from ..running.programs import Shell
from .drivers import CacheRoundTrip, ReadBack, StoreRoundTrip

_STRIPES = {"stripe_count": 2, "stripe_size": 1 << 20}


def _check_layout(order: Order, shell: Shell) -> None:
    """Stripes must take effect where the file system has them, and be refused where it has not."""
    point = max((task.point for task in order.job.tasks), key=lambda point: point.ranks)
    target = order.site.targets[point.target]
    striped = replace(point, parameters=point.parameters | _STRIPES | {"strategy": "send-metadata", "direct_io": False})
    folder, exchange = scratch.folder_of(target, order.outdir), scratch.exchange_of(order.outdir)
    with scratch.temporary(exchange), scratch.temporary(folder):
        try:
            layout = Sheaf(Setting(striped, order.site, folder, exchange)).measure(shell).result["layout"]
        except SweepError as error:
            if target.kind not in STRIPED and "stripe" in str(error):
                return
            raise
    if target.kind not in STRIPED:
        raise SweepError(f"sheaf accepted stripes on {layout['file_system']}, which has none")
    if (found := {name: layout[name] for name in _STRIPES}) != _STRIPES:
        raise SweepError(f"a file made with {_STRIPES} has the layout {found}")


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
            _check_layout(order, shell)
    locking = sorted({point.parameters["strategy"] for point in points} & set(preflight.LOCK_STRATEGIES))
    if locking and not (found["locks"] and found["shared"]):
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
}


def report(outcome: Path, work: Callable[[], Json | None]) -> int:
    """Leaves what became of `work` in a file: without accounting, Slurm does not tell ReFrame a job's exit status."""
    try:
        content = {"problem": None, **(work() or {})}
    except (SweepError, OSError) as error:
        content = {"problem": str(error)}
    write_document(outcome, content)
    return int(content["problem"] is not None)
