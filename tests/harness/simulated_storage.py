"""Storage that does not exist, with a known optimum and with noise, for the tuner. Nothing here is a measurement."""

import itertools
import math
import random

from analysis.records.store import Point
from workflows.tuning.race import OutOfTimeError, Run, Search, confirm
from workflows.tuning.space import spaces

KIB, MIB = 1 << 10, 1 << 20
PROBED = {"locks": True, "direct_io": True, "preallocate": True, "alignment": 4 * KIB, "targets": 32, "pools": {}}
PROBED |= {"layout": {"pool": None, "stripe_count": 1, "stripe_size": MIB}}
POINT = Point("", "sheaf", "write", "simulated", {}, {"nodes": 1, "ranks": 128, "threads": 1, "seconds": 1})
SPACE, _ = spaces(POINT, "lustre", PROBED, [])
GRID = [
    {key: value for choice in choices for key, value in choice.items()}
    for choices in itertools.product(*([{}, *choices] for choices in SPACE.values()))
]


def like_lustre(settings):
    """Stripes help up to a point, and Direct I/O only with many of them and with whole stripes."""
    count, size, is_direct = settings.get("stripe_count", 1), settings.get("stripe_size", MIB), "direct_io" in settings
    rate = ((3 * count) ** -2 + (24 if is_direct else 15) ** -2) ** -0.5 * (0.85 if count > 16 else 1)
    if settings.get("alignment", size) % size:
        rate *= 0.55 if is_direct else 0.93
    rate *= {4 * MIB: 1.08, 16 * MIB: 0.9}.get(size, 1) * (0.9 if is_direct else 1)
    return min(rate * {"aggregator-key": 0.4, "lock-output": 0.8}.get(settings.get("strategy"), 1), _most(settings))


def like_erasure_coding(settings):
    """Direct I/O loses unless the alignment is right too, so no single change finds the gain."""
    direct = 11.2 if settings.get("alignment", 0) >= 64 * KIB else 2.9
    rate = direct if "direct_io" in settings else 8
    return min(rate * (0.25 if settings.get("strategy", "").startswith("lock") else 1), _most(settings))


def _most(settings):
    return 5 if settings.get("strategy") == "send-data" else math.inf


def drawn(seed):
    """Each choice has an effect of its own, and so has each together with Direct I/O."""
    generator = random.Random(seed)
    choices = [pair for choices in SPACE.values() for choice in choices for pair in choice.items()]
    alone, joint = ({pair: generator.gauss(0, spread) for pair in choices} for spread in (0.2, 0.08))
    return lambda s: math.exp(sum(alone[pair] + joint[pair] * ("direct_io" in s) for pair in s.items()))


def flat(_settings):
    return 1.0


class Storage:
    """A run takes a second. Its noise has a part that drifts, and one run in fifty is hit by a neighbour."""

    def __init__(self, rate, runs, seed, noise=0.04):
        self.rate, self.left, self.noise = rate, runs, noise
        self.runs = {}
        self._random, self._drift = random.Random(seed), 0.0

    def run(self, settings, stage, number, keep):
        if (key := (str(sorted(settings.items())), stage, number)) not in self.runs:
            if self.left - keep < 1:
                raise OutOfTimeError
            self.left -= 1
            self._drift = 0.95 * self._drift + self._random.gauss(0, self.noise / 6)
            luck = math.exp(self._drift + self._random.gauss(0, self.noise)) * (
                0.8 if self._random.random() < 0.02 else 1
            )
            self.runs[key] = Run(self.rate(settings) * luck, 1 + settings.get("alignment", 0) / 256 / MIB, 1.0)
        return self.runs[key]


def tune(storage, seed):
    """The settings that would be installed, and their gain."""
    found = Search(storage, SPACE, {}, seed).run()
    gain = confirm(storage, {}, found, 0.025, seed) if found.settings else None
    return (found.settings if gain else {}), gain
