"""Iterated racing with Student's test, and the confirmation of its winner. Nothing here knows a storage.

As in irace (López-Ibáñez et al., 2016), rivals run in turns, and one leaves the race once a test puts it behind. As in
successive halving (Jamieson and Talwalkar, 2016), at most the better half stays after each round. The rivals are the
neighbours of the best settings so far, so every run is spent near settings that are known to be fast.
"""

import contextlib
import json
import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Protocol

from analysis.findings.tuned import LEAST_GAIN, MOST_SPACE, Gain
from analysis.records import stats
from analysis.records.store import Json

# Each dimension has its choices. A choice sets options, and None leaves one to sheaf.
Space = Mapping[str, Sequence[Json]]

LEAST_PAIRS, MOST_PAIRS = 4, 12
_MOST_ROUNDS = 8
_MOST_PASSES = 8
_LEAST_NOISE = 0.005
_SWITCH, _PARTNERS = "direct_io", ("alignment", "stripe_count")
# What is this far behind is not tried again on more nodes.
_HOPELESS = math.log(2)


@dataclass(frozen=True)
class Run:
    rate: float
    space: float  # For each entry.
    seconds: float  # That it cost.


class OutOfTimeError(Exception):
    pass


class Bench(Protocol):
    @property
    def left(self) -> float:
        """Seconds."""

    def run(self, settings: Json, stage: str, number: int, keep: float) -> Run | None:
        """That run, made now or earlier; None if it failed. Raises OutOfTimeError rather than leave under `keep`."""


@dataclass
class Found:
    settings: Json
    pairs: int  # That the time left allows a confirmation.
    runs: int
    untried: list[str]  # Dimensions that the time did not reach.
    losers: list[Json] = field(default_factory=list)


def _name(settings: Json) -> str:
    return json.dumps(settings, sort_keys=True)


