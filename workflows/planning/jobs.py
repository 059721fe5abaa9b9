"""Packs the points that lack repeats into jobs, and hands a job to the process that runs it."""

import json
import math
import os
from collections import defaultdict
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

    @property
    def least(self) -> int:
        """Repeats that will certainly run."""
        return max(1, int(self.repeats["min"]) - self.done)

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

    @property
    def ranks(self) -> int:
        return max(task.point.ranks for task in self.tasks)

    def seconds(self, at_most: bool = False) -> float:
        return self.preparing + sum(t.estimate.seconds * (t.most if at_most else t.least) for t in self.tasks)

    def time_limit(self, site: Site, checks_only: bool = False) -> float:
        """What to ask the scheduler for, in seconds."""
        wanted = max(600, _CHECK_SECONDS + (0 if checks_only else _SAFETY * self.seconds(at_most=True)))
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


def pack(tasks: list[Task], site: Site) -> list[Job]:
    """One job per node count, or more if the site's time limit asks for it. A point's repeats stay in one job."""
    by_nodes = defaultdict(list)
    for task in tasks:
        by_nodes[task.point.nodes].append(task)

    jobs = []
    for nodes, members in sorted(by_nodes.items()):
        limit = longest_job(site, nodes)
        room = max(limit - _CHECK_SECONDS, limit / 2) / _SAFETY
        parts: list[list[Task]] = [[]]
        used = 0.0
        made: dict[str, float] = {}
        for task in members:
            cost = task.most * task.estimate.seconds
            own = {key: preparing_seconds(step, site) for key, step in inputs_of([task.point], site).items()}
            if parts[-1] and used + cost + sum((made | own).values()) > room:
                parts.append([])
                used, made = 0.0, {}
            parts[-1].append(task)
            used, made = used + cost, made | own
        jobs += [Job(f"n{nodes}-{digest([task.point.id for task in part])[:8]}", nodes, part) for part in parts]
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
        job = content["job"]
        tasks = [Task(Point(**t["point"]), t["repeats"], t["done"], Estimate(**t["estimate"])) for t in job["tasks"]]
        return cls(
            Job(**job | {"tasks": tasks}),
            Site.from_json(content["site"] | json.loads(os.environ[HANDED_DOWN])),
            Path(content["outdir"]),
            *(content[key] for key in ("seed", "build", "checks_only")),
        )
