"""One call of Snakemake: everything that the rules ask for."""

import contextlib
import os
import shlex
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from analysis.records import ownership
from analysis.records.store import ResultError
from analysis.records.text import STORAGE_NAMES, counted

from .config.errors import SweepError
from .config.options import as_typed, parse_options
from .planning.jobs import Order, hand_down
from .planning.plan import Plan
from .running import executor, preflight, slurm
from .running.scratch import try_lock
from .services.own_python import python_module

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
    """Plans only when a rule needs it, so that `figures` works without the site.

    Markers carry the name of the call. What is left to do therefore follows from the records alone, and neither a
    marker nor a Snakemake lock left by a killed call can get in the way.
    """

    def __init__(self, config: Mapping[str, Any], entries: Iterable[str]) -> None:
        with _reported():
            self.config = as_typed(config, entries)
            self.options = parse_options(self.config)
        executor.install()
        self.run = f"{time.strftime('%Y%m%dT%H%M%S')}-{os.getpid()}"
        self._orders: dict[str, Order] = {}
        self._before: dict[str, list[str]] = {}
        self._measures = False
        self._has_queued_checks = False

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

    def _check_executor(self, submits: bool) -> None:
        site = self._plan.site
        if site.scheduler["kind"] == "none" and submits:
            raise SweepError(f"site {site.name} has no scheduler; leave out --profile slurm, or name a site that has")
        if site.scheduler["kind"] == "slurm" and not submits and "SLURM_JOB_ID" not in os.environ:
            raise SweepError(f"site {site.name} runs its jobs under Slurm; add --profile slurm")

    def _announce(self) -> None:
        site = self._plan.site
        partition = f" in partition {site.scheduler['partition']}" if "partition" in site.scheduler else ""
        lines = [
            f"Site {site.name} at scale {self.options.scale}. {site.description}",
            f"  {counted(len(self._orders), 'job')} on up to {counted(site.nodes, 'node')} of "
            f"{counted(site.cores, 'core')}{partition}, results in {self.options.outdir}",
            *(
                f"  target {t.name}: {STORAGE_NAMES[t.kind]} at {t.path or t.url}"
                for t in site.targets.values()
                if t.path or t.url
            ),
        ]
        print(*lines, sep="\n", file=sys.stderr, flush=True)

    def start(self, remote_executor: str | None) -> None:
        """The first change to the result folder. Snakemake calls it once, and not in a dry run."""
        if not (self._measures or self._orders):
            return
        submits = remote_executor is not None
        with _reported():
            if submits and remote_executor != "slurm":
                raise SweepError(f"the executor {remote_executor} cannot run a sweep's jobs; use --profile slurm")
            if self._orders:
                self._check_executor(submits)
            build = self._plan.build if self._orders else ""
            lock = self.options.outdir / "jobs" / "lock"
            ownership.claim(self.options.outdir)
            lock.parent.mkdir(exist_ok=True)
            # Held until this process ends, however it ends.
            if not try_lock(os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)):
                raise SweepError(f"another sweep is running in {self.options.outdir}; wait, or choose another outdir")
            if submits:
                site = self._plan.site
                slurm.refuse_leftovers([run.name for run in lock.parent.glob("[0-9]*")], self.options.outdir, site)
                slurm.prepare_submitting(site)
                executor.Executor.scheduler = site.scheduler
            hand_down(self._plan.site)
            self._announce()
            if self._measures:
                self._plan.adopt()
            else:
                preflight.findings_of(self.options.outdir).unlink(missing_ok=True)
                self._has_queued_checks = submits
            for name, order in self._orders.items():
                replace(order, build=build).write(self._order_path(self.run, name))

    def show_findings(self) -> None:
        """Those of a preflight whose jobs printed them on other nodes."""
        if self._has_queued_checks and (path := preflight.findings_of(self.options.outdir)).exists():
            print(path.read_text(), end="", file=sys.stderr, flush=True)

    def advise(self) -> None:
        """After a failure. Snakemake's own message says neither what was found nor that nothing is lost."""
        self.show_findings()
        if self._measures and self._orders:
            print("Finished repeats are kept; the same command runs what is missing.", file=sys.stderr)

    def resource(self, name: str) -> Any:
        """A function that gives a job's value of the Snakemake resource `name`."""

        def value(wildcards: Any) -> int | str | None:
            order = self._orders[wildcards.job]
            if order.site.scheduler["kind"] == "none":
                return 0 if name == "mem_mb" else None  # Snakemake takes no None for a size.
            return slurm.resources(order)[name]

        return value

    @staticmethod
    def _python(*arguments: str) -> str:
        return shlex.join(python_module(str(__package__), *arguments))

    def job_command(self, wildcards: Any) -> str:
        marker = Path(MARKER.format(run=wildcards.run, job=wildcards.job)).absolute()
        return self._python("job", str(self._order_path(wildcards.run, wildcards.job)), str(marker))

    def command(self, name: str) -> Any:
        """A function that gives the command line of the step `name`. Snakemake leaves a function's result alone."""
        pairs = [f"{k}={','.join(map(str, v)) if isinstance(v, list) else v}" for k, v in self.config.items()]
        return lambda _wildcards: self._python(name, *pairs)
