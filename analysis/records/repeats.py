"""When a point has been measured often enough, and whether its repeats belong together."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence

from .store import Json

# Less than this between two jobs is an ordinary day on shared storage.
_SHIFT = 1.25


def pace(record: Json) -> float:
    """Seconds for a fixed amount of work: for all of it, or for a gigabyte if the point is sized by time."""
    is_timed = "seconds" in record.get("parameters", ())
    return float(record["seconds"] * 1e9 / max(1, record["bytes"]) if is_timed else record["seconds"])


def needs_repeat(records: Sequence[Json], rule: Json) -> bool:
    """The stopping rule: at least `min` repeats, then more, up to `max`, until the mean time has the `precision`."""
    if not rule["min"] <= len(records) < rule["max"]:
        return bool(len(records) < rule["min"])
    from .stats import relative_margin  # SciPy is slow to load, and most plans and jobs never come here.

    return bool(relative_margin([pace(record) for record in records]) > rule["precision"])


def shift(records: Sequence[Json]) -> float:
    """By what factor a point's speed differs between the jobs that measured it; 1 if its scatter explains that."""
    jobs = defaultdict(list)
    for record in records:
        jobs[record["provenance"].get("job_started")].append(math.log(pace(record)))
    if len(jobs) < 2:
        return 1.0
    slow, fast = (choose(jobs.values(), key=statistics.fmean) for choose in (max, min))
    squares = sum((value - statistics.fmean(logs)) ** 2 for logs in jobs.values() for value in logs)
    error = math.sqrt(squares / max(1, len(records) - len(jobs)) * (1 / len(slow) + 1 / len(fast)))
    gap = statistics.fmean(slow) - statistics.fmean(fast)
    return math.exp(gap) if gap > max(math.log(_SHIFT), 3 * error) else 1.0
