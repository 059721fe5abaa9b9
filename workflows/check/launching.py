"""Decides how the check starts its ranks, from its options and from how it was started itself."""

import contextlib
import itertools
import math
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..config import machine
from ..config.errors import SweepError
from ..config.site import PLACEHOLDER, Site
from ..config.slurm import client
from ..config.slurm.launcher import launcher as slurm_launcher
from ..planning.jobs import allocated_nodes, longest_job
from ..services import programs

_RANK = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID", "SLURM_PROCID")
# What a launcher tells its tasks. A child that found these would take itself for one. MCA parameters are the user's.
_OF_A_TASK = re.compile(
    r"(?!OMPI_ALLOW_RUN|\w+_MCA_)(OMPI|PMIX?|PRTE|MV2_COMM|PALS)_.*"
    r"|OMPI_MCA_(ess|orte|pmix|initial_wdir|cpu_type|num_procs).*|PRTE_MCA_(ess|plm|prte_hnp).*"
    r"|SLURM_(STEP.*|PROCID|LOCALID|GTIDS|CPU_BIND.*|DISTRIBUTION|PMIXP?_(ABORT|MAPPING).*)"
)
# A job's own shape, which would otherwise become that of the check's steps.
_OF_A_JOB = re.compile(r"SLURM_(NTASKS.*|NPROCS|CPUS_PER_TASK|TRES_PER_TASK)|SRUN_CPUS_PER_TASK")
_INTERACTIVE_STEP = 0xFFFFFFF0  # Slurm's special steps have numbers from here on.
_MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "--map-by", "node", "-n", "{ranks}"]


