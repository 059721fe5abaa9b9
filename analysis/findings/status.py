"""How far each experiment got, and whether a sweep as a whole succeeded."""

from collections import Counter
from collections.abc import Collection

from ..records.repeats import shift
from ..records.results import Experiment, Point, Results, builds_of


def _reasons(points: list[Point], total: int) -> list[str]:
    counts = Counter(point.reason for point in points)
    return [reason if count == total else f"{count} of {total} points: {reason}" for reason, count in counts.items()]


def doubts(experiment: Experiment) -> list[str]:
    """Why its records may not describe one and the same storage."""
    found = []
    points = [point for point in (*experiment.points, *experiment.ceilings) if point.records]
    if shifts := [factor for point in points if (factor := shift(point.records)) > 1]:
        found.append(
            f"the speed of {len(shifts)} point(s) differs between the jobs that measured them, by up to "
            f"{max(shifts):.1f} times, and their values mix both"
        )
    versions = {(p.target, v) for p in points for r in p.records if (v := r["provenance"].get("server_version"))}
    mixed = [target for target, count in Counter(target for target, _ in versions).items() if count > 1]
    return found + [f"the records mix versions of the servers of {target}" for target in mixed]


def status_of(experiment: Experiment) -> tuple[str, str]:
    """`measured`, `partial`, `not-run` or `failed`, and the reason."""
    points = experiment.points
    lacking = [point for point in points if point.state != "measured"]
    reasons = _reasons(lacking, len(points))
    broken = [ceiling for ceiling in experiment.ceilings if ceiling.state in ("failed", "unfinished")]
    reasons += dict.fromkeys(f"{ceiling.tool} ceiling: {ceiling.reason}" for ceiling in broken)
    if (builds := len(builds_of(points))) > 1:
        reasons.append(f"the records mix {builds} builds")
    reasons += doubts(experiment)

    if any(point.state == "failed" for point in (*lacking, *broken)):
        status = "failed"
    elif not experiment.measured:
        status = "not-run"
    else:
        status = "partial" if lacking or broken else "measured"
    return status, "; ".join(reasons)


def complaints(results: Results, selected: Collection[str]) -> list[str]:
    """Why a sweep over the `selected` experiments must end non-zero; empty if it succeeded."""
    experiments = [experiment for experiment in results.experiments if experiment.id in selected]
    found = []
    for experiment in experiments:
        points = (*experiment.points, *experiment.ceilings)
        failed = {point.reason: point.log for point in points if point.state == "failed"}
        found += [f"{experiment.id} failed: {reason} (log: {results.root / log})" for reason, log in failed.items()]
        if unfinished := sum(point.state == "unfinished" for point in points):
            found.append(f"{experiment.id} lacks repeats of {unfinished} point(s); run the same command again")
    if not any(experiment.measured for experiment in experiments):
        found.append("nothing was measured")
        found += [f"{e.id} was not run: {status_of(e)[1]}" for e in experiments if status_of(e)[0] == "not-run"]
    return found
