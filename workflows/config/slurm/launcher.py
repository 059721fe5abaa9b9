"""How MPI ranks start in a job of this Slurm."""

import re

from ..errors import SweepError
from . import client


def _offered() -> list[str]:
    """Slurm prints the list on either stream, depending on its version. Away from a cluster, only plans are made."""
    try:
        done = client.run("srun", "--mpi=list")
    except SweepError:
        return ["pmix"]
    return ["pmix"] if done.returncode else re.findall(r"\b(pmix\w*|pmi2|cray_shasta)\b", done.stdout + done.stderr)


def launcher(mpi: str = "Open MPI") -> str:
    """srun if it has a plugin that the library named `mpi` speaks to, and else that library's own launcher."""
    if mpi.startswith("Open MPI"):
        spoken, own = ["pmix"], "mpirun --bind-to none -n {ranks} --map-by ppr:{ranks_per_node}:node:oversubscribe"
    elif "CRAY" in mpi.upper():
        spoken, own = ["cray_shasta", "pmi2"], "mpiexec -n {ranks} -ppn {ranks_per_node}"
    else:  # Whether one of the MPICH family speaks to srun depends on how it was built. Its mpiexec knows Slurm.
        spoken, own = [], "mpiexec -n {ranks} -ppn {ranks_per_node}"
    offered = sorted(_offered()) if spoken else []
    plugin = next((name for wanted in spoken for name in offered if name.startswith(wanted)), None)
    return f"srun --mpi={plugin} -N {{nodes}} -n {{ranks}} -c {{cpus_per_rank}}" if plugin else own
