"""Fits an experiment to a site: which points there are, what each really runs, and which cannot run."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analysis.results import varied
from analysis.store import Point

from ..config.documents import Json, known_word, mistake
from ..config.experiment import Experiment, without_unset
from ..config.site import FILE_SYSTEMS, NAMES, STRIPED, Site, Target
from ..errors import CannotRunError, suggest
from .workloads import READ_OPTIONS, SYNTHETIC, WORKLOADS, WRITE_OPTIONS

STRIPES = ("stripe_count", "stripe_size")


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def environment_digest(site: Site) -> str:
    placed = map(site.scheduler.get, ("partition", "constraint"))
    return digest([site.variables, site.setup, site.wrapper, *placed, *filter(None, (site.spack, site.image))])


class Identities:
    """Gives points their ids. Whatever could change a measurement changes the id; moving the outdir does not."""

    def __init__(self, site: Site, outdir: Path) -> None:
        def portable(place: str) -> str:
            return f"./{Path(place).relative_to(outdir)}" if Path(place).is_relative_to(outdir) else place

        self.how = [site.launcher, environment_digest(site)]
        self.where = {name: [name, t.kind, portable(t.path), t.url] for name, t in site.targets.items()}
        self.lock_dirs = {name: portable(t.lock_dir) for name, t in site.targets.items()}
        self.inputs = {
            name: [(path, Path(path).stat().st_size if Path(path).is_file() else None) for path in paths]
            for name, paths in site.inputs.items()
        }

    def of(self, tool: str, workload: str, target: str, parameters: Json) -> str:
        lock_dir = self.lock_dirs.get(target) if parameters.get("strategy") == "lock-file" else None
        source = self.inputs.get(parameters.get("input", ""))
        return "p" + digest([tool, workload, parameters, self.how, self.where.get(target, target), lock_dir, source])


def _look_up(wanted: str, experiment: Experiment, site: Site) -> list[tuple[Target, list[str]]]:
    """The targets that `wanted` means, each with its stand-in note. A missing one is a target without a kind."""
    if wanted in site.targets and wanted not in NAMES:
        return [(site.targets[wanted], [])]
    word = known_word(wanted, [*NAMES, "all", "local-disk", "/dev/null", *site.targets])
    if word is None:
        valid = [*site.targets, *NAMES, "all"]
        raise mistake(experiment.path, ("target",), f"site {site.name} has no '{wanted}'; {suggest(wanted, valid)}")
    word = {"local-disk": "disk", "/dev/null": "null"}.get(word, word)
    targets = site.targets.values()
    # A name counts only if it is no kind, or a disk called "lustre" would pass for one.
    if real := [t for t in targets if word in ("all", t.kind, t.medium) or (word == t.name and word not in NAMES)]:
        return [(target, []) for target in real]
    stand_ins = [(t, [f"{t.label} stands in for {NAMES[word]}"]) for t in targets if word in t.stands_in_for]
    return stand_ins or [(Target(name=f"({word})", kind="", label=NAMES[word], stands_in_for=[]), [])]


def _shape(labels: Json, experiment: Experiment, site: Site) -> tuple[Json, list[str]]:
    nodes, threads = labels["nodes"], labels["threads"]
    if "ranks" in labels and "ranks_per_node" in labels:
        raise mistake(experiment.path, ("ranks",), "cannot go with ranks_per_node; set one of them to 'default'")
    per_node = labels.get("ranks_per_node", 1)
    ranks = labels.get("ranks", nodes * (max(1, site.cores // threads) if per_node == "fill" else per_node))
    if site.ranks_stand_in and ("nodes" in experiment.axes or nodes > 1):
        return {"nodes": 1, "ranks": labels.get("ranks", nodes), "threads": threads}, ["ranks stand in for nodes"]
    return {"nodes": nodes, "ranks": ranks, "threads": threads}, []


def _parameters(labels: Json, shape: Json, experiment: Experiment, target: Target) -> Json:
    workload = WORKLOADS[experiment.workload]
    parameters = dict(shape)
    if workload.reads:
        if "input" not in labels and workload.writes:
            raise mistake(experiment.path, ("settings", "input"), f"is needed for the workload {experiment.workload}")
        parameters |= {"input": labels.get("input", SYNTHETIC), "page_cache": labels["page_cache"]}
    generates = parameters.get("input", SYNTHETIC) == SYNTHETIC
    if generates:
        if "entries" not in labels:
            raise mistake(experiment.path, ("settings", "entries"), "is missing, here and under this scale")
        writers = shape["ranks"] * shape["threads"] if labels["scaling"] == "strong" else 1
        parameters["entries"] = max(1, labels["entries"] // writers)

    options = [*(WRITE_OPTIONS if workload.writes or generates else ()), *(READ_OPTIONS if workload.reads else ())]
    for key, value in labels.items():
        if key in options or key.startswith("--"):
            # A switch that is off is the same point as one not named. These two are always named.
            if value is not False or key in ("direct_io", "preallocate"):
                parameters[key] = value
        elif key in (*READ_OPTIONS, "input", "page_cache") and not workload.reads:
            raise mistake(experiment.path, (key,), f"does not apply to the workload {experiment.workload}")
    if target.kind not in STRIPED:
        parameters = {key: value for key, value in parameters.items() if key not in STRIPES}
    return parameters


def _check_target(ran: Json, site: Site, target: Target, writes: bool) -> None:
    if not target.kind:
        raise CannotRunError(f"site {site.name} has no {target.label} target")
    if target.kind not in ("null", *FILE_SYSTEMS):
        raise CannotRunError(f"this release measures file systems and /dev/null, not {NAMES[target.kind]}")
    if ran.get("input", SYNTHETIC) not in (SYNTHETIC, *site.inputs):
        raise CannotRunError(f"site {site.name} has no input '{ran['input']}'")
    if target.kind == "disk" and ran["nodes"] > 1:
        raise CannotRunError(f"{target.label} is not shared between nodes")
    if target.kind != "null":
        return
    if ran.get("input") == SYNTHETIC:
        raise CannotRunError("/dev/null cannot hold the synthetic input")
    if writes and (ran.get("direct_io") or ran.get("strategy") == "lock-output"):
        raise CannotRunError("/dev/null has neither Direct I/O nor locks")
    if ran.get("strategy") == "lock-file" and not target.lock_dir:
        raise CannotRunError(f"lock-file needs a lock_dir on target {target.name}")


def _check_shape(ran: Json, site: Site) -> None:
    if ran["nodes"] > site.nodes:
        raise CannotRunError(f"site {site.name} has only {site.nodes} node{'s' * (site.nodes > 1)}")
    if ran["ranks"] % ran["nodes"]:
        raise CannotRunError("the ranks do not divide evenly among the nodes")
    if ran["ranks"] * ran["threads"] > ran["nodes"] * site.processors * site.oversubscription:
        raise CannotRunError(f"too many writers for the {site.processors} processors of a node")
    if ran["ranks"] > 1 and (ran.get("strategy") == "local" or "baseline" in ran):
        raise CannotRunError("the strategy local and the baseline are for one rank")
    if "local_lock" in ran and ran.get("strategy", "local" if ran["ranks"] == 1 else "") != "local":
        raise CannotRunError("local_lock belongs to the strategy local")


def _labelled(experiment: Experiment, site: Site) -> Iterator[tuple[Json, Target, list[str]]]:
    found: dict[str, list[tuple[Target, list[str]]]] = {}
    for combination in experiment.combinations():
        wanted = combination["target"]
        if wanted not in found:
            found[wanted] = _look_up(wanted, experiment, site)
        for target, notes in found[wanted]:
            place = {"target": target.name, "kind": target.kind} | ({"medium": target.medium} if target.medium else {})
            cache = {"page_cache": "cold"} if WORKLOADS[experiment.workload].reads else {}
            if labels := experiment.finish(cache | combination | place):
                yield labels, target, notes


def plan_points(experiment: Experiment, site: Site, identities: Identities) -> list[Point]:
    """Every point of `experiment`. Those that the site cannot run carry the reason."""
    labelled = list(_labelled(experiment, site))
    compares_stripes = set(STRIPES) & set(varied(labels for labels, _, _ in labelled))
    points = {}
    for labels, target, notes in labelled:
        given = without_unset(labels)
        shape, shape_notes = _shape(given, experiment, site)
        ran = _parameters(given, shape, experiment, target)
        try:
            _check_target(ran, site, target, WORKLOADS[experiment.workload].writes)
            if target.kind not in STRIPED and compares_stripes & given.keys():
                raise CannotRunError(f"{target.label} has no stripes")
            _check_shape(ran, site)
            reason = ""
        except CannotRunError as error:
            reason = str(error)
        # A point that cannot run may have the parameters of one that can, and must not share its records.
        identity = identities.of("sheaf", experiment.workload, target.name, labels if reason else ran)
        crowded = shape["ranks"] * shape["threads"] > shape["nodes"] * site.processors
        point = Point(
            identity, "sheaf", experiment.workload, target.name, labels, ran, shape_notes + notes, crowded, reason
        )
        points[json.dumps(labels, sort_keys=True)] = point
    if not points:
        reason = f"the experiment excludes every point on site {site.name}"
        shape = {"nodes": 1, "ranks": 1, "threads": 1}
        return [Point("p" + digest(experiment.id), "sheaf", experiment.workload, "", {}, shape, not_run=reason)]
    return list(points.values())
