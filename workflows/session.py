"""One call of Snakemake: everything that the rules ask for."""

import contextlib
import os
import re
import shlex
import signal
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from snakemake.logging import logger

from analysis.records import ownership
from analysis.records.store import ResultError, Store
from analysis.records.text import STORAGE_NAMES, counted

from .config.errors import SweepError, exit_status, suggest
from .config.options import as_typed, parse_options
from .config.site import Site
from .planning.jobs import Job, Order, hand_down
from .planning.plan import Plan
from .running import executor, preflight, slurm
from .running.campaign import Campaign, orders_folder
from .running.scratch import try_lock
from .services.own_python import python_module
from .steps import chatter, listing
from .steps.simple import run_step
from .tuning.plan import STARTED, TuningPlan

# A job's only declared output is an empty marker: Snakemake would delete declared records before a rerun.
MARKER = ".snakemake/sheaf/{run}/{job}.done"
_CONCLUDED = "concluded"
# What Snakemake takes as it is in the name of a file.
_PLAIN_PATH = re.compile(r"[\w/.,+@=-]+")


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback through the Snakefile, which is not where the mistake is."""
    try:
        yield
    except (SweepError, ResultError, OSError) as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(1) from None


def _stop(_number: int, _frame: object) -> None:
    """Snakemake would let a job on this machine run to its end, and leave one in Slurm's queue."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Slurm and a script may both pass it on.
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            child.terminate()
    raise KeyboardInterrupt