@dataclass(frozen=True)
class Launch:
    site: Site
    ranks: int
    nodes: int | None  # None if only the launcher knows.

    def words(self, nodes: int, ranks: int) -> list[str]:
        # One core for each rank, so that a step fits any allocation.
        shaped = replace(self.site, nodes=self.nodes or 1, cores=max(1, ranks // nodes))
        return programs.launcher(shaped, nodes, ranks)

    def names(self, *placeholders: str) -> bool:
        return bool(set(placeholders) & set(PLACEHOLDER.findall(" ".join(self.site.launcher))))

    def has_lost_its_job(self) -> bool:
        """To a cancellation, a preemption or the time limit."""
        if self.site.scheduler["kind"] != "slurm" or not (job := os.environ.get("SLURM_JOB_ID")):
            return False
        try:
            states = client.lines("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T")
        except SweepError as error:
            return "Invalid job id" in str(error)
        return bool(states) and "RUNNING" not in states


def own_rank() -> int:
    """Of this process, if a launcher started several of it."""
    return next((int(os.environ[name]) for name in _RANK if os.environ.get(name, "").isdigit()), 0)


def _number(name: str) -> int:
    return int(text) if (text := os.environ.get(name, "")).isdigit() else 0


def _own_step() -> str:
    """The nodes that srun has started this process on, if it has."""
    is_step = "OMPI_COMM_WORLD_RANK" not in os.environ and _number("SLURM_STEP_ID") < _INTERACTIVE_STEP
    return os.environ.get("SLURM_STEP_NODELIST", "") if is_step else ""


def _with_usual_launcher(site: Site, mpi: str, nodes: int | None) -> Site:
    """For one of the shipped sites, which the user has not named."""
    if "SLURM_JOB_ID" not in os.environ and site.scheduler["kind"] == "none":
        return site if mpi.startswith("Open MPI") else replace(site, launcher=["mpiexec", "-n", "{ranks}"])
    # The shape of a job that somebody else made is unknown, and Slurm's default always fits.
    words = slurm_launcher(mpi).removesuffix(" -c {cpus_per_rank}").split()
    if "OMPI_COMM_WORLD_RANK" in os.environ:
        words = _MPIRUN
    elif words[0] == "srun" and _own_step() and _number("SLURM_STEP_NUM_NODES") == (nodes or 1) == 1:
        words.append(f"--nodelist={_own_step()}")
    return replace(site, launcher=words, scheduler=site.scheduler | {"kind": "slurm"}, variables={})


def implied_site(launcher: list[str], nodes: int | None) -> str:
    """Nobody's node-hours are spent unasked: without a site, only --nodes makes the check ask Slurm for a job."""
    if launcher or (nodes or 1) == 1 or "SLURM_JOB_ID" in os.environ:
        return "local"
    if machine.usual_site() != "slurm":
        raise SweepError(f"this machine has no Slurm; say how to reach {nodes} nodes with --launcher or --site")
    return "slurm"


def _stop_being_a_task() -> None:
    for name in [name for name in os.environ if _OF_A_TASK.fullmatch(name) or _OF_A_JOB.fullmatch(name)]:
        del os.environ[name]
    # The check may itself be a step, and a job of one task must still start two ranks.
    os.environ.update(SLURM_OVERLAP="1", SLURM_OVERCOMMIT="1")


def sheafs_mpi(site: Site) -> str:
    """It changes the environment, so it is for a child process."""
    _stop_being_a_task()
    return str(programs.sheaf_versions(site)["mpi"])


def plan_launch(
    site: Site, is_named: bool, mpi: str, launcher: list[str], nodes: int | None, ranks: int | None
) -> Launch:
    """`site` is the user's if `is_named`. From here on, this process no longer looks like a launcher's task."""
    if not is_named:
        site = _with_usual_launcher(site, mpi, nodes)
    usual: int | None = min(2, site.nodes)
    if "SLURM_JOB_ID" in os.environ and site.scheduler["kind"] == "slurm":
        usual = _number("SLURM_STEP_NUM_NODES" if _own_step() else "SLURM_JOB_NUM_NODES") or 1
    if launcher:
        site = replace(site, launcher=launcher, variables=site.variables if is_named else {})
        if not Launch(site, 1, 1).names("nodes", "ranks_per_node"):
            usual = None
        elif site.scheduler["kind"] == "none" and not is_named:
            usual = 2
    nodes = nodes or (usual and min(usual, ranks or usual))
    here = _number("OMPI_COMM_WORLD_LOCAL_SIZE") if nodes == 1 else _number("OMPI_COMM_WORLD_SIZE")
    ranks = ranks or max(2, nodes or 1, here or _number("SLURM_STEP_NUM_TASKS"))
    if nodes and ranks < nodes:
        raise SweepError(f"{ranks} rank(s) cannot run on {nodes} nodes; give --nodes or more --ranks")
    _stop_being_a_task()
    return Launch(site, ranks, nodes)


@contextlib.contextmanager
def allocated(launch: Launch, seconds: float) -> Iterator[None]:
    """Holds nodes of a Slurm site for all the steps of the check, unless it runs in a job already."""
    scheduler, nodes = launch.site.scheduler, allocated_nodes(launch.site, launch.nodes or 1)
    if scheduler["kind"] != "slurm" or "SLURM_JOB_ID" in os.environ:
        yield
        return
    minutes = math.floor(min(seconds, longest_job(launch.site, nodes)) / 60)
    request = ["salloc", "--job-name=sheaf-check", f"--nodes={nodes}", f"--ntasks={max(nodes, launch.ranks)}"]
    request += [f"--cpus-per-task={launch.site.threads_per_core}", f"--time={max(1, minutes)}"]
    request += [f"--{key}={value}" for key, value in client.access(scheduler).items()]
    request += [f"--mem={math.ceil(scheduler['memory'] / 2**20)}M"] if "memory" in scheduler else []
    # The job lasts until its input ends, which it does however this process ends.
    holding = ["sh", "-c", "env | grep ^SLURM_; echo; read -r _; exit 0"]
    try:
        job = subprocess.Popen(
            [*request, *scheduler["options"], *holding],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise SweepError("salloc is not on PATH; run this on a login node of the cluster") from None
    with job:
        try:
            lines = list(itertools.takewhile(bool, (line.rstrip("\n") for line in job.stdout or ())))
        except BaseException:
            job.terminate()
            raise
        granted = dict(line.split("=", 1) for line in lines if line.startswith("SLURM_"))
        if "SLURM_JOB_ID" not in granted:
            raise SweepError(f"Slurm gave no allocation of {nodes} node(s); its reason is above")
        os.environ.update({name: text for name, text in granted.items() if not _OF_A_JOB.fullmatch(name)})
        yield
