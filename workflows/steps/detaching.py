"""Submits a campaign as a small job of its own, so that nothing has to stay on a login node."""

import os
import shlex
from pathlib import Path

from analysis.records import ownership
from analysis.records.store import write_atomically

from ..config.errors import SweepError
from ..config.site import Site
from ..config.slurm import client
from ..running import slurm

_MOST_SECONDS = 24 * 3600
# Shortly before its time limit, the job puts itself back into the queue. The job that measures is left to go on, and
# the next start waits for it. A cancellation reaches the campaign, which cancels that job and writes its report.
_SCRIPT = """#!/bin/bash
export {variable}=1
cd {folder} || exit
if [[ ${{SLURM_RESTART_COUNT:-0}} = 0 ]]; then set -- {first}; else set -- {later}; fi
"$@" &
campaign=$!
trap 'kill -KILL $campaign; scontrol requeue "$SLURM_JOB_ID"' USR1
trap 'kill -TERM $campaign' TERM
while wait $campaign; status=$?; kill -0 $campaign 2>/dev/null; do :; done
exit $status
"""


def detach(first: list[str], later: list[str], site: Site, outdir: Path, partition: str | None) -> str:
    """`later` is the command after a requeue. Returns what to tell the user."""
    if site.scheduler["kind"] != "slurm":
        raise SweepError(f"site {site.name} has no Slurm to detach to; use nohup or tmux")
    if "\\" in str(log := outdir / "logs" / "campaign.log"):
        raise SweepError(f"Slurm would drop the backslash in {log}; choose another outdir")
    ownership.claim(outdir)
    log.parent.mkdir(exist_ok=True)
    script = outdir / "jobs" / "campaign.sh"
    words = {"first": shlex.join(first), "later": shlex.join(later), "folder": shlex.quote(str(Path.cwd()))}
    write_atomically(script, _SCRIPT.format(variable=slurm.DETACHED, **words))
    given = client.access(site.scheduler)
    options: dict[str, object] = {name: given[name] for name in given if name not in ("constraint", "reservation")}
    limit = site.scheduler.get("time_limit", _MOST_SECONDS)
    if partition:
        rows = [row for row in client.show("partition", given.get("clusters")) if row.get("PartitionName") == partition]
        limit = min([limit, *(client.seconds(row["MaxTime"]) for row in rows)])
        options["partition"] = partition
    elif "min_nodes" in site.scheduler:
        options["nodes"] = site.scheduler["min_nodes"]
    options |= {"job-name": "sheaf-campaign", "cpus-per-task": 1, "time": max(1, int(min(limit, _MOST_SECONDS) // 60))}
    options |= {"output": str(log).replace("%", "%%"), "signal": "B:USR1@60", "export": "ALL"}
    flags = [f"--{name}={value}" for name, value in options.items()]
    os.environ.pop("SBATCH_EXCLUSIVE", None)
    printed = client.lines("sbatch", "--parsable", "--requeue", slurm.KEEP_LOG, *flags, str(script))
    job = printed[-1].partition(";")[0]
    return (
        f"The campaign runs as Slurm's job {job}, and writes to {log}.\n"
        f"`sheaf-sweep status --outdir {shlex.quote(str(outdir))}` follows it, and `scancel {job}` stops it."
    )
