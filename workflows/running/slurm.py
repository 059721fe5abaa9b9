"""What jobs ask Slurm for, and what must be known or put right around them."""

import math
import os
import shlex
import signal
import sys
import time
from collections.abc import Collection
from pathlib import Path

from ..config.errors import SweepError
from ..config.site import Site
from ..config.slurm import client
from ..planning.jobs import Order, allocated_nodes
from ..services.programs import cpus_per_rank

_ONE_THREAD_A_CORE = ("SLURM_HINT", "SBATCH_HINT", "SLURM_THREADS_PER_CORE", "SBATCH_THREADS_PER_CORE")
# After a requeue, the log keeps what the earlier attempts wrote.
KEEP_LOG = "--open-mode=append"


# Set in the job that waits for a campaign's other jobs.
DETACHED = "SHEAF_DETACHED"
# What says which Slurm is meant, and how the user wants its cores used.
_KEPT_VARIABLES = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_HINT")


def leave_own_job() -> None:
    """For a process that is itself a job, whose shape and export rules the jobs that it submits must not inherit."""
    for name in list(os.environ):
        if name.startswith("SLURM_") and not name.startswith(_KEPT_VARIABLES):
            del os.environ[name]


def resources(order: Order) -> dict[str, int | str | None]:
    """A job's request, in the names of Snakemake's Slurm plugin. None leaves the choice to Slurm."""
    job, site, scheduler = order.job, order.site, order.site.scheduler
    nodes, per_node = allocated_nodes(site, job.nodes), min(math.ceil(job.ranks / job.nodes), site.processors)
    tasks = nodes * per_node
    return {
        "nodes": nodes,
        "tasks": tasks,
        "cpus_per_task": cpus_per_rank(site, per_node),
        "runtime": math.ceil(job.time_limit(site, order.checks_only) / 60),
        "mem_mb": math.ceil(scheduler.get("memory", 0) / 2**20),  # Unless it is 0, Snakemake asks for 1 GB.
        # Without this key the plugin wraps the job in `srun -n1`, and with a true value it refuses a single task.
        "mpi": site.launcher[0] if tasks > 1 else 0,
        "slurm_partition": scheduler.get("partition"),
        "slurm_account": scheduler.get("account"),
        "qos": scheduler.get("qos"),
        "constraint": scheduler.get("constraint"),
        "slurm_extra": shlex.join(["--exclusive", KEEP_LOG, *scheduler["options"]]),
    }


def prepare_submitting(site: Site) -> None:
    """Jobs of a site that counts on hardware threads would be refused under a login environment that forbids them."""
    if site.threads_per_core > 1:
        for name in _ONE_THREAD_A_CORE:
            os.environ.pop(name, None)


def directive(value: object) -> str:
    """A value as Slurm reads it from a line of a script, where a backslash escapes even between quotation marks."""
    if "\n" in str(value):
        raise SweepError(f"{str(value)!r} has a line break, which cannot be passed to Slurm in a script")
    return shlex.quote(str(value)).replace("\\", "\\\\")


def enter_job() -> None:
    """The first thing that a job's process does."""
    # As an exception, a scheduler's SIGTERM stops the running command and removes its scratch files.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def refuse_leftovers(runs: Collection[str], folder: Path, site: Site) -> None:
    """Jobs outlive a call that was killed, and would measure at the same time as the new ones.

    `runs` are the names of the earlier calls in `folder`. A job has the name of its call in its comment.
    A detached call has nobody to tell, and waits for them.
    """
    if not runs:
        return
    states = "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED"
    command = ["squeue", "--all", "--noheader", f"--user={os.getuid()}", states, "--format=%i|%k"]
    while True:
        rows = client.rows(*command, clusters=client.option(site.scheduler, "clusters"))
        if not (left := [row[0] for row in rows if any(f"_{run}_" in row[-1] for run in runs)]):
            return
        if DETACHED not in os.environ:
            raise SweepError(
                f"an earlier call still has a job for {folder} in the queue; wait for it, or end it with "
                f"`scancel {' '.join(left)}`, and give this command again"
            )
        time.sleep(10)