class Search:
    """Looks for settings that beat `base`. It leaves the time that their confirmation takes."""

    def __init__(self, bench: Bench, space: Space, base: Json, seed: object = 0) -> None:
        self.bench, self.space, self.base = bench, space, base
        self.best = base
        self._random = random.Random(str(seed))
        self._runs: dict[str, list[Run]] = defaultdict(list)
        self._out: set[str] = set()
        self._tried: set[str] = set()
        self._losers: list[Json] = []
        self._pairs = 0
        self._most_kept = 0.4 * bench.left  # A confirmation may run over, into the time of what follows.
        self._has_crossed = False

    def _logs(self, settings: Json) -> list[float]:
        return [math.log(run.rate) for run in self._runs[_name(settings)]]

    def _pair_seconds(self) -> float:
        """With a margin, as a confirmation also verifies."""
        both = [self._runs[_name(settings)] for settings in (self.base, self.best)]
        return 1.2 * sum(median(run.seconds for run in runs or both[0]) for runs in both) if both[0] else 0.0

    def _measure(self, settings: Json, at_least: int = 0) -> None:
        """Once more, or until it has run `at_least` times."""
        name = _name(settings)
        runs = self._runs[name]
        for number in range(len(runs) + 1, (at_least or len(runs) + 1) + 1):
            if name in self._out:
                return
            keep = min((self._pairs + 1) * self._pair_seconds(), self._most_kept)
            if not (run := self.bench.run(settings, "search", number, keep)):
                self._out.add(name)
                return
            runs.append(run)
            if run.space > MOST_SPACE * self._runs[_name(self.base)][0].space and settings != self.base:
                self._out.add(name)

    def _lead(self, one: Json, other: Json, confidence: float = 0.5) -> float:
        """The logarithm of their ratio that is exceeded with this confidence. All settings share one noise."""
        logs, others = self._logs(one), self._logs(other)
        if _name(one) in self._out or not logs:
            return -math.inf
        if _name(other) in self._out or not others:
            return math.inf
        samples = [[math.log(run.rate) for run in runs] for runs in self._runs.values() if len(runs) > 1]
        freedom = sum(len(sample) - 1 for sample in samples)
        noise = math.sqrt(sum(map(stats.squares, samples)) / freedom) if freedom else 1.0
        error = max(noise, _LEAST_NOISE) * math.sqrt(1 / len(logs) + 1 / len(others))
        return fmean(logs) - fmean(others) - stats.t_quantile(confidence, max(1, freedom)) * error

    def _with(self, settings: Json, dimension: str, choice: Json) -> Json:
        keys = {key for other in self.space[dimension] for key in other}
        usual = {key: self.base.get(key) for key in keys}
        return {key: value for key, value in (settings | usual | choice).items() if value is not None}

    def _neighbours(self, settings: Json, dimension: str) -> list[Json]:
        found = [self._with(settings, dimension, choice) for choice in ({}, *self.space[dimension])]
        return [rival for rival in {_name(rival): rival for rival in found}.values() if rival != settings]

    def _race(self, rivals: list[Json], first_round: int = 1) -> bool:
        """Whether one of them has taken the place of the best."""
        alive = list({_name(rival): rival for rival in rivals if rival != self.best}.values())
        for number in range(first_round, _MOST_ROUNDS + 1):
            for settings in self._random.sample([*alive, self.best], len(alive) + 1):
                self._measure(settings, at_least=number)
            alive = [rival for rival in alive if self._lead(rival, self.best, 0.1) > math.log(LEAST_GAIN)]
            if not alive:
                return False
            leader, *others = sorted(alive, key=lambda rival: -fmean(self._logs(rival)))
            others = [rival for rival in others if self._lead(leader, rival, 0.9) < 0]
            alive = [leader, *others[: max(len(alive) // 2, int(number < 4))]][: 1 if number > 5 else None]
            if len(alive) == 1 and number > 1 and self._lead(leader, self.best, 0.98) > 0:
                break
        if has_won := self._lead(alive[0], self.best, 0.9) > 0:
            self.best = alive[0]
        return has_won

    def _pass(self) -> bool:
        """Each neighbour runs once. A clear lead is followed at once, and the other neighbours race at the end."""
        has_moved, waiting = False, []
        for dimension, choices in self.space.items():
            rivals = self._neighbours(self.best, dimension)
            for rival in self._random.sample(rivals, len(rivals)):
                self._measure(rival, at_least=1)
            self._tried.add(dimension)
            self._losers += [
                choice
                for choice in choices
                if choice not in self._losers
                and self._lead(self.best, self._with(self.best, dimension, choice), 0.99) > _HOPELESS
            ]
            if any(self._lead(rival, self.best, 0.98) > 0 for rival in rivals):
                self._measure(self.best)  # The storage may have changed since its last run.
                has_moved |= self._race(rivals)
            waiting += rivals
        if has_moved:
            return True
        self._measure(self.best)
        return self._race(waiting)

    def _leap(self) -> bool:
        """Direct I/O may pay only together with another change, such as the right alignment."""
        if _SWITCH not in self.space:
            return False
        (flipped,) = self._neighbours(self.best, _SWITCH)
        return self._race([r for other in self.space if other in _PARTNERS for r in self._neighbours(flipped, other)])

    def _look_again(self) -> bool:
        """With time to spare, for a neighbour that one unlucky run has put out of the race."""
        rivals = [rival for dimension in self.space for rival in self._neighbours(self.best, dimension)]
        return self._race([r for r in rivals if not self._logs(r) or self._lead(r, self.best) > math.log(0.75)], 3)

    def _cross_over(self) -> bool:
        """With time to spare, climbs once on the other side of Direct I/O, where everything may want another value."""
        if _SWITCH not in self.space or self._has_crossed:
            return False
        self._has_crossed = True
        (flipped,), best, space = self._neighbours(self.best, _SWITCH), self.best, self.space
        if self._lead(flipped, best) < -_HOPELESS:
            return False
        self.best, self.space = flipped, {name: choices for name, choices in space.items() if name != _SWITCH}
        try:
            for _ in range(_MOST_PASSES):
                if not self._pass():
                    break
        finally:
            rival, self.best, self.space = self.best, best, space
        return self._race([rival], 3)

    def _simplify(self) -> None:
        """Takes back each change that does not win significantly on its own."""
        for dimension in reversed(list(self.space)):
            if (plain := self._with(self.best, dimension, {})) == self.best:
                continue
            with contextlib.suppress(OutOfTimeError):
                for number in range(1, _MOST_ROUNDS + 5):
                    for settings in (plain, self.best):
                        self._measure(settings, at_least=number)
                    if self._lead(self.best, plain, 0.98) > 0 or self._lead(self.best, plain, 0.1) < 0.01:
                        break
            if self._logs(plain) and self._lead(self.best, plain, 0.95) <= 0:
                self.best = plain

    def run(self, start: Json | None = None) -> Found | None:
        """`start` is tried first, such as the winner on fewer nodes. None if `base` itself fails."""
        with contextlib.suppress(OutOfTimeError):
            self._measure(self.base)
            if self._out:
                return None
            affordable = self.bench.left / self._pair_seconds()
            self._pairs = int(min(max(affordable / 5, LEAST_PAIRS), MOST_PAIRS)) + int(affordable / 12)
            if start and start != self.base:
                self._measure(start, at_least=3)
                self.best = start if self._lead(start, self.base) > 0 else self.base
            self._measure(self.best, at_least=3)
            for _ in range(_MOST_PASSES):
                if not (self._pass() or self._leap() or self._look_again() or self._cross_over()):
                    break
        self._pairs = min(self._pairs, max(LEAST_PAIRS, MOST_PAIRS * 2 // 3))
        self._simplify()
        pairs = min(MOST_PAIRS, int(self.bench.left / (self._pair_seconds() or math.inf)))
        untried = [dimension for dimension in self.space if dimension not in self._tried]
        return Found(self.best, max(pairs, LEAST_PAIRS), sum(map(len, self._runs.values())), untried, self._losers)


def confirm(bench: Bench, base: Json, found: Found, alpha: float, seed: object = 0) -> Gain | None:
    """The gain in fresh pairs of runs, if it is significant at `alpha` and worth having.

    The search has chosen by its own runs, so they flatter the winner and are not used. The number of pairs is fixed
    before the first, and the order within each is drawn, so that drift favours neither side.
    """
    generator, pairs = random.Random(f"{seed}/confirm"), []
    for number in range(1, found.pairs + 1):
        sides = generator.sample([base, found.settings], 2)
        first, second = (bench.run(settings, "confirm", number, 0.0) for settings in sides)
        if not (first and second):
            return None
        pairs.append((second, first) if sides[0] is base else (first, second))
    ratio = stats.paired_ratio([new.rate / old.rate for new, old in pairs])
    space = fmean(new.space for new, _ in pairs) / fmean(old.space for _, old in pairs)
    if ratio.interval(alpha)[0] <= 1 or ratio.value < LEAST_GAIN or space > MOST_SPACE:
        return None
    return Gain(ratio.value, *ratio.interval(stats.ALPHA / 2), space)