class Session:
    """Plans only when a rule needs it, so that `figures` works without the site.

    Markers carry the name of the call. What is left to do therefore follows from the records alone, and neither a
    marker nor a Snakemake lock left by a killed call can get in the way.
    """

    def __init__(self, config: Mapping[str, Any], entries: Iterable[str]) -> None:
        if os.environ.pop(chatter.VARIABLE, None):
            chatter.show_only_news(logger)
        if slurm.DETACHED in os.environ:
            slurm.leave_own_job()
        with _reported():
            self.config = as_typed(config, entries)
            self.options = parse_options(self.config)
        executor.install()
        self.run = f"{time.strftime('%Y%m%dT%H%M%S')}-{os.getpid()}"
        self._started = float(os.environ.pop(STARTED, time.time()))
        self._plan: Plan | TuningPlan | None = None
        self._orders: dict[str, Order] = {}
        self._before: dict[str, list[str]] = {}
        self._conclusion = ""  # The step that ends this call, if it measures.
        self._has_queued_checks = False
        # A job's log lies in the result folder, unless Snakemake would take that folder's name apart.
        is_plain = _PLAIN_PATH.fullmatch(str(self.options.outdir))
        self.log = f"{self.options.outdir}/logs/{{run}}/{{job}}.log" if is_plain else MARKER.replace(".done", ".log")

    def _chain(self, plan: Plan | TuningPlan, jobs: list[Job], checks_only: bool = False) -> list[str]:
        """Each job waits for the one before it, so no two share storage, a node or the network."""
        self._plan = plan
        markers: list[str] = []
        for job in jobs:
            self._orders[job.name] = Order(job, plan.site, plan.store.root, self.options.seed, "", checks_only)
            self._before[job.name] = markers[-1:]
            markers.append(MARKER.format(run=self.run, job=job.name))
        return markers

    def _sweep(self) -> Plan:
        return self._plan if isinstance(self._plan, Plan) else Plan(self.options)

    def measurements(self, _wildcards: Any) -> list[str]:
        self._conclusion = "conclude"
        with _reported():
            return self._chain(plan := self._sweep(), plan.jobs)

    def tunings(self, _wildcards: Any) -> list[str]:
        self._conclusion = "conclude-tuning"
        with _reported():
            plan = self._plan if isinstance(self._plan, TuningPlan) else TuningPlan(self.options, self._started)
            return self._chain(plan, plan.jobs)

    def checks(self, _wildcards: Any) -> list[str]:
        with _reported():
            plan = self._sweep()
            if plan.complaints:
                raise SweepError("\nerror: ".join(plan.complaints))
            if not plan.check_jobs:
                raise SweepError(f"site {plan.site.name} can run none of the points; the target plan says why")
            return self._chain(plan, plan.check_jobs, checks_only=True)

    def predecessor(self, wildcards: Any) -> list[str]:
        return self._before.get(wildcards.job, [])

    def _check_executor(self, site: Site, submits: bool) -> None:
        if site.scheduler["kind"] == "none" and submits:
            raise SweepError(f"site {site.name} has no scheduler; leave out --profile slurm, or name a site that has")
        if site.scheduler["kind"] == "slurm" and not submits and "SLURM_JOB_ID" not in os.environ:
            raise SweepError(f"site {site.name} runs its jobs under Slurm; add --profile slurm")

    def _announce(self, plan: Plan | TuningPlan) -> None:
        site = plan.site
        partition = f" in partition {site.scheduler['partition']}" if "partition" in site.scheduler else ""
        purpose = (
            f" at scale {self.options.scale}" if isinstance(plan, Plan) else f", tuned for {plan.amount(plan.budget)}"
        )
        lines = [
            f"Site {site.name}{purpose}. {site.description}",
            f"  {counted(len(self._orders), 'job')} on up to {counted(site.nodes, 'node')} of "
            f"{counted(site.cores, 'core')}{partition}, results in {self.options.outdir}",
            *(
                f"  target {t.name}: {STORAGE_NAMES[t.kind]} at {t.path or t.url}"
                for t in site.targets.values()
                if t.path or t.url
            ),
        ]
        if isinstance(plan, Plan):
            lines += [*listing.unused_nodes(plan), *(f"warning: {line}" for line in plan.complaints)]
            lines += [f"warning: {listing.nothing_left(plan)}"] if plan.period and not self._orders else []
        print(*lines, sep="\n", file=sys.stderr, flush=True)

    def start(self, remote_executor: str | None) -> None:
        """The first change to the result folder. Snakemake calls it once, and not in a dry run."""
        if not (plan := self._plan):
            return
        submits, outdir = remote_executor is not None, self.options.outdir
        with _reported():
            if submits and remote_executor != "slurm":
                raise SweepError(f"the executor {remote_executor} cannot run a sweep's jobs; use --profile slurm")
            if self._orders:
                self._check_executor(plan.site, submits)
            if isinstance(plan, Plan) and self._conclusion:
                listing.ask_for_consent(plan)
            build = plan.build if self._orders else ""
            lock = outdir / "jobs" / "lock"
            ownership.claim(outdir)
            lock.parent.mkdir(exist_ok=True)
            # Held until this process ends, however it ends.
            if not try_lock(os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)):
                raise SweepError(f"another sweep is running in {outdir}; wait, or choose another outdir")
            campaign = executor.Executor.campaign = Campaign(plan.site, outdir, self.run)
            campaign.orders = self._orders
            if submits:
                slurm.refuse_leftovers([run.name for run in lock.parent.glob("[0-9]*")], outdir, plan.site)
                slurm.prepare_submitting(plan.site)
            hand_down(plan.site)
            self._announce(plan)
            if self._conclusion:
                plan.adopt()
            else:
                preflight.findings_of(outdir).unlink(missing_ok=True)
                self._has_queued_checks = submits
            for name, order in self._orders.items():
                self._orders[name] = replace(order, build=build)
                self._orders[name].write(campaign.path(name))
        signal.signal(signal.SIGTERM, _stop)

    def show_findings(self) -> None:
        """Those of a preflight whose jobs printed them on other nodes."""
        if self._has_queued_checks and (path := preflight.findings_of(self.options.outdir)).exists():
            print(path.read_text(), end="", file=sys.stderr, flush=True)

    def advise(self) -> None:
        """After a failure. If it has kept the last rule from running, the report is written here."""
        self.show_findings()
        if not (self._conclusion and self._orders):
            return
        if not (orders_folder(self.options.outdir, self.run) / _CONCLUDED).exists():
            exit_status(lambda: run_step(self._conclusion, self.options))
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
        files = (Path(name.format(run=wildcards.run, job=wildcards.job)).absolute() for name in (MARKER, self.log))
        order = orders_folder(self.options.outdir, wildcards.run) / f"{wildcards.job}.json"
        return self._python("job", str(order), *map(str, files))

    def command(self, name: str) -> Any:
        """A function that gives the command line of the step `name`. Snakemake leaves a function's result alone."""
        pairs = [f"{k}={','.join(map(str, v)) if isinstance(v, list) else v}" for k, v in self.config.items()]
        return lambda _wildcards: self._python(name, *pairs)

    def concluding(self, name: str) -> Any:
        """As `command`, for the last rule of a call that measures. It leaves a sign that it has run."""
        sign = shlex.quote(str(orders_folder(self.options.outdir, self.run) / _CONCLUDED))
        return lambda wildcards: f"touch {sign}; " * bool(self._orders) + str(self.command(name)(wildcards))

    @staticmethod
    def _measured(outdir: str) -> dict[str, list[str]]:
        """The files that each experiment with a record is drawn from. A point's folder changes with each record."""
        with _reported():
            store = Store(Path(outdir))
            ownership.require_free(store.root)  # Before Snakemake removes an output that it is about to make.
            found = {}
            for manifest in store.require_manifests():
                folders = [store.records_dir / point["id"] for point in manifest["points"]]
                own = [store.records_dir / point["id"] for point in manifest["points"] if point["tool"] == "sheaf"]
                sources = [store.manifest_path(manifest["id"]), Path(manifest["file"]).absolute(), *folders]
                if any(any(folder.glob("[0-9]*.json")) for folder in own):
                    found[manifest["id"]] = [str(path) for path in dict.fromkeys(sources) if path.exists()]
            return found

    def records(self, wildcards: Any) -> list[str]:
        measured = self._measured(wildcards.outdir)
        with _reported():
            if wildcards.experiment not in measured:
                known = suggest(wildcards.experiment, measured)
                raise SweepError(f"{wildcards.outdir} has no records of '{wildcards.experiment}'; {known}")
        return measured[wildcards.experiment]

    def parts(self, *patterns: str) -> Any:
        """A function that gives the folder's records, and a file of each pattern for each measured experiment."""

        def files(wildcards: Any) -> list[str]:
            names = [pattern.format(name) for name in self._measured(wildcards.outdir) for pattern in patterns]
            return [f"{wildcards.outdir}/{name}" for name in ("records", *names)]

        return files

    def file_command(self, kind: str) -> Any:
        return lambda wildcards: self._python("file", kind, *wildcards)
