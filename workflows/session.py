"""One call of Snakemake: everything that the rules ask for."""

import contextlib
import math
import os
import shlex
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from analysis.store import ResultError

from .config.documents import PACKAGE
from .config.options import parse_options
from .errors import SweepError
from .planning.jobs import Order
from .planning.plan import Plan
from .running.scratch import try_lock

# A job's only declared output is an empty marker: Snakemake would delete declared records before a rerun.
MARKER = ".snakemake/sheaf/{run}/{job}.done"


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback through the Snakefile, which is not where the mistake is."""
    try:
        yield
    except (SweepError, ResultError, OSError) as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from None


class Session:
    """Plans only when a rule needs it, so that `figures` works without the site and a job does not plan again.

    Markers carry the name of the call. What is left to do therefore follows from the records alone, and neither a
    marker nor a Snakemake lock left by a killed call can get in the way.
    """

    def __init__(self, config: Mapping[str, Any]) -> None:
        with _reported():
            self.options = parse_options(config)
        self.config = config
        self.run = f"{time.strftime('%Y%m%dT%H%M%S')}-{os.getpid()}"
        self._orders: dict[str, Order] = {}
        self._before: dict[str, list[str]] = {}
        self._measures = False

    @cached_property
    def _plan(self) -> Plan:
        return Plan(self.options)

    def _chain(self, checks_only: bool) -> list[str]:
        """Each job waits for the one before it, so no two share storage, a node or the network."""
        markers: list[str] = []
        with _reported():
            plan = self._plan
            for job in plan.check_jobs if checks_only else plan.jobs:
                self._orders[job.name] = Order(job, plan.site, plan.store.root, self.options.seed, "", checks_only)
                self._before[job.name] = markers[-1:]
                markers.append(MARKER.format(run=self.run, job=job.name))
            if checks_only and not markers:
                raise SweepError(f"site {plan.site.name} can run none of the points; the target plan says why")
        return markers

    def measurements(self, _wildcards: Any) -> list[str]:
        self._measures = True
        return self._chain(checks_only=False)

    def checks(self, _wildcards: Any) -> list[str]:
        return self._chain(checks_only=True)

    def predecessor(self, wildcards: Any) -> list[str]:
        return self._before.get(wildcards.job, [])

    def _order_path(self, run: str, job: str) -> Path:
        return self.options.outdir / "jobs" / run / f"{job}.json"

    def _order(self, wildcards: Any) -> Order:
        return self._orders.get(wildcards.job) or Order.read(self._order_path(wildcards.run, wildcards.job))

    def start(self) -> None:
        """The first change to the result folder. Snakemake calls it once, and not in a dry run."""
        if not (self._measures or self._orders):
            return
        with _reported():
            build = self._plan.build if self._orders else ""
            lock = self.options.outdir / "jobs" / "lock"
            lock.parent.mkdir(parents=True, exist_ok=True)
            # Held until this process ends, however it ends.
            if not try_lock(os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)):
                raise SweepError(f"another sweep is running in {self.options.outdir}; wait, or choose another outdir")
            if self._measures:
                self._plan.adopt()
            for name, order in self._orders.items():
                replace(order, build=build).write(self._order_path(self.run, name))

    def resource(self, name: str) -> Any:
        """A function that gives a job's value of the Snakemake resource `name`."""

        def value(wildcards: Any) -> int | str | None:
            order = self._order(wildcards)
            job, site = order.job, order.site
            if site.scheduler["kind"] == "none":
                return None
            values: dict[str, int | str | None] = {
                "nodes": job.nodes,
                "tasks": job.ranks,
                "cpus_per_task": max(1, site.processors * job.nodes // job.ranks),
                "runtime": math.ceil(job.time_limit(site, order.checks_only) / 60),
                "mpi": site.launcher[0],  # Without it, the Slurm plugin wraps the job in `srun -n1`.
                "slurm_partition": site.scheduler.get("partition"),
                "slurm_account": site.scheduler.get("account"),
                "qos": site.scheduler.get("qos"),
                "constraint": site.scheduler.get("constraint"),
                "slurm_extra": shlex.join(["--exclusive", *site.scheduler["options"]]),
            }
            return values[name]

        return value

    @staticmethod
    def _python(*arguments: str) -> str:
        path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
        return shlex.join(["env", f"PYTHONPATH={path}", sys.executable, "-P", "-m", str(__package__), *arguments])

    def job_command(self, wildcards: Any) -> str:
        return self._python("job", str(self._order_path(wildcards.run, wildcards.job)))

    def command(self, name: str) -> Any:
        """A function that gives the command line of the step `name`. Snakemake leaves a function's result alone."""
        pairs = [f"{k}={','.join(map(str, v)) if isinstance(v, list) else v}" for k, v in self.config.items()]
        return lambda _wildcards: self._python(name, *pairs)
