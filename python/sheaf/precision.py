"""Floats that are stored in fewer bits than they have."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from sheaf.library import SheafError


def _require_bits(kind: str, bits: int, least: int, most: int) -> None:
    if not isinstance(bits, int | np.integer) or not least <= bits <= most:
        raise SheafError(f"a {kind} float has {least} to {most} bits, not {bits!r}")


def _require_finite_as(dtype: type[np.floating[Any]], values: npt.NDArray[Any], path: str) -> None:
    """Infinities and NaN are stored as they are, but no number may become one."""
    largest = np.abs(values).max(initial=0, where=np.isfinite(values))
    with np.errstate(over="ignore"):
        if np.isinf(dtype(largest)):
            raise SheafError(f"'{path}' has the magnitude {largest}, and its field holds up to {np.finfo(dtype).max:g}")


@dataclass(frozen=True)
class Half:
    """16 bits: about three digits, up to 65504."""

    def entry(self) -> tuple[bytes, int, float, float]:
        return b"half", 16, 0, 0

    def check(self, values: npt.NDArray[Any], path: str) -> None:
        _require_finite_as(np.float16, values, path)


@dataclass(frozen=True)
class Truncated:
    """The first 10 to 31 bits of a float32. The sign and the exponent take 9 of them."""

    bits: int

    def __post_init__(self) -> None:
        _require_bits("truncated", self.bits, 10, 31)

    def entry(self) -> tuple[bytes, int, float, float]:
        return b"truncated", self.bits, 0, 0

    def check(self, values: npt.NDArray[Any], path: str) -> None:
        if values.dtype != np.float32:
            _require_finite_as(np.float32, values, path)


@dataclass(frozen=True)
class Quantized:
    """Equal steps from `low` to `high`, counted in 1 to 32 bits."""

    bits: int
    low: float
    high: float

    def __post_init__(self) -> None:
        _require_bits("quantised", self.bits, 1, 32)
        if not (math.isfinite(self.high - self.low) and self.low < self.high):
            raise SheafError(f"a quantised float needs a finite range that rises, not {self.low} to {self.high}")

    def entry(self) -> tuple[bytes, int, float, float]:
        return b"quantized", self.bits, self.low, self.high

    def check(self, values: npt.NDArray[Any], path: str) -> None:
        """ROOT would notice only when it packs the page, and fail the file."""
        low, high = values.dtype.type(self.low), values.dtype.type(self.high)
        if len(outside := values[~((values >= low) & (values <= high))]):
            raise SheafError(f"'{path}' has the value {outside[0]!s}, outside its range of {self.low} to {self.high}")


Precision = Half | Truncated | Quantized
