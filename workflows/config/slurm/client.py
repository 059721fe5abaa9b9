"""Calls Slurm's commands, and reads what they print."""

import argparse
import math
import os
import re
import subprocess

from ..documents import Json
from ..errors import SweepError

_QUERY_SECONDS = 120
# With these, a user's own defaults would filter the answers.
_FILTERS = ("SINFO_", "SQUEUE_", "SACCT_", "SCANCEL_")
# Where a job runs, and who pays. What a site leaves open comes from sbatch's variables, such as SBATCH_ACCOUNT.
_ACCESS = ("partition", "account", "qos", "constraint", "reservation", "wckey", "clusters")
_SHORT = {"partition": "-p", "account": "-A", "qos": "-q", "constraint": "-C", "clusters": "-M"}


def run(*command: str, clusters: str | None = None) -> subprocess.CompletedProcess[str]:
    environment = {name: text for name, text in os.environ.items() if not name.startswith(_FILTERS)}
    if clusters:
        environment["SLURM_CLUSTERS"] = clusters
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_QUERY_SECONDS,
            env=environment,
        )
    except FileNotFoundError:
        raise SweepError(f"{command[0]} is not on PATH; run this on a login node of the cluster") from None
    except subprocess.TimeoutExpired:
        raise SweepError(f"{command[0]} did not answer within {_QUERY_SECONDS} s") from None


def lines(*command: str, clusters: str | None = None) -> list[str]:
    done = run(*command, clusters=clusters)
    if done.returncode:
        raise SweepError(f"{command[0]} failed: {' '.join(done.stderr.split())}")
    return [line for line in done.stdout.splitlines() if line.strip() and not line.startswith("CLUSTER: ")]


def rows(*command: str, clusters: str | None = None) -> list[list[str]]:
    """The lines that a command prints, split at `|`."""
    return [[field.strip() for field in line.split("|")] for line in lines(*command, clusters=clusters)]


def show(kind: str, clusters: str | None = None) -> list[dict[str, str]]:
    """Every partition or node, also the hidden ones. A key's first value counts: free text comes last in a line."""
    found = lines("scontrol", "--all", "--oneliner", "show", kind, clusters=clusters)
    return [dict(reversed(re.findall(r"(\w+)=(\S*)", line))) for line in found]


def seconds(limit: str) -> float:
    """Of [DAYS-][HOURS:]MINUTES:SECONDS. Anything else is one of Slurm's words for no limit."""
    if not (parts := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", limit)):
        return math.inf
    return sum(int(part or 0) * unit for part, unit in zip(parts.groups(), (86400, 3600, 60, 1), strict=True))


def option(scheduler: Json, name: str) -> str | None:
    """What sbatch would take for --NAME: from the site's further options, its own key, or else sbatch's variable."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(f"--{name}", *filter(None, [_SHORT.get(name)]), dest="value", nargs="?")
    given: str | None = parser.parse_known_args(scheduler.get("options", []))[0].value
    return given or scheduler.get(name) or os.environ.get(f"SBATCH_{name.upper().replace('-', '_')}") or None


def access(scheduler: Json) -> dict[str, str]:
    """The options of sbatch that say where a site's jobs run, and who pays."""
    return {name: value for name in _ACCESS if (value := option(scheduler, name))}


def access_variables() -> list[str]:
    return [f"SBATCH_{name.upper()}" for name in _ACCESS]
