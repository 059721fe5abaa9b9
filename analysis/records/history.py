"""A site's nightly values, and the references that later nights must meet."""

import fnmatch
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from .store import Json, ResultError, read_document, write_document

# A series gets its first reference by itself, after this many nights.
FIRST_NIGHTS = 5
_MOST_NIGHTS = 10
_NIGHTS_THAT_SHOW_NOISE = 3
_SIGMAS = 3
# The standard error of a median over that of a mean, for normal noise.
_MEDIAN_ERROR = math.sqrt(math.pi / 2)


@dataclass(frozen=True)
class Value:
    """One night's value of a series. Values are comparable only if their `shape` is the same."""

    value: float
    unit: str
    noise: float  # The standard error of the value's logarithm, from the night's own repeats.
    shape: str
    floor: float | None = None  # What it had to reach that night.

    @classmethod
    def of(cls, repeats: Sequence[float], unit: str, shape: str) -> "Value":
        spread = statistics.stdev(map(math.log, repeats)) if len(repeats) > 1 else 0.0
        return cls(statistics.median(repeats), unit, _MEDIAN_ERROR * spread / math.sqrt(len(repeats)), shape)

    def share_of(self, ceiling: "Value") -> "Value":
        noise = math.hypot(self.noise, ceiling.noise)
        return Value(100 * self.value / ceiling.value, "%", noise, f"{self.shape}/{ceiling.shape}")


@dataclass(frozen=True)
class Tolerance:
    """Bounds on the drop that passes. The upper one keeps a noisy site from hiding a real slow-down."""

    least: float
    most: float


@dataclass(frozen=True)
class Reference:
    value: float
    unit: str
    noise: float  # The standard deviation of a night's logarithm.
    shape: str
    nights: list[str]

    @property
    def noise_drop(self) -> float:
        """The drop that noise alone may cause, allowing for the reference's own error."""
        return 1 - math.exp(-_SIGMAS * self.noise * math.sqrt(1 + 1 / len(self.nights)))

    def allowed_drop(self, tolerance: Tolerance) -> float:
        return min(max(self.noise_drop, tolerance.least), tolerance.most)


def _entries(path: Path, kind: Any) -> dict[str, Any]:
    """Keys that a later release has added are passed over."""
    names = [field.name for field in fields(kind)]
    try:
        series = read_document(path)["series"]
        found = {name: kind(**{key: entry[key] for key in names if key in entry}) for name, entry in series.items()}
        if all(0 < entry.value < math.inf and 0 <= entry.noise < math.inf for entry in found.values()):
            return found
    except (KeyError, TypeError, AttributeError):
        pass
    raise ResultError(f"{path} is damaged: each series needs a positive value, a unit, noise and a shape; remove it")


def _current_nights(values: dict[str, Value], old: Reference | None, tolerance: Tolerance) -> list[str]:
    """The latest nights, back to the last change of level, so that a new reference does not mix two levels."""
    nights = list(values)[-_MOST_NIGHTS:]
    if old is None:
        return nights
    kept = 1 - old.allowed_drop(tolerance)

    def level(night: str) -> int:
        ratio = values[night].value / old.value
        return (ratio > 1 / kept) - (ratio < kept)

    return sorted(itertools.takewhile(lambda night: level(night) == level(nights[-1]), reversed(nights)))


def _reference(values: dict[str, Value], old: Reference | None) -> Reference:
    """Nights differ by more than their repeats do, so the larger of the two noises counts."""
    latest = list(values.values())[-1]
    noises = [math.sqrt(statistics.fmean(value.noise**2 for value in values.values()))]
    if len(values) > 1:
        noises.append(statistics.stdev(math.log(value.value) for value in values.values()))
    if old and len(values) < _NIGHTS_THAT_SHOW_NOISE:
        noises.append(old.noise)
    centre = statistics.median(value.value for value in values.values())
    return Reference(centre, latest.unit, max(noises), latest.shape, list(values))


@dataclass(frozen=True)
class History:
    """`history/NIGHT.json` and `references.json` of a nightly folder. Night names sort by time."""

    root: Path

    @property
    def _references_path(self) -> Path:
        return self.root / "references.json"

    def record(self, night: str, values: dict[str, Value], about: Json) -> None:
        series = {name: asdict(value) for name, value in values.items()}
        write_document(self.root / "history" / f"{night}.json", {**about, "series": series})

    def series(self) -> dict[str, dict[str, Value]]:
        """Each series' values by night, oldest first."""
        found: dict[str, dict[str, Value]] = defaultdict(dict)
        for path in sorted((self.root / "history").glob("[0-9]*.json")):
            for name, value in _entries(path, Value).items():
                found[name][path.stem] = value
        return dict(sorted(found.items()))

    def references(self) -> dict[str, Reference]:
        return _entries(self._references_path, Reference) if self._references_path.exists() else {}

    def _comparable(self) -> dict[str, dict[str, Value]]:
        """The values that have the shape of their series' latest."""
        return {
            name: {night: value for night, value in values.items() if value.shape == values[max(values)].shape}
            for name, values in self.series().items()
        }

    def _adopt(self, new: dict[str, Reference]) -> dict[str, Reference]:
        if new:
            series = {name: asdict(reference) for name, reference in sorted((self.references() | new).items())}
            write_document(self._references_path, {"series": series})
        return new

    def accept(self, tolerance: Tolerance, patterns: Sequence[str] = (), nights: int = 0) -> dict[str, Reference]:
        """Makes references from the latest nights, for the series that match, and returns them."""
        series, references, new = self._comparable(), self.references(), {}
        if not series:
            raise ResultError(f"{self.root} holds no night to accept; run the nightly first")
        for pattern in patterns or ["*"]:
            if not (names := [name for name in series if name == pattern or fnmatch.fnmatchcase(name, pattern)]):
                raise ResultError(f"no series matches '{pattern}'; they have names such as '{next(iter(series))}'")
            for name in names:
                values, old = series[name], references.get(name)
                old = old if old and old.shape == values[max(values)].shape else None
                chosen = list(values)[-nights:] if nights else _current_nights(values, old, tolerance)
                new[name] = _reference({night: values[night] for night in chosen}, old)
        return self._adopt(new)

    def forget(self, patterns: Sequence[str]) -> list[str]:
        """Drops the references of the series that match, and returns their names. Their history stays."""
        references = self.references()
        names = [n for n in references if any(n == pattern or fnmatch.fnmatchcase(n, pattern) for pattern in patterns)]
        if not names:
            raise ResultError(f"no reference matches {' or '.join(map(repr, patterns))}; `references` lists them")
        kept = {name: asdict(reference) for name, reference in references.items() if name not in names}
        write_document(self._references_path, {"series": kept})
        return names

    def accept_first(self, among: Collection[str] | None = None) -> dict[str, Reference]:
        """Gives a reference to each series that has none and enough nights. An existing one never moves by itself."""
        shapes = {name: reference.shape for name, reference in self.references().items()}
        return self._adopt(
            {
                name: _reference(values, None)
                for name, values in self._comparable().items()
                if among is None or name in among
                if len(values) >= FIRST_NIGHTS and shapes.get(name) != values[max(values)].shape
            }
        )
