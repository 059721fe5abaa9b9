"""Where, when and with what a measurement is made."""

import os
import platform
import subprocess
from datetime import UTC, datetime
from functools import cache

from ..config.documents import PACKAGE, Json


def _git(*arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", "-C", PACKAGE, *arguments], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.strip()


@cache
def _checkout() -> Json:
    """Both are null outside a checkout, also for a package installed inside somebody else's repository."""
    if not _git("ls-files", "__init__.py"):
        return {"commit": None, "dirty": None}
    return {"commit": _git("rev-parse", "HEAD"), "dirty": bool(_git("--no-optional-locks", "status", "--porcelain"))}


def now() -> Json:
    return {
        **_checkout(),
        "started": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "host": platform.node(),
        "kernel": platform.release(),
        "job_id": os.environ.get("SLURM_JOB_ID"),
        "node_list": os.environ.get("SLURM_JOB_NODELIST") or platform.node(),
        "load_average": os.getloadavg()[0],
    }
