"""Whether the storage, the client or sheaf is behind a change of speed, from the ceilings and the phases."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..records import stats
from ..records.results import Point

Pair = tuple[Point, Point]

# Less than this is no news on storage that others use too.
_LEAST_CHANGE = 1.05
# A phase with less of a run's time explains nothing.
_LEAST_SHARE = 0.03
SPEED, CEILINGS, ROOT, DISCARDING = "sheaf's speed", "fio and IOR", "ROOT's own writer", "sheaf into /dev/null"
SEALING, RESERVING, WRITING = "phase: compressing", "phase: reserving", "phase: writing and syncing"
_PHASES = {SEALING: ("seal",), RESERVING: ("reserve",), WRITING: ("write", "sync"), "phase: opening": ("open",)}


@dataclass(frozen=True)
class Sign:
    """By what factor something has become faster, over all the points that have it."""

    name: str
    ratio: stats.Ratio
    points: int

    @property
    def direction(self) -> int:
        low, high = self.ratio.interval(stats.ALPHA / 10)  # A verdict rests on several signs.
        return int(low > 1 and self.ratio.value > _LEAST_CHANGE) - int(
            high < 1 and self.ratio.value < 1 / _LEAST_CHANGE
        )

    def __str__(self) -> str:
        return f"{self.name} {100 * (self.ratio.value - 1):+.0f} %"


@dataclass(frozen=True)
class Diagnosis:
    target: str
    causes: list[str]  # Of "the storage", "the client" and "sheaf".
    reason: str
    signs: list[Sign]

    @property
    def headline(self) -> str:
        return f"{self.target}: {' and '.join(self.causes) or 'nothing'} moved"


def _sign(name: str, pairs: list[Pair], times: Callable[[Point], stats.Sample]) -> dict[str, Sign]:
    ratios = [stats.ratio([times(before)], [times(after)]) for before, after in pairs]
    ratios = [ratio for ratio in ratios if math.isfinite(ratio.log_error)] or ratios
    if not ratios:
        return {}
    value = math.exp(sum(math.log(ratio.value) for ratio in ratios) / len(ratios))
    error = math.sqrt(sum(ratio.log_error**2 for ratio in ratios)) / len(ratios)
    return {name: Sign(name, stats.Ratio(value, error, sum(ratio.freedom for ratio in ratios)), len(ratios))}


def _shares(point: Point, phases: tuple[str, ...]) -> stats.Sample:
    found = [record["result"].get("phases", {}) for record in point.records]
    spent: stats.Sample = np.array([sum(each.get(phase, 0.0) for phase in phases) for each in found])
    return spent / point.sample("seconds")


def _phase(name: str, pairs: list[Pair]) -> dict[str, Sign]:
    phases = _PHASES[name]
    having = [pair for pair in pairs if all(_shares(point, phases).all() for point in pair)]
    telling = [pair for pair in having if max(_shares(point, phases).mean() for point in pair) >= _LEAST_SHARE]
    return _sign(name, telling, lambda point: _shares(point, phases) * point.paces)


def _signs(own: list[Pair], everywhere: list[Pair]) -> dict[str, Sign]:
    def is_sheafs(pair: Pair) -> bool:
        return not pair[0].is_ceiling and "baseline" not in pair[0].parameters

    discarding = [pair for pair in everywhere if pair[0].labels.get("kind") == "null"]
    groups = {
        SPEED: list(filter(is_sheafs, own)),
        CEILINGS: [pair for pair in own if pair[0].is_ceiling],
        DISCARDING: list(filter(is_sheafs, discarding)) if own[0][0].labels.get("kind") != "null" else [],
        ROOT: [pair for pair in discarding if "baseline" in pair[0].parameters],
    }
    signs: dict[str, Sign] = {}
    for name, pairs in groups.items():
        signs |= _sign(name, pairs, lambda point: point.paces)
    for name in _PHASES:
        signs |= _phase(name, groups[SPEED])
    return signs


def diagnose(
    label: str, own: list[Pair], everywhere: list[Pair], is_other_build: bool, has_outliers: bool
) -> Diagnosis:
    """`own` are the target's points. `has_outliers` says that some of them have changed significantly."""
    signs = _signs(own, everywhere)
    moved = {name: sign for name, sign in signs.items() if sign.direction}
    software = "sheaf" if is_other_build else "the client"
    build = "and sheaf's build differs" if is_other_build else "with the same build of sheaf"
    found: dict[str, str] = {}
    if CEILINGS in moved:
        found["the storage"] = f"programs that know nothing of sheaf moved too ({moved[CEILINGS]})"
    if ROOT in moved:
        found["the client"] = f"other code that needs no storage moved ({moved[ROOT]})"
    is_null = own[0][0].labels.get("kind") == "null"
    for sign in (moved[name] for name in (SEALING, DISCARDING, *[SPEED] * is_null) if name in moved):
        # What ROOT's writer shares with it is the machine's doing.
        if ROOT not in moved or not 1 / 1.1 < sign.ratio.value / moved[ROOT].ratio.value < 1.1:
            found.setdefault(software, f"work that needs no storage moved ({sign}), {build}")
    if not found and (SPEED in moved or has_outliers):
        what = str(moved[SPEED]) if SPEED in moved else "some points"
        if CEILINGS in signs:
            found[software] = f"{what} moved while fio and IOR did not, {build}"
        elif WRITING in moved and not is_other_build:
            found["the storage"] = f"only the wait for it moved ({moved[WRITING]}), and no ceiling can confirm that"
        else:
            found[software] = f"{what} moved, {build}; without a ceiling, the storage is not ruled out"
    is_testable = any(math.isfinite(sign.ratio.log_error) for sign in signs.values())
    quiet = "no change is both significant and above 5 %" if is_testable else "a test needs two repeats on each side"
    return Diagnosis(label, list(found), "; ".join(found.values()) or quiet, list(signs.values()))
