"""Turns each declared claim into ratios with intervals, and those into a verdict."""

import itertools
import math
from dataclasses import dataclass

from ..records import stats, text
from ..records.labels import matches
from ..records.metrics import METRICS
from ..records.results import UNCONFIRMED, Experiment, Point, Results
from ..records.store import Json

# The range that the ratio a / b must lie in.
RELATIONS = {
    "greater": (1.0, math.inf),
    "far-greater": (1.5, math.inf),
    "less": (0.0, 1.0),
    "far-less": (0.0, 1 / 1.5),
    "close": (0.9, 1.1),
    "linear": (0.8, math.inf),
}


@dataclass(frozen=True)
class Verdict:
    experiment: str
    claim: str
    text: str
    target: str
    verdict: str  # reproduced, contradicted, inconclusive or not-testable
    reason: str
    evidence: list[str]


@dataclass(frozen=True)
class _Test:
    name: str
    ratio: stats.Ratio
    low: float
    high: float

    def holds(self) -> bool:
        low, high = self.ratio.interval()
        return self.low < low and high < self.high

    def is_refuted(self, alpha: float) -> bool:
        low, high = self.ratio.interval(alpha)
        return high < self.low or low > self.high

    def __str__(self) -> str:
        low, high = (text.number(bound) for bound in self.ratio.interval())
        if math.isinf(self.high):
            wanted = f"above {text.number(self.low)}"
        else:
            wanted = f"{text.number(self.low)} to {text.number(self.high)}"
        return f"{self.name} = {text.number(self.ratio.value)} (90 % interval {low} to {high}; claimed {wanted})"


class _UndecidedError(Exception):
    def __init__(self, verdict: str, reason: str) -> None:
        super().__init__(reason)
        self.verdict = verdict


