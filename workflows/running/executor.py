"""Snakemake's Slurm executor, with sheaf's own job script and judgement of a job's state."""

import shlex
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake.exceptions import WorkflowError
from snakemake_executor_plugin_slurm import get_submit_command
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from ..config.documents import Json
from .campaign import MAY_RECUR, UNFINISHED, Campaign
from .watch import FORGOTTEN, Ending, Watch


class Executor(plugin.Executor):
    """The plugin still submits and cancels."""

    campaign: Campaign  # The session sets it before the first job.

    def __post_init__(self) -> None:
        super().__post_init__()
        # Otherwise a shell on the login node would expand the job's command, and the paths in it.
        self.workflow.executor_settings.pass_command_as_script = True
        logs: Path = self.slurm_logdir  # type: ignore[has-type]
        if "\\" in str(logs):
            raise WorkflowError(f"Slurm would drop the backslash in {logs}; name another folder with --slurm-logdir")
        # The plugin refuses a %j in this path, and sbatch makes it absolute anyway.
        if logs.is_relative_to(Path.cwd()):
            self.slurm_logdir = logs.relative_to(Path.cwd())

    def format_job_exec(self, job: Any) -> str:
        """The rule's own command. The plugin would start Snakemake again, and quote its options unsafely."""
        return f"cd {shlex.quote(str(Path.cwd()))} && exec {job.params.command}"

    def get_account_arg(self, job: Any) -> Iterator[str]:
        """The plugin would guess an account, and refuse any where Slurm has no accounting. sbatch knows better."""
        account = job.resources.get("slurm_account")
        yield f" --account={shlex.quote(str(account))}" if account else ""

    def _ending(self, submitted: Any) -> Ending | None:
        notes = submitted.aux
        if "watch" not in notes:
            notes["watch"] = Watch(submitted.external_jobid, self.campaign.site.scheduler, self.logger.warning)
        ending: Ending | None = notes.get("ending") or notes["watch"].look()
        if ending is None or ending.state not in ("COMPLETED", FORGOTTEN):
            return ending
        # Only a job that succeeded leaves its marker, which may take a while to appear on this node.
        notes["ending"] = ending
        if (marker := Path(submitted.job.output[0])).exists():
            state = UNFINISHED if marker.read_text() == UNFINISHED else "COMPLETED"
            return Ending(state, f"Slurm's job {submitted.external_jobid} has used up its time")
        deadline = notes.setdefault("deadline", time.monotonic() + self.workflow.execution_settings.latency_wait)
        return ending if time.monotonic() > deadline else None

    def run_jobs(self, jobs: list[Any]) -> None:
        """A job whose points have turned out precise enough in earlier ones would wait in the queue for nothing."""
        for job in jobs:
            if self.campaign.begin(job.wildcards.job):
                super().run_jobs([job])
            else:
                Path(job.output[0]).touch()
                self.report_job_success(SubmittedJobInfo(job))

    def _after_loss(self, submitted: Any, ending: Ending) -> None:
        """Snakemake submits a failed job again while it has retries. An attempt that made records uses none up."""
        job, name, log = submitted.job, submitted.job.wildcards.job, str(submitted.aux["slurm_logfile"])
        if ending.state not in MAY_RECUR or not job.restart_times:
            job.attempt = job.restart_times + 1
            self.logger.warning(f"{ending.message} (log: {log}).")
        else:
            job.attempt = 0 if self.campaign.has_progressed(name) else job.attempt
            if job.attempt > job.restart_times or not self.campaign.renew(name, ending.state):
                self.logger.warning(f"{ending.message} (log: {log}). The other jobs go on without it.")
                Path(job.output[0]).touch()
                self.report_job_success(submitted)
                return
            self.logger.warning(f"{ending.message}. What it has left to do is submitted again.")
        self.report_job_error(submitted, aux_logs=[log])

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        self.next_seconds_between_status_checks = 0.5  # A watch spares Slurm by itself.
        for submitted in active_jobs:
            if not (ending := self._ending(submitted)):
                yield submitted
            elif ending.state == "COMPLETED":
                self.report_job_success(submitted)
            else:
                self._after_loss(submitted, ending)


def _submit_command(job: Any, params: Json, **options: Any) -> str:
    """Slurm would expand a % in the log's folder too."""
    log = params["slurm_logfile"].absolute()
    pattern = f"{str(log.parent).replace('%', '%%')}/{log.name}"
    return str(get_submit_command(job, params | {"slurm_logfile": pattern}, **options))


def install() -> None:
    """Snakemake makes its executor after it has read the Snakefile."""
    ExecutorPluginRegistry().get_plugin("slurm").executor = Executor
    plugin.get_submit_command = _submit_command
