"""What the checks in reframe/checks are made of.

A target's points share one job, as in a sweep: that is a few jobs a night, and strategies and ceilings are measured
in turns, so that a slow minute hits them alike. Each point then gets its own verdict from the job's records.
"""

import contextlib
import inspect
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_after, run_before, sanity_function
from reframe.core.exceptions import SanityError

from analysis.records.history import Value
from analysis.records.store import ResultError

from ..config.errors import CannotRunError, SweepError
from ..running import slurm
from ..services.own_python import python_module
from .session import tonight

__all__ = ["Check", "RoundTrip", "Step", "Verdict", "register", "tonight"]


def register(check: type["Check"], targets: Sequence[str]) -> None:
    """In place of rfm.simple_test, which warns about a parameter without values."""
    tonight().check_files.add(Path(inspect.getfile(check)).resolve())
    if targets:
        rfm.simple_test(check)


class Check(rfm.RunOnlyRegressionTest):
    """Passes unless `judge` raises SweepError. CannotRunError skips it, with the reason."""

    valid_systems = ["*"]
    valid_prog_environs = ["builtin"]
    tags = {"nightly"}
    sourcesdir = None

    def judge(self) -> None:
        raise NotImplementedError

    def examine(self) -> None:
        self.judge()

    @run_after("init")
    def sign_in(self) -> None:
        tonight().check_files.add(Path(inspect.getfile(type(self))).resolve())

    def run_step(self, *arguments: str | Path) -> None:
        self.executable = shlex.join(python_module(str(__package__), *map(str, arguments)))

    @contextlib.contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except CannotRunError as error:
            tonight().skip_reasons[self.display_name] = str(error)
            self.skip(str(error))
        except (SweepError, ResultError, OSError) as error:
            tonight().verdicts += 1
            raise SanityError(str(error)) from None

    @sanity_function
    def holds(self) -> bool:
        with self.translated():
            self.examine()
        tonight().verdicts += 1
        return True


class Step(Check):
    """A job on the site, for one target. A subclass has the parameter `target`, and names one of steps.STEPS."""

    step = ""
    exclusive_access = True

    @run_after("init")
    def wait_for_the_build(self) -> None:
        self.depends_on("Build")

    @run_before("run")
    def write_order(self) -> None:
        night = tonight()
        with self.translated():
            order = night.order(self.step, self.target)
        path = night.step_path(order.job.name, "order")
        if not self.is_dry_run():
            order.write(path)
        self.run_step("step", self.step, path, night.step_path(order.job.name, "outcome"))
        if night.site.scheduler["kind"] == "slurm":
            wanted = slurm.resources(order)
            self.num_tasks, self.num_cpus_per_task = wanted["tasks"], wanted["cpus_per_task"]
            self.time_limit = f"{wanted['runtime']}m"
            self.job.options = [f"--nodes={wanted['nodes']}", f"--comment=nightly_{night.name}_{self.step}"]
            self.job.options += [slurm.KEEP_LOG]
            self.job.options += [f"--mem={wanted['mem_mb']}M"] if wanted["mem_mb"] else []

    def judge(self) -> None:
        tonight().outcome(f"{self.step}-{self.target}")


class RoundTrip(Step):
    """A job that is its own verdict: all of its points must pass."""

    def judge(self) -> None:
        super().judge()
        tonight().completed(self.step, tonight().points[self.step][self.target])


class Verdict(Check):
    """Judges what a step recorded, and runs nothing itself. A subclass has the parameter `target`, and a `follows`."""

    local = True
    executable = "true"
    follows: type[Step]
    subject_parameter = ""  # The one that names its series, if it has any.

    def examine(self) -> None:
        """What cannot run is skipped only as long as it has no reference."""
        subject = getattr(self, self.subject_parameter) if self.subject_parameter else None
        try:
            self.judge()
        except CannotRunError as error:
            if subject:
                tonight().require_measured(f"{self.target}/{subject}/", str(error))
            raise
        if subject:
            tonight().require_measured(f"{self.target}/{subject}/")

    @run_after("init")
    def wait_for_the_job(self) -> None:
        (variant,) = self.follows.get_variant_nums(target=lambda target: target == self.target)
        self.depends_on(self.follows.variant_name(variant))

    def report(self, subject: str, metric: str, value: Value) -> None:
        """Makes `value` a performance variable, which must meet its reference if it has one."""
        night = tonight()
        self.perf_variables[metric] = sn.make_performance_function(sn.defer(round(value.value, 3)), value.unit)
        if reference := night.note(f"{self.target}/{subject}/{metric}", value):
            drop = reference.allowed_drop(night.plan.tolerance)
            self.reference[f"*:{metric}"] = (round(reference.value, 3), -drop, None, value.unit)