def _lack_of_scale(needs: Json, site: Json, points: list[Point]) -> str:
    """Why the site, or this sweep on it, is too small for a claim; empty if it is not."""
    fair = [point.parameters for point in points if point.state != "not-run" and not point.oversubscribed]
    reached = {
        "nodes": max((ran["nodes"] for ran in fair), default=0),
        "cores": max((ran["ranks"] * ran["threads"] // ran["nodes"] for ran in fair), default=0),
    }
    for name, unit in (("nodes", "nodes"), ("cores", "cores on one node")):
        needed = needs.get(name, 0)
        if site[name] < needed:
            return f"needs {needed} {unit}; the site has {site[name]}"
        if reached[name] < needed:
            return f"needs {needed} {unit}; this scale uses {reached[name]}"
    return ""


def _is_on(point: Point, key: str, wanted: list[str]) -> bool:
    """Whether the point's `target` or `cache_target` is of the wanted kind and medium. True if it has none."""
    prefix = "" if key == "target" else f"{key}_"
    return key not in point.labels or set(wanted) <= {point.labels.get(prefix + part) for part in ("kind", "medium")}


def _lack_of_system(needs: Json, experiment: Experiment, points: list[Point]) -> str:
    """Why these points say nothing about the storage or data that a claim is about; empty if they do."""
    for key in ("cache_target", "target"):
        placed = [point for point in points if key in point.labels and point.state != "not-run"]
        if key in needs and placed and not any(_is_on(point, key, needs[key]) for point in placed):
            wanted = " on ".join(text.STORAGE_NAMES[word] for word in needs[key])
            found = " or ".join(dict.fromkeys(experiment.shown(point)[key] for point in placed))
            return f"the claim is about {'a cache on ' * (key != 'target')}{wanted}, and this is {found}"
    inputs = experiment.manifest.get("inputs", {}).values()
    if needs.get("real_input") and (made := [entry["label"] for entry in inputs if entry["generated"]]):
        return f"the claim is about the real data, and this is {made[0]}"
    return ""


class _Judge:
    """Builds the tests of one experiment's claims on one target, or across targets if `target` is empty."""

    def __init__(self, results: Results, experiment: Experiment, target: str, needs: Json) -> None:
        self.experiments = {other.id: other for other in results.experiments}
        self.experiment = experiment
        self.target = target
        self.needs = needs
        self.x = experiment.view["figure"]["x"]

    def select(self, selector: Json) -> list[Point]:
        wanted = {"tool": ["sheaf"], **selector}
        name = wanted.pop("experiment", [self.experiment.id])[0]
        if name not in self.experiments:
            raise _UndecidedError("inconclusive", f"needs the experiment {name} in the same result folder")
        source = self.experiments[name]
        found = [
            point
            for point in (*source.points, *source.ceilings)
            if self.target in ("", point.target) and matches({**point.labels, "tool": point.tool}, wanted)
        ]
        for key in self.needs.keys() & {"target", "cache_target"}:
            found = [p for p in found if p.is_ceiling or p.state == "not-run" or _is_on(p, key, self.needs[key])]
        possible = [point for point in found if point.state != "not-run"]
        fair = [point for point in possible if not point.oversubscribed]
        if not found and "cold" in wanted.get("page_cache", ()) and self.has_unconfirmed(source):
            raise _UndecidedError("not-testable", "no read is confirmed cold; a server needs the site's drop_caches")
        if not found:
            raise _UndecidedError("not-testable", f"this sweep has no point with {_name(selector)}")
        if not possible:
            raise _UndecidedError("not-testable", found[0].reason)
        if not fair:
            raise _UndecidedError("not-testable", f"every point with {_name(selector)} is oversubscribed")
        if stand_ins := [note for point in fair for note in point.stand_ins]:
            raise _UndecidedError("not-testable", "; ".join(dict.fromkeys(stand_ins)))
        if any(not point.records for point in fair):
            raise _UndecidedError("inconclusive", f"not every point with {_name(selector)} has been measured")
        return fair

    def has_unconfirmed(self, source: Experiment) -> bool:
        return any(self.target in ("", p.target) and p.labels.get("page_cache") == UNCONFIRMED for p in source.points)

    def best(self, points: list[Point], metric: str, x: object = None) -> stats.Sample:
        """The best of `points` at `x`. Points without that axis, such as fio's, count at every `x`."""
        samples = [p.sample(metric) for p in points if x is None or p.labels.get(self.x, x) == x]
        choose = min if METRICS[metric].less_is_better else max
        return choose(samples, key=lambda sample: float(sample.mean()))

    def positions(self, sides: list[list[Point]]) -> list[int]:
        placed = [{p.labels[self.x] for p in side} for side in sides if self.x in side[0].labels]
        common = sorted(set.intersection(*placed)) if placed else []
        if not common:
            raise _UndecidedError("not-testable", f"the compared points share no value of {self.x}")
        return common

    def scaling(self, a: Json, metric: str) -> tuple[str, stats.Ratio]:
        points = self.select(a)
        first, *rest = self.positions([points])
        if not rest:
            raise _UndecidedError("not-testable", f"needs more than one value of {self.x}")
        last = rest[-1]
        efficiency = stats.ratio([self.best(points, metric, last)], [self.best(points, metric, first)], first / last)
        return f"efficiency of {_name(a)} from {first} to {last} {self.x}", efficiency

    def ratios(self, a: Json, b: Json, comparison: Json, metric: str) -> list[tuple[str, stats.Ratio]]:
        reference = comparison.get("relative_to")
        selectors = [a, b, *([reference["b"], reference["a"]] if reference else [])]
        sides = [self.select(selector) for selector in selectors]
        name = f"{_name(a)} / {_name(b)}"
        if reference:
            name = f"({name}) / ({_name(reference['a'])} / {_name(reference['b'])})"
        places: list[int] | list[None] = [None]
        if comparison["at"] != "peak":
            common = self.positions(sides)
            places = {"each": common, "smallest": common[:1], "largest": common[-1:]}[comparison["at"]]
        found = []
        for x in places:
            samples = [self.best(side, metric, x) for side in sides]
            where = "peaks" if x is None else text.setting(self.x, x)
            found.append((f"{name} [{where}]", stats.ratio(samples[::2], samples[1::2])))
        return found

    def tests(self, comparison: Json) -> list[_Test]:
        metric = comparison.get("metric", self.experiment.metric)
        if comparison["is"] == "between":
            low, high = comparison.get("low", 0.0), comparison.get("high", math.inf)
        else:
            low, high = RELATIONS[comparison["is"]]
        if "b" not in comparison and comparison["is"] == "between":
            chosen = [(a, point) for a in _each(comparison["a"]) for point in self.select(a)]
            ratios = [(f"{metric} of {_name(a)}", stats.ratio([point.sample(metric)], [])) for a, point in chosen]
        elif comparison["is"] == "linear":
            ratios = [self.scaling(a, metric) for a in _each(comparison["a"])]
        else:
            pairs = itertools.product(_each(comparison["a"]), _each(comparison["b"]))
            ratios = [found for a, b in pairs for found in self.ratios(a, b, comparison, metric)]
        return [_Test(name, found, low, high) for name, found in ratios]

    def decide(self, claim: Json) -> tuple[str, str, list[str]]:
        points = [point for point in self.experiment.points if self.target in ("", point.target)]
        if all(point.state == "not-run" for point in points):
            return "not-testable", points[0].reason, []
        lack = _lack_of_system(self.needs, self.experiment, points)
        if lack := lack or _lack_of_scale(self.needs, self.experiment.manifest["site"], points):
            return "not-testable", lack, []
        try:
            tests = [test for comparison in claim["comparisons"] for test in self.tests(comparison)]
        except _UndecidedError as undecided:
            return undecided.verdict, str(undecided), []

        evidence = [str(test) for test in tests]
        # All parts must hold, which needs no correction. Any one part can refute, which does.
        if all(test.holds() for test in tests):
            return "reproduced", "every interval lies inside the claimed range", evidence
        if any(test.is_refuted(stats.ALPHA / len(tests)) for test in tests):
            return "contradicted", "an interval lies outside the claimed range", evidence
        if any(math.isinf(test.ratio.log_error) for test in tests):
            return "inconclusive", "a test needs at least two repeats", evidence
        return "inconclusive", "the repeats scatter too much to decide", evidence


def _each(selector: Json) -> list[Json]:
    """A list in a selector stands for each of its values in turn."""
    return [
        {name: [value] for name, value in zip(selector, values, strict=True)}
        for values in itertools.product(*selector.values())
    ]


def _name(selector: Json) -> str:
    """A variant is name enough: a `kind` beside it only says where it ran."""
    telling = [name for name in selector if name != "kind" or "variant" not in selector]
    return text.settings({name: selector[name][0] for name in telling}) or "all points"


def _targets(experiment: Experiment, claim: Json) -> list[str]:
    """Those on which a claim is judged one by one, or only the empty name if it compares targets.

    A ceiling is that of one target, so beside one a `kind` chooses the targets and does not compare them.
    """
    sides = [comparison.get(side, {}) for comparison in claim["comparisons"] for side in "ab"]
    named = {key for side in sides for key in side}
    if named & {"target", "medium"} or ("kind" in named and "tool" not in named):
        return [""]
    kinds = [kind for side in sides for kind in side.get("kind", ())]
    chosen = [point for point in experiment.points if point.labels.get("kind") in kinds]
    return list(dict.fromkeys(point.target for point in chosen or experiment.points))


def judge(results: Results) -> list[Verdict]:
    """One verdict per claim and target; a claim that compares targets gets one."""
    verdicts = []
    for experiment in results.experiments:
        for claim in experiment.view["claims"]:
            for target in _targets(experiment, claim):
                outcome = _Judge(results, experiment, target, claim["needs"]).decide(claim)
                verdicts.append(Verdict(experiment.id, claim["id"], claim["text"], target, *outcome))
    return verdicts
