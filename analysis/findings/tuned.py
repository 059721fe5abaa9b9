"""Settings that may deploy themselves, and their file. The tuner and a sweep's recommendations share these rules."""

import math
from dataclasses import dataclass
from typing import TypeGuard

from ..records.store import Json

FILE_NAME = ".sheaf-settings.json"
# sheaf takes no others from such a file. None changes a value, a path or what a file costs.
INSTALLED = ("stripe_count", "direct_io", "alignment", "strategy", "stripe_size")
# A smaller gain is not worth leaving the defaults for, and no gain is worth more space than this.
LEAST_GAIN = 1.02
MOST_SPACE = 1.10


def _percent(ratio: float) -> int:
    return round(100 * (ratio - 1))


@dataclass(frozen=True)
class Gain:
    """A ratio of speeds with its 95 % interval, and the ratio of the space taken."""

    value: float
    low: float
    high: float
    space: float

    def __str__(self) -> str:
        space = _percent(self.space)
        taken = f"{abs(space)} % {'more' if space > 0 else 'less'} space" if space else "no more space"
        return f"{_percent(self.value):+d} % ({_percent(self.low)} to {_percent(self.high)}), {taken}"


def content(entries: list[Json]) -> Json:
    """Each entry has `writers` and `settings`. What was not measured for one writer is no advice for one."""
    alone = [] if any(entry["writers"] == 1 for entry in entries) else [{"writers": 1, "settings": {}}]
    ordered = sorted([*alone, *entries], key=lambda entry: entry["writers"])
    return {"settings": ordered[-1]["settings"], "by_writers": ordered}


def is_entry(entry: object) -> TypeGuard[Json]:
    if not (isinstance(entry, dict) and isinstance(entry.get("settings"), dict)):
        return False
    return isinstance(writers := entry.get("writers"), int | float) and 1 <= writers < math.inf
