"""`sheaf-sweep status`: how far the latest call in a result folder has got. It needs neither the site nor Slurm."""

import os
import time
from pathlib import Path

from analysis.records import text
from analysis.records.store import Json, Store, read_document

from ..config.errors import SweepError
from ..planning.jobs import Job
from ..running import account, scratch
from ..running.job import lacks_repeats
from ..tuning.plan import read_state


def _is_running(outdir: Path) -> bool:
    descriptor = os.open(outdir / "jobs" / "lock", os.O_RDONLY)
    try:
        return scratch.is_locked(descriptor)
    finally:
        os.close(descriptor)


def _latest_jobs(outdir: Path) -> list[Job]:
    """Those of the last call that had something to measure."""
    for folder in sorted((outdir / "jobs").glob("[0-9]*"), reverse=True):
        orders = [read_document(path) for path in sorted(folder.glob("*.json"))]
        if jobs := [Job.from_json(order["job"]) for order in orders if not order["checks_only"]]:
            return jobs
    return []


def _of_sweep(jobs: list[Job], store: Store) -> tuple[str, list[tuple[int, float, float]]]:
    """The progress in words, and the nodes and the least and most seconds of what is left."""
    tasks = {task.point.id: task for job in sorted(jobs, key=lambda job: job.tasks[0].done) for task in job.tasks}
    left, done, wanted = [], 0, 0
    for task in tasks.values():  # A point's last job has its whole rule.
        records = store.records_of(task.point.id)
        is_open = lacks_repeats(task, store)
        least, most = (max(1, task.repeats[key] - len(records)) * is_open for key in ("min", "max"))
        each = sum(r["wall_seconds"] for r in records) / len(records) if records else task.estimate.seconds
        left.append((task.point.nodes, least * each, most * each))
        done, wanted = done + len(records), wanted + len(records) + least
    failed = sum(problem["status"] == "failed" for point, problem in store.problems().items() if point in tasks)
    words = f"{done} of {text.counted(wanted, 'repeat')} of {text.counted(len(tasks), 'point')}"
    words += f" ({100 * done // (wanted or 1)} %)"
    return words + f"; {failed} of the points failed" * bool(failed), left


def _of_tuning(jobs: list[Job], store: Store, seconds: dict[str, float]) -> tuple[str, list[tuple[int, float, float]]]:
    total, left = len(jobs[0].tuning["all"]), []
    undecided = 0
    for job in jobs:
        if count := sum(not read_state(store.root, task.point).get("is_done") for task in job.tasks):
            rest = max(0.0, job.tuning["until"] - seconds.get(job.name, 0))
            left.append((job.nodes, rest, rest))
        undecided += count
    return f"{total - undecided} of {total} numbers of writers tuned", left


def describe_progress(outdir: Path) -> str:
    if not (outdir / "jobs" / "lock").exists():
        if (outdir / "jobs" / "campaign.sh").exists():
            return f"{outdir}: a campaign was submitted, and has not started; see squeue, and logs/campaign.log"
        raise SweepError(f"no sweep has run in {outdir}; name its result folder with --outdir")
    store, jobs, is_running = Store(outdir), _latest_jobs(outdir), _is_running(outdir)
    attempts: list[Json] = account.attempts(outdir)
    seconds = {job.name: sum(a["seconds"] for a in attempts if a["job"] == job.name) for job in jobs}
    words, left = _of_tuning(jobs, store, seconds) if jobs and jobs[0].tuning else _of_sweep(jobs, store)
    least, most = (sum(entry[index] for entry in left) for index in (1, 2))
    if not is_running:
        state = "stopped; the same command goes on" if most else "finished"
    elif attempts and not attempts[-1]["has_ended"] and attempts[-1]["job"] in seconds:
        state = f"running job {attempts[-1]['job']} on {text.counted(attempts[-1]['nodes'], 'node')}"
    else:
        state = "running, and waiting for its next job" if most else "running, and writing its report"
    # Folders of 0.1.0 have only their records' times.
    used = sum(a["nodes"] * a["seconds"] for a in attempts) or sum(
        record["parameters"]["nodes"] * record["wall_seconds"] for record in store.records()
    )
    lines = [f"{outdir}: {state}", f"Progress: {words if jobs else 'nothing is left to measure'}"]
    lines.append(f"Node-hours used: {text.number(used / 3600)}")
    if most:
        hours = [text.number(sum(entry[0] * entry[index] for entry in left) / 3600) for index in (1, 2)]
        ends = [time.strftime("%Y-%m-%d %H:%M", time.localtime(time.time() + rest)) for rest in (least, most)]
        lines.append(f"Node-hours left (modelled): {', at most '.join(dict.fromkeys(hours))}")
        when = "" if is_running else " if it went on now"
        lines.append(
            f"Expected end{when} (modelled, without waits in a queue): {', at the latest '.join(dict.fromkeys(ends))}"
        )
    return "\n".join(lines)
