"""What a site file leaves at `auto`, as Slurm and the mount table tell it."""

import math
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..errors import SweepError
from . import values

_QUERY_SECONDS = 120
_KINDS = {"lustre": "lustre", "ceph": "cephfs", "fuse.ceph-fuse": "cephfs"}
# Where Slurm's packages, and its configless mode, keep the configuration.
_SLURM_FILES = ("/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/run/slurm/conf/slurm.conf")


def usual_site() -> str:
    """On a login node, `local` would measure the wrong machine and get in everybody's way."""
    if not (sinfo := shutil.which("sinfo")):
        return "local"
    files = [*map(Path, _SLURM_FILES), Path(sinfo).resolve().parent.parent / "etc/slurm.conf"]
    return "slurm" if "SLURM_CONF" in os.environ or any(path.is_file() for path in files) else "local"


def ask_slurm(*command: str) -> list[list[str]]:
    """The rows that a Slurm command prints, split at `|`."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_QUERY_SECONDS)
    except FileNotFoundError:
        raise SweepError(f"{command[0]} is not on PATH; run this on a login node of the cluster") from None
    except subprocess.TimeoutExpired:
        raise SweepError(f"{command[0]} did not answer within {_QUERY_SECONDS} s") from None
    if done.returncode:
        raise SweepError(f"{command[0]} failed: {' '.join(done.stderr.split())}")
    return [line.strip().split("|") for line in done.stdout.splitlines() if line.strip()]


def keeps_accounts() -> bool:
    try:
        ask_slurm("sacct", "--allocations", "--starttime=now")
    except SweepError:
        return False
    return True


@dataclass(frozen=True)
class Partition:
    name: str
    nodes: int  # The most that one job may have.
    cores: int
    threads_per_core: int
    time_limit: float


def _seconds(limit: str) -> float:
    """Slurm prints minutes:seconds below an hour."""
    return values.duration(f"0:{limit:0>5}" if limit.count(":") == 1 else limit) if ":" in limit else math.inf


def partition(name: str | None) -> Partition:
    """The named or the default partition. Of unequal nodes it takes the smallest, which every job fits."""
    listing = ask_slurm("sinfo", "--noheader", "--exact", "--format=%P|%D|%X|%Y|%c|%l|%s")
    rows = [row for row in listing if (row[0].rstrip("*") in name.split(",") if name else row[0].endswith("*"))]
    if not (rows := [row for row in rows if int(row[1])]):
        wanted = f"partition '{name}'" if name else "default partition"
        known = ", ".join(dict.fromkeys(row[0].rstrip("*") for row in listing))
        raise SweepError(f"Slurm has no {wanted} with nodes; set scheduler.partition to one of: {known}")
    cores = min(min(int(sockets) * int(each), int(cpus)) for _, _, sockets, each, cpus, _, _ in rows)
    largest_jobs = [int(size) for row in rows if (size := row[6].rpartition("-")[2]).isdigit()]
    return Partition(
        name=name or rows[0][0].rstrip("*"),
        nodes=min([sum(int(row[1]) for row in rows), *largest_jobs]),
        cores=cores,
        threads_per_core=min(int(row[4]) // min(int(row[2]) * int(row[3]), int(row[4])) for row in rows),
        time_limit=min(_seconds(row[5]) for row in rows),
    )


def storage_kind(folder: Path, otherwise: str) -> str:
    """`lustre` or `cephfs` if `folder` is, or would be made, on one."""
    place = folder.resolve()
    mounts = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    system = next((mounts[str(path)] for path in (place, *place.parents) if str(path) in mounts), "")
    return _KINDS.get(system, otherwise)
