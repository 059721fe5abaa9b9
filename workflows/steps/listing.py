"""The plan as text: what will run, what it costs, and the exact commands."""

import shlex
import sys
from collections import Counter

from tabulate import tabulate

from analysis.records import text

from ..config.errors import SweepError
from ..planning.estimate import input_bytes, space, volume
from ..planning.inputs import inputs_of, staging
from ..planning.jobs import Task, allocated_nodes
from ..planning.plan import Plan
from ..running import scratch
from ..running.drivers import Setting, driver_for
from ..running.ledger import Ledger
from ..running.preparation import Preparation

# More lines of commands than this are left to plan.txt.
_MOST_SHOWN = 30
# A sweep beyond either asks before it starts.
_UNASKED_BYTES, _UNASKED_NODE_HOURS = 10e12, 500


def _node_hours(tasks: list[Task], plan: Plan, at_most: bool = False) -> float:
    held = [allocated_nodes(plan.site, t.point.nodes) * t.estimate.seconds for t in tasks]
    return sum(each * (t.most if at_most else t.least) for each, t in zip(held, tasks, strict=True)) / 3600


def _bytes(tasks: list[Task], plan: Plan, at_most: bool = False) -> float:
    sizes = [(volume(t.point, plan.site, plan.estimator.model), t.most if at_most else t.least) for t in tasks]
    inputs = inputs_of((task.point for task in tasks), plan.site).values()
    return sum((size.scratch + size.cached) * n for size, n in sizes) + sum(map(input_bytes, inputs))


def _written(tasks: list[Task], plan: Plan, at_most: bool = False) -> str:
    return text.decimal_size(_bytes(tasks, plan, at_most))


