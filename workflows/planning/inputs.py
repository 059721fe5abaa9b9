"""What must exist before a point can read: a chain of steps, each made once and shared by all points that need it.

    fetch -> convert -+
    generate ---------+-> place        write        simulate -> simulate ...

A sample is brought into its format in the site's staging folder, and from there copied to the target. `copy` measures
that last step itself. Synthetic and simulated events are written straight to the target.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from analysis.records.store import Json, Point

from ..config.site import FILE_SYSTEMS, Site, Target
from .points import digest
from .samples import SAMPLES, SIMULATED, SYNTHETIC, is_generated
from .workloads import FORMAT_OPTIONS, LAYOUT_OPTIONS, SIMULATION_STEPS, WORKLOADS, WRITE_OPTIONS


@dataclass(frozen=True)
class Input:
    step: str
    sample: str
    target: Target
    files: int
    options: Json = field(default_factory=dict)
    source: "Input | None" = None
    originals: list[str] = field(default_factory=list)  # The site's paths and URLs.

    @cached_property
    def key(self) -> str:
        where = [self.target.kind, self.target.path, self.target.url]
        source = self.source and self.source.key
        return digest([self.step, self.sample, where, self.files, self.options, source, self.originals])[:10]

    @property
    def chain(self) -> list["Input"]:
        """In the order of making."""
        return [*(self.source.chain if self.source else ()), self]


def staging(site: Site) -> Target:
    return Target(name="(staging)", kind="shared", label="staging folder", stands_in_for=[], path=site.staging)


def _named(ran: Json, names: Iterable[str]) -> Json:
    return {name: ran[name] for name in names if name in ran}


def _staged(ran: Json, site: Site) -> Input:
    name, options = ran["input"], _named(ran, ["format", *FORMAT_OPTIONS])
    if is_generated(name, site):
        return Input("generate", name, staging(site), 1, options | {"entries": ran["entries"]})
    is_joined = SAMPLES[name].is_one_file
    originals = site.inputs[name] if is_joined else site.inputs[name][: ran["files"]]
    fetched = Input("fetch", name, staging(site), len(originals), originals=originals)
    return Input("convert", name, staging(site), 1 if is_joined else len(originals), options, fetched)


def _simulated(ran: Json, target: Target) -> Input | None:
    """The output of the steps before the point's first."""
    found = None
    for step in SIMULATION_STEPS[: SIMULATION_STEPS.index(ran.get("steps", "generate").partition(",")[0])]:
        found = Input("simulate", SIMULATED, target, 1, {"steps": step, "entries": ran["entries"]}, found)
    return found


def input_of(point: Point, site: Site) -> Input | None:
    """None if the point reads nothing, or reads one of the site's inputs where it lies."""
    ran, writes = point.parameters, WORKLOADS[point.workload].writes
    if point.workload == "simulate":
        return _simulated(ran, site.targets[point.target])
    if ran.get("input") == SYNTHETIC:
        # A workload that writes applies the write options to its output; one that only reads, to its input.
        names = ["nodes", "ranks", "threads", "entries", *(() if writes else WRITE_OPTIONS)]
        return Input("write", SYNTHETIC, site.targets[point.target], 1, _named(ran, names))
    if ran.get("input") not in SAMPLES:
        return None
    staged = _staged(ran, site)
    if point.workload == "copy":
        return staged
    target, layout = site.targets[point.target], _named(ran, LAYOUT_OPTIONS)
    if target.kind in FILE_SYSTEMS and (target.path, ran["files"], layout) == (site.staging, staged.files, {}):
        return staged  # It lies there already.
    options = _named(ran, ["format", *FORMAT_OPTIONS]) | layout
    return Input("place", staged.sample, target, ran["files"], options, staged)


def inputs_of(points: Iterable[Point], site: Site) -> dict[str, Input]:
    """Every step that `points` need, once, by its key."""
    return {step.key: step for point in points if (last := input_of(point, site)) for step in last.chain}
