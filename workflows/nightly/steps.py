"""What the nightly's jobs do. Each takes an order, and raises SweepError if it finds a fault of the whole target."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from analysis.store import Json, write_document

from ..config.site import STRIPED
from ..errors import SweepError
from ..planning.jobs import Order
from ..running import preflight, programs, scratch
from ..running.drivers import Driver, Setting
from ..running.drivers.sheaf import Sheaf
from ..running.job import JobRun
from ..running.programs import Shell

_STRIPES = {"stripe_count": 2, "stripe_size": 1 << 20}
_LEAST_TIMEOUT = 600


class _ReadBack(Sheaf):
    """Also reads the output, and compares its values with those of a file that ROOT's own writer made."""

    _expected: ClassVar[dict[tuple[int, int], str]] = {}

    def _digest(self, file: str, shell: Shell) -> str:
        path = self.exchange / "read.json"
        command = [*programs.program(self.site, "sheaf"), "read", file, "--json", str(path)]
        return str(shell.record(command, "sheaf read", path)["digest"])

    def _roots_digest(self, shell: Shell) -> str:
        """The synthetic values depend on the writer's number, and the digest not on the order of entries."""
        writers, entries = size = self.point.writers, self.parameters["entries"]
        if size not in self._expected:
            file = str(self.folder / "expected.root")
            options = ["--baseline", "root", "--threads", str(writers), "--entries", str(entries)]
            shell.run([*programs.program(self.site, "sheaf"), "write", "-o", file, *options], "ROOT's own writer")
            self._expected[size] = self._digest(file, shell)
        return self._expected[size]

    def verify(self, result: Json, shell: Shell) -> None:
        super().verify(result, shell)
        found, expected = self._digest(result["outputs"][0], shell), self._roots_digest(shell)
        if found != expected:
            raise SweepError(f"the values read back have the digest {found}, and those of ROOT's own writer {expected}")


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
        shell = Shell(order.site, log, order.site.timeout or _LEAST_TIMEOUT, locks)
        found = preflight.probe(order, target, order.job.ranks, shell)
        if target.kind != "null":
            _check_layout(order, shell)
    locking = sorted({point.parameters["strategy"] for point in points} & set(preflight.LOCK_STRATEGIES))
    if locking and not (found["locks"] and found["shared"]):
        raise SweepError(
            f"{found['file_system']} at {target.folder} ({found['mount_options']}) has no locks that every rank sees; "
            f"if that is intended, leave {' and '.join(locking)} out of nightly.strategies"
        )


def write_and_read_back(order: Order) -> None:
    drivers: dict[str, type[Driver]] = {"sheaf": _ReadBack}
    JobRun(order, drivers).run()


def measure(order: Order) -> None:
    JobRun(order).run()


STEPS: dict[str, Callable[[Order], None]] = {
    "preflight": check_target,
    "correctness": write_and_read_back,
    "bandwidth": measure,
}


def report(outcome: Path, work: Callable[[], Json | None]) -> int:
    """Leaves what became of `work` in a file: without accounting, Slurm does not tell ReFrame a job's exit status."""
    try:
        content = {"problem": None, **(work() or {})}
    except (SweepError, OSError) as error:
        content = {"problem": str(error)}
    write_document(outcome, content)
    return int(content["problem"] is not None)
