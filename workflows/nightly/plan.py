"""The points of a site's nightly checks."""

from dataclasses import replace
from pathlib import Path

from analysis.records.description import MAPPINGS, ONE_PROCESS_STRATEGIES, STORES
from analysis.records.history import Tolerance
from analysis.records.store import Json, Point

from ..config import documents
from ..config.errors import SweepError, suggest
from ..config.experiment import Experiment, load_experiment
from ..config.site import FILE_SYSTEMS, Site
from ..planning.ceilings import plan_ceilings
from ..planning.estimate import RAW_BYTES_PER_ENTRY
from ..planning.points import Identities, plan_points
from ..services import programs
from . import installed

_CLUSTERS_PER_WRITER = 20


class NightlyPlan:
    """Fits the experiments beside this file to the site's `nightly` section."""

    def __init__(self, site: Site, folder: Path) -> None:
        self.site = site
        self.settings = site.nightly
        self.strategies: list[str] = list(dict.fromkeys(self.settings["strategies"]))
        self.tolerance = Tolerance(self.settings["least_tolerance"], self.settings["most_tolerance"])
        self._identities = Identities(site, folder)
        known = list(site.targets)
        chosen = [documents.known_word(name, known) or name for name in self.settings.get("targets", known)]
        for name in (name for name in chosen if name not in known):
            raise self._mistake("targets", f"'{name}' is no target here; {suggest(name, known)}")
        kinds = {name: site.targets[name].kind for name in chosen}
        # Where files are written, with each strategy.
        self.targets = [name for name, kind in kinds.items() if kind in ("null", *FILE_SYSTEMS)]
        self.stores = [name for name, kind in kinds.items() if kind in STORES]
        self.cached = [name for name, kind in kinds.items() if kind != "null" and self.settings["caches"]]
        if self.settings.get("nodes", 1) > site.nodes:
            raise self._mistake("nodes", f"is more than the site's {site.nodes}")
        if self.tolerance.least > self.tolerance.most:
            raise self._mistake("least_tolerance", "is above most_tolerance")

    def _mistake(self, key: str, problem: str) -> SweepError:
        return documents.mistake(f"site {self.site.name}", ("nightly", key), problem)

    @property
    def file_systems(self) -> list[str]:
        return [name for name in self.targets if self.site.targets[name].kind != "null"]

    @property
    def discarding(self) -> list[str]:
        return [name for name in self.targets if self.site.targets[name].kind == "null"]

    def shape(self, target: str) -> tuple[int, int]:
        """Nodes and ranks: a rank on each core, and two at least where the site allows, so that writers contend."""
        site = self.site
        nodes = 1 if site.targets[target].is_of_one_node else self.settings.get("nodes", min(2, site.nodes))
        return nodes, max(nodes * site.cores, min(2, int(site.processors * site.oversubscription)))

    def _experiment(self, name: str, target: str, settings: Json) -> Experiment:
        experiment = load_experiment(str(Path(__file__).with_name(f"{name}.yaml")), "quick")
        nodes, ranks = self.shape(target)
        alone = {"nodes": 1, "ranks": 1, "threads": ranks // nodes}
        threads = {"where": {"strategy": ONE_PROCESS_STRATEGIES}, "set": alone}
        if experiment.workload == "read":
            axes = {"cache_kind": self.settings["caches"]} if "cache" in experiment.settings else {}
        else:
            axes = {"mapping": MAPPINGS} if target in self.stores else {"strategy": self.strategies}
        return replace(
            experiment,
            settings=experiment.settings | {"nodes": nodes, "ranks": ranks} | settings,
            axes=experiment.axes | axes,
            overrides=[*experiment.overrides, threads],
        )

    def _points(self, experiment: Experiment, target: str) -> list[Point]:
        alone = replace(self.site, targets={target: self.site.targets[target]})
        return plan_points(experiment, alone, self._identities)

    def correctness(self, target: str) -> list[Point]:
        return self._points(self._experiment("correctness", target, {}), target)

    def caches(self, target: str) -> list[Point]:
        """A point per kind of cache that the target can hold, with the origin on it too.

        A server holds none: it is the origin, and the cache goes to the first file system.
        """
        targets = {target: self.site.targets[target]}
        settings: Json = {}
        if targets[target].kind == "xrootd":
            targets |= dict([entry for entry in self.site.targets.items() if entry[1].kind in FILE_SYSTEMS][:1])
            settings = {"target": "xrootd", "cache_target": "file-systems", "nodes": 1, "ranks": 1}
        experiment = self._experiment("caches", target, settings)
        return plan_points(experiment, replace(self.site, targets=targets), self._identities)

    def bandwidth(self, target: str) -> list[Point]:
        """A point per strategy, then the ceilings, and a cold read."""
        entries = self.settings["entries"]
        size = max(1 << 16, entries * RAW_BYTES_PER_ENTRY // _CLUSTERS_PER_WRITER)
        experiment = self._experiment("bandwidth", target, {"entries": entries, "cluster_size": size})
        points = self._points(experiment, target)
        # One IOR run serves all strategies, so local, which has fewer writers, gets none of its own.
        widest = [point for point in points if point.writers == max(point.writers for point in points)]
        ceilings = plan_ceilings(experiment, widest, self.site, self._identities, self._has)
        reading = self._experiment("reading", target, {"entries": entries, "cluster_size": size})
        return points + ceilings + (self._points(reading, target) if target not in self.discarding else [])

    def tuned(self, target: str) -> list[Point]:
        nodes, ranks = self.shape(target)
        shape = {"nodes": nodes, "ranks": ranks, "threads": 1, "entries": self.settings["entries"]}
        return installed.points(self.site.targets[target], shape, self._identities)

    def speed(self, target: str) -> list[Point]:
        """sheaf's writer and ROOT's, as the experiment sheaf-speed has them on /dev/null."""
        experiment = load_experiment("sheaf-speed", "quick")
        sized = replace(experiment, settings=experiment.settings | {"entries": self.settings["entries"]})
        points = [point for point in self._points(sized, target) if point.workload == "write"]
        points = [point for point in points if "events" not in point.parameters]
        return [point for point in points if point.target == target and point.parameters["compression"] != 501]

    def _has(self, tool: str) -> bool:
        return programs.is_installed(self.site, tool)