def ask_for_consent(plan: Plan) -> None:
    """Raises unless the sweep is of an ordinary size, or the user agrees to it."""
    size, hours = _bytes(plan.open_tasks, plan), _node_hours(plan.open_tasks, plan)
    if plan.options.confirmed or (size <= _UNASKED_BYTES and hours <= _UNASKED_NODE_HOURS):
        return
    cost = f"this sweep writes {text.decimal_size(size)} and takes {text.number(hours)} node-hours or more (modelled)"
    if sys.stdin.isatty() and sys.stderr.isatty():
        print(f"{cost[0].upper()}{cost[1:]}. Start it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise SweepError(f"{cost}; to start it, add confirmed=yes (for sheaf-sweep, --confirmed)")


def unused_nodes(plan: Plan) -> list[str]:
    most = max((task.point.nodes for task, _ in plan.all_tasks), default=plan.site.nodes)
    note = f"Note: no point uses more than {most} of the site's {plan.site.nodes} nodes; `nodes: all` on an axis does"
    return [note] * (most < plan.site.nodes)


def _table(rows: list[list[object]], *headers: str) -> str:
    return tabulate(rows, headers, disable_numparse=True, colalign=["left"] + ["right"] * (len(headers) - 1))


def _commands(plan: Plan) -> list[str]:
    names = {}
    for experiment in plan.experiments:
        for point in plan.points[experiment.id]:
            shown = text.settings(point.labels, dict.fromkeys(["target", "mode", *experiment.axis_names]))
            names[point.id] = f"{experiment.id}: {shown}" + (" (oversubscribed)" if point.oversubscribed else "")
    lines: list[str] = []
    left: list[str] = []
    exchange = scratch.exchange_of(plan.store.root)
    preparation = Preparation(plan.site, Ledger(plan.site, plan.store.root), exchange)
    for job in plan.jobs:
        lines.append(f"## Job {job.name}")
        for key, step in inputs_of((task.point for task in job.tasks), plan.site).items():
            if key not in left:
                size = text.decimal_size(input_bytes(step))
                lines.append(f"# Once: {step.step} {step.sample}, {size} on {step.target.label}")
                lines += [f"#   {original}" for original in step.originals]
                lines += map(shlex.join, preparation.commands(step))
        left = job.keep
        if later := sum(task.follows for task in job.tasks):
            lines.append(f"# Further rounds of {text.counted(later, 'point')} above")
        for task in (task for task in job.tasks if not task.follows):
            point = task.point
            folder = scratch.folder_of(plan.site.targets[point.target], plan.store.root)
            setting = Setting(point, plan.site, folder, exchange, preparation)
            count = f"{task.least}" + (f" to {task.most}" if task.most > task.least else "")
            lines.append(f"# {point.id}  {count} x {text.duration(task.estimate.seconds)}  {names[point.id]}")
            lines += map(shlex.join, driver_for(setting).commands())
        lines.append("")
    return lines


def _experiments(plan: Plan, tasks: dict[str, Task]) -> list[str]:
    rows: list[list[object]] = []
    reasons = []
    for experiment, points in plan.points.items():
        own = [point for point in points if point.tool == "sheaf"]
        todo = [tasks[point] for point in dict.fromkeys(point.id for point in points) if point in tasks]
        ceilings = sum(not point.not_run for point in points if point.tool != "sheaf")
        counts = [len(own), sum(bool(point.not_run) for point in own), ceilings, len(todo)]
        rows.append([experiment, *counts, _written(todo, plan), text.number(_node_hours(todo, plan))])
        for (tool, reason), count in Counter((p.tool, p.not_run) for p in points if p.not_run).items():
            reasons.append(
                f"  {experiment}, {text.counted(count, 'point' if tool == 'sheaf' else 'ceiling')}: {reason}"
            )
    table = _table(rows, "experiment", "points", "not run", "ceilings", "to measure", "written", "modelled node-hours")
    return [table, "", *(["Not run:", *reasons, ""] if reasons else [])]


def _costs(plan: Plan, tasks: list[Task]) -> list[str]:
    site = plan.site
    rows: list[list[object]] = [
        [job.name, job.nodes, len(job.tasks), text.duration(job.seconds()), text.duration(job.seconds(at_most=True))]
        for job in plan.jobs
        if any(task.least for task in job.tasks)
    ]
    lines = [_table(rows, "job", "nodes", "points", "modelled time", "at most"), ""]
    if optional := len(plan.jobs) - len(rows):
        lines.append(f"Up to {text.counted(optional, 'further job')} follow if points need more repeats.")
    known = inputs_of((task.point for task in tasks), site)
    peaks = []
    for job in plan.jobs:
        points = [task.point for task in job.tasks]
        peaks.append(
            space(points, (known[key] for key in {*job.keep, *inputs_of(points, site)}), site, plan.estimator.model)
        )
    for target in (*site.targets.values(), staging(site)):
        if peak := max(needed.get(target.name, 0) for needed in peaks):
            where = f"on {target.name}" if target.name in site.targets else "for staging"
            lines.append(f"Peak scratch space {where} ({target.path or target.url}): {text.decimal_size(peak)}")
    preparing = sum(allocated_nodes(site, job.nodes) * job.preparing for job in plan.jobs) / 3600
    verifying = sum(allocated_nodes(site, t.point.nodes) * t.estimate.verifying * t.least for t in tasks) / 3600
    calibrated = sum(task.estimate.calibrated for task in tasks)
    lines += [
        f"Bytes to be written: {_written(tasks, plan)}, at most {_written(tasks, plan, at_most=True)}",
        f"Estimated node-hours: {text.number(_node_hours(tasks, plan) + preparing)} ({text.number(verifying)} of them "
        f"verifying, {text.number(preparing)} preparing inputs), "
        f"at most {text.number(_node_hours(tasks, plan, True) + preparing)} if every point needs all its repeats",
        "These sizes and times are modelled, not measured.",
        f"Estimates calibrated from records: {calibrated} of {len(tasks)}"
        + ("" if calibrated == len(tasks) else "; the others are guesses (calibration=DIR names an earlier sweep)"),
    ]
    limit = site.scheduler.get("time_limit")
    if too_long := sum(task.estimate.seconds > limit for task in tasks if limit):
        lines.append(f"Warning: one repeat of {text.counted(too_long, 'point')} may not fit the site's time limit")
    if slow := [job.name for job in plan.jobs if limit and job.preparing > limit]:
        lines.append(f"Warning: preparing the inputs of {', '.join(slow)} may not fit the site's time limit")
    return lines + unused_nodes(plan)


def nothing_left(plan: Plan) -> str:
    if not plan.period:
        return "There is nothing to measure."
    return (
        f"There is nothing to measure: every point has its records, from {' to '.join(plan.period)}. To see the "
        "storage as it is today, choose another outdir and compare the two, or add again=yes (sheaf-sweep: --again)."
    )


def listings(plan: Plan) -> tuple[str, str]:
    """The whole plan, and what of it is worth a screen."""
    tasks = {task.point.id: task for task in plan.open_tasks}
    heading = f"Plan for site {plan.site.name} at scale {plan.options.scale}, into {plan.store.root}"
    costs = _costs(plan, list(tasks.values())) if tasks else [nothing_left(plan)]
    summary, commands = [heading, "", *_experiments(plan, tasks), *costs, ""], _commands(plan)
    whole = "\n".join([*summary, *commands])
    pointer = f"The commands are in {plan.store.root / 'plan.txt'}.\n"
    return whole, whole if len(commands) <= _MOST_SHOWN else "\n".join([*summary, pointer])


def describe(plan: Plan) -> str:
    return listings(plan)[0]
