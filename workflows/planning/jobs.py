"""Packs the points that lack repeats into jobs, and hands a job to the process that runs it."""

import bisect
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from analysis.records.store import Point, read_document, write_document

from ..config.documents import Json
from ..config.errors import SweepError
from ..config.site import Site
from .estimate import Estimate, preparing_seconds
from .inputs import inputs_of
from .points import digest

# Estimates are rough, and a job that is cut off wastes the measurement under way.
_SAFETY = 1.5
_CHECK_SECONDS = 120
# A site's `variables` and `setup` may hold secrets, so a job gets them in this variable and not in its file.
HANDED_DOWN = "SHEAF_JOB_ENVIRONMENT"


def hand_down(site: Site) -> None:
    """To the jobs that this process starts from now on."""
    os.environ[HANDED_DOWN] = json.dumps({"variables": site.variables, "setup": site.setup})


def allocated_nodes(site: Site, nodes: int) -> int:
    """Where the scheduler gives no job as small, the further nodes idle."""
    return max(nodes, int(site.scheduler.get("min_nodes", 1)))


def longest_job(site: Site, nodes: int) -> float:
    """In seconds."""
    longest = float(site.scheduler.get("time_limit", math.inf))
    if "node_hours" in site.scheduler:
        return min(longest, 60.0 * max(1, int(site.scheduler["node_hours"] * 60 / allocated_nodes(site, nodes) + 1e-6)))
    return longest


@dataclass(frozen=True)
class Task:
    point: Point
    repeats: Json
    done: int
    estimate: Estimate
    follows: bool = False  # An earlier job has the point's first rounds, which may turn out to be enough.

    @property
    def least(self) -> int:
        """Repeats that will certainly run."""
        return max(int(not self.follows), int(self.repeats["min"]) - self.done)

    @property
    def most(self) -> int:
        return max(1, int(self.repeats["max"]) - self.done)


@dataclass(frozen=True)
class Job:
    name: str
    nodes: int
    tasks: list[Task]
    preparing: float = 0.0  # Seconds for the inputs that no earlier job leaves.
    keep: list[str] = field(default_factory=list)  # The inputs that it leaves for later jobs.
    stretch: float = 1.0  # Its estimates have turned out too short by up to this factor.
    tuning: Json = field(default_factory=dict)  # For the tuner, with the `seconds` that the job may take.

    @classmethod
    def from_json(cls, job: Json) -> "Job":
        parts = [t | {"point": Point(**t["point"]), "estimate": Estimate(**t["estimate"])} for t in job["tasks"]]
        return replace(cls(**job), tasks=[Task(**part) for part in parts])

    @property
    def ranks(self) -> int:
        return max(task.point.ranks for task in self.tasks)

    def seconds(self, at_most: bool = False) -> float:
        return self.preparing + sum(t.estimate.seconds * (t.most if at_most else t.least) for t in self.tasks)

    def time_limit(self, site: Site, checks_only: bool = False) -> float:
        """What to ask the scheduler for, in seconds."""
        if self.tuning:
            return float(min(60 * max(1, self.tuning["seconds"] // 60), longest_job(site, self.nodes)))
        wanted = self.stretch * max(600, _CHECK_SECONDS + (0 if checks_only else _SAFETY * self.seconds(at_most=True)))
        return float(min(60 * math.ceil(wanted / 60), longest_job(site, self.nodes)))


def _with_inputs(jobs: list[Job], site: Site) -> list[Job]:
    needs = [inputs_of((task.point for task in job.tasks), site) for job in jobs]
    finished: list[Job] = []
    for index, job in enumerate(jobs):
        left = finished[-1].keep if finished else []
        preparing = sum(preparing_seconds(step, site) for key, step in needs[index].items() if key not in left)
        # The next job may get another node, and not find what is on this one's disk.
        later = {key for need in needs[index + 1 :] for key, step in need.items() if not step.target.is_of_one_node}
        finished.append(replace(job, preparing=preparing, keep=sorted(later & {*left, *needs[index]})))
    return finished


def _preparing(tasks: list[Task], site: Site) -> float:
    return sum(preparing_seconds(step, site) for step in inputs_of((task.point for task in tasks), site).values())


def _round(tasks: list[Task]) -> float:
    return sum(task.estimate.seconds for task in tasks)


def _parts(tasks: list[Task], site: Site, room: float) -> list[list[Task]]:
    """All the tasks if one round of them fits a job. Otherwise rivals, which differ only in options, stay together."""
    rivals = defaultdict(list)
    for task in tasks:
        point = task.point
        rivals[point.target, point.workload, point.parameters.get("input"), point.writers].append(task)
    parts: list[list[Task]] = [[]]
    for group in rivals.values():
        fits_alone = _round(group) + _preparing(group, site) <= room
        for piece in [group] if fits_alone else [[task] for task in group]:
            if parts[-1] and _round(parts[-1] + piece) + _preparing(parts[-1] + piece, site) > room:
                parts.append([])
            parts[-1] += piece
    return parts


def _in_rounds(tasks: list[Task], room: float) -> Iterator[list[Task]]:
    """The tasks of each job. One ends with the last whole round that fits."""
    first, last = min(task.done for task in tasks), max(task.done + task.most for task in tasks)

    def share(start: int, end: int) -> list[Task]:
        found = []
        for task in tasks:
            done, most = max(start, task.done), min(end, task.done + task.most)
            if done < most:
                repeats = task.repeats | {"min": min(task.repeats["min"], most), "max": most}
                found.append(Task(task.point, repeats, done, task.estimate, follows=start > task.done))
        return found

    def seconds_until(end: int) -> float:
        return sum(task.most * task.estimate.seconds for task in share(first, end))

    while first < last:
        end = first + max(1, bisect.bisect_right(range(first + 1, last + 1), room, key=seconds_until))
        if found := share(first, end):
            yield found
        first = end


def pack(tasks: list[Task], site: Site) -> list[Job]:
    """One job per node count. If the site's time limit asks for more, each takes some rounds of all the points."""
    by_nodes = defaultdict(list)
    for task in tasks:
        by_nodes[task.point.nodes].append(task)

    jobs = []
    for nodes, members in sorted(by_nodes.items()):
        limit = longest_job(site, nodes)
        room = max(limit - _CHECK_SECONDS, limit / 2) / _SAFETY
        for part in _parts(members, site, room) if math.isfinite(room) else [members]:
            name = f"n{nodes}-{digest([task.point.id for task in part])[:8]}"
            for number, share in enumerate(_in_rounds(part, room - _preparing(part, site)), 1):
                jobs.append(Job(name if number == 1 else f"{name}-{number}", nodes, share))
    return _with_inputs(jobs, site)


@dataclass(frozen=True)
class Order:
    """All that a job needs. It is fixed at submission, so editing a site or experiment cannot change a queued job."""

    job: Job
    site: Site
    outdir: Path
    seed: int
    build: str
    checks_only: bool = False

    def write(self, path: Path) -> None:
        content: Json = asdict(self) | {"outdir": str(self.outdir)}
        del content["site"]["variables"], content["site"]["setup"]
        write_document(path, content)

    @classmethod
    def read(cls, path: Path) -> "Order":
        content = read_document(path)
        if HANDED_DOWN not in os.environ:
            raise SweepError(f"the job did not inherit ${HANDED_DOWN} from the call that made {path}")
        return cls(
            Job.from_json(content["job"]),
            Site.from_json(content["site"] | json.loads(os.environ[HANDED_DOWN])),
            Path(content["outdir"]),
            *(content[key] for key in ("seed", "build", "checks_only")),
        )
