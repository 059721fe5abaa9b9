"""What a site file leaves at `auto`, as this machine tells it."""

import os
import shutil
from pathlib import Path

import psutil

_KINDS = {"lustre": "lustre", "ceph": "cephfs", "fuse.ceph-fuse": "cephfs"}
# Where Slurm's packages, and its configless mode, keep the configuration.
_SLURM_FILES = ("/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/run/slurm/conf/slurm.conf")


def usual_site() -> str:
    """On a login node, `local` would measure the wrong machine and get in everybody's way."""
    if not (sinfo := shutil.which("sinfo")):
        return "local"
    files = [*map(Path, _SLURM_FILES), Path(sinfo).resolve().parent.parent / "etc/slurm.conf"]
    return "slurm" if "SLURM_CONF" in os.environ or any(path.is_file() for path in files) else "local"


def storage_kind(folder: Path, otherwise: str) -> str:
    """`lustre` or `cephfs` if `folder` is, or would be made, on one."""
    place = folder.resolve()
    mounts = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    system = next((mounts[str(path)] for path in (place, *place.parents) if str(path) in mounts), "")
    return _KINDS.get(system, otherwise)
