"""When a point has been measured often enough."""

from collections.abc import Sequence


def needs_repeat(seconds: Sequence[float], least: int, most: int, precision: float) -> bool:
    """The stopping rule: at least `least` repeats, then more, up to `most`, until the mean time is precise."""
    if not least <= len(seconds) < most:
        return len(seconds) < least
    from .stats import relative_margin  # SciPy is slow to load, and most plans and jobs never come here.

    return relative_margin(seconds) > precision
