"""The whole plan of a sweep, and what of it is still to do in its result folder."""

import shlex
from collections import Counter, defaultdict
from dataclasses import asdict
from functools import cache, cached_property

from analysis.records import ownership
from analysis.records.repeats import needs_repeat
from analysis.records.store import Json, Point, Store, build_of, write_document

from ..config.errors import SweepError
from ..config.experiment import Experiment, load_experiments
from ..config.options import Options
from ..config.site import load_site
from ..services import programs
from . import samples
from .ceilings import plan_ceilings
from .estimate import Estimator
from .jobs import Job, Task, pack
from .points import Identities, environment_digest, plan_points


class Plan:
    """Reads the result folder, and changes it only in `adopt`."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.store = Store(options.outdir)
        self.site = load_site(options.site, options.outdir)
        self.experiments = load_experiments(options.experiments, options.scale)
        self._check_folder()
        identities = Identities(self.site, options.outdir)
        has = cache(lambda tool: programs.is_installed(self.site, tool))
        self.points: dict[str, list[Point]] = {}
        for experiment in self.experiments:
            points = plan_points(experiment, self.site, identities)
            self.points[experiment.id] = points + plan_ceilings(experiment, points, self.site, identities, has)

    def _check_folder(self) -> None:
        if self.store.root.exists() and not self.store.root.is_dir():
            raise SweepError(f"the outdir {self.store.root} is a file; name a folder")
        ownership.require_free(self.store.root)
        for manifest in self.store.manifests():
            if (held := (manifest["site"]["name"], manifest["scale"])) != (self.site.name, self.options.scale):
                raise SweepError(
                    f"{self.store.root} holds site {held[0]} at scale {held[1]}, not site {self.site.name} at scale "
                    f"{self.options.scale}; choose another outdir"
                )

    def repeats(self, experiment: Experiment) -> Json:
        least, most = self.options.repeats, self.options.max_repeats
        if least is None and most is None:
            return experiment.repeats
        least = least or min(experiment.repeats["min"], most or 1)
        return experiment.repeats | {"min": least, "max": most or least}

    @cached_property
    def build(self) -> str:
        return build_of(programs.sheaf_versions(self.site))

    @cached_property
    def _stored(self) -> list[Json]:
        return list(self.store.records())

    @cached_property
    def superseded(self) -> list[Json]:
        """The records that another build made and that this sweep sets aside."""
        own = [record for record in self._stored if record["tool"] == "sheaf"]
        if not own or self.options.other_builds == "keep":
            return []
        foreign = [record for record in own if build_of(record["provenance"]["versions"]) != self.build]
        if foreign and self.options.other_builds == "refuse":
            builds = Counter(build_of(record["provenance"]["versions"]) for record in foreign)
            raise SweepError(
                f"{self.store.root} holds {len(foreign)} record(s) of another build ({'; '.join(builds)}), and this "
                f"one is {self.build}. Choose another outdir, or add other_builds=replace (for sheaf-sweep, "
                "--other-builds replace) to set them aside and measure again, or other_builds=keep to mix them and "
                "have the report say so"
            )
        return foreign

    @cached_property
    def all_tasks(self) -> list[tuple[Task, bool]]:
        """Each point that the site can run, once, and whether it lacks repeats."""
        dropped = {id(record) for record in self.superseded}
        seconds = defaultdict(list)
        for record in self._stored:
            if id(record) not in dropped:
                seconds[record["point"]].append(record["seconds"])

        wanted: dict[str, tuple[Point, Json]] = {}
        for experiment in self.experiments:
            repeats = self.repeats(experiment)
            for point in self.points[experiment.id]:
                if not point.not_run:
                    # A point that experiments share gets the strictest of their demands.
                    other = wanted.get(point.id, (point, repeats))[1]
                    strictest = {key: (min if key == "precision" else max)(repeats[key], other[key]) for key in repeats}
                    wanted[point.id] = point, strictest

        estimator = Estimator(self.site, [*self._stored, *self._calibration()])
        return [
            (
                Task(point, rule, len(seconds[point.id]), estimator.of(point)),
                needs_repeat(seconds[point.id], rule["min"], rule["max"], rule["precision"]),
            )
            for point, rule in wanted.values()
        ]

    def _calibration(self) -> list[Json]:
        if self.options.calibration is None:
            return []
        if not (records := list(Store(self.options.calibration).records())):
            raise SweepError(f"--config: calibration: {self.options.calibration} holds no records")
        return records

    @cached_property
    def jobs(self) -> list[Job]:
        return pack([task for task, is_open in self.all_tasks if is_open], self.site)

    @cached_property
    def check_jobs(self) -> list[Job]:
        """A job per node count, whatever has been measured, for the preflight."""
        tasks = [task for task, _ in self.all_tasks]
        counts = sorted({task.point.nodes for task in tasks})
        return [Job(f"check-n{nodes}", nodes, [t for t in tasks if t.point.nodes == nodes]) for nodes in counts]

    def manifest(self, experiment: Experiment) -> Json:
        site, points = self.site, self.points[experiment.id]
        used = [site.targets[name] for name in site.targets if any(name in point.targets for point in points)]
        inputs = dict.fromkeys(samples.source_of(p) for p in points if p.tool == "sheaf")
        return {
            "id": experiment.id,
            "file": str(experiment.path),
            "scale": self.options.scale,
            "site": {
                **{key: getattr(site, key) for key in ("name", "description", "caveat", "nodes", "cores")},
                "launcher": shlex.join(site.launcher),
                "environment": environment_digest(site),
            },
            "targets": {target.name: {"kind": target.kind, "label": target.label} for target in used},
            "inputs": {
                name: {"label": samples.describe(name, site), "generated": samples.is_generated(name, site)}
                for name in inputs
            },
            "axes": experiment.axis_names,
            "repeats": self.repeats(experiment),
            "view": experiment.view,
            "points": [asdict(point) for point in points],
        }

    def adopt(self) -> None:
        """Makes the result folder this plan's: sets other builds aside, forgets old failures, writes manifests."""
        for record in self.superseded:
            path = self.store.record_path(record["point"], record["repeat"])
            stamp = record["provenance"]["started"].replace(":", "")
            aside = self.store.root / "superseded" / record["point"] / f"{path.stem}-{stamp}.json"
            aside.parent.mkdir(parents=True, exist_ok=True)
            path.replace(aside)
        for job in self.jobs:
            for task in job.tasks:
                self.store.problem_path(task.point.id).unlink(missing_ok=True)
        for experiment in self.experiments:
            write_document(self.store.manifest_path(experiment.id), self.manifest(experiment))
