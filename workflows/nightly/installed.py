"""Whether the settings that are installed on a target still beat the defaults."""

import math
from pathlib import Path

from analysis.findings import tuned
from analysis.records import text
from analysis.records.store import Json, Point, ResultError, parse_json, read_bytes

from ..config import documents
from ..config.errors import SweepError
from ..config.site import Target
from ..planning.points import Identities

_MOST_SECONDS = 5


def find(target: Target) -> Path | None:
    """The nearest file in or above the target's folder, on its file system."""
    try:
        folder = Path(target.path).resolve()
        places = [place for place in (folder, *folder.parents) if place.stat().st_dev == folder.stat().st_dev]
        return next((place / tuned.FILE_NAME for place in places if (place / tuned.FILE_NAME).is_file()), None)
    except OSError:  # As for a disk that only the compute nodes have.
        return None


def _entries(path: Path, writers: int) -> list[Json]:
    content = parse_json(read_bytes(path))
    entries = content.get("by_writers", [{"writers": writers, "settings": content.get("settings")}])
    if not all(map(tuned.is_entry, entries)):
        raise ValueError("each entry needs writers and settings")
    found = []
    for entry in entries:
        typed = {key: str(value) for key, value in entry["settings"].items() if key in tuned.INSTALLED and value}
        found.append(entry | {"settings": documents.convert({"settings": typed}, "experiment", path)["settings"]})
    return found


def points(target: Target, shape: Json, identities: Identities) -> list[Point]:
    """The defaults and the settings, for each number of writers that has some. `shape` is the nightly's own."""

    def point(side: str, ran: Json, promised: float | None = None, reason: str = "") -> Point:
        labels = {"target": target.name, "variant": side, "promised": promised}
        return Point(
            identities.of("sheaf", "write", target.name, ran),
            "sheaf",
            "write",
            target.name,
            labels,
            ran,
            not_run=reason,
        )

    if not (path := find(target)):
        return []
    try:
        entries = _entries(path, shape["ranks"])
    except (ValueError, TypeError, AttributeError, OSError, ResultError, SweepError) as error:
        return [point("defaults", shape, reason=f"{path} cannot be read: {error}")]
    # What the tuner has not written is tried where sheaf would take it for the nightly's own writers.
    nearest = min(entries, key=lambda entry: abs(math.log(entry["writers"] / shape["ranks"])), default=None)
    found = []
    for entry in (entry for entry in entries if entry["settings"] and ("measured_at" in entry or entry is nearest)):
        ran = dict(entry.get("measured_at", shape))
        ran |= {"seconds": min(ran["seconds"], _MOST_SECONDS)} if "seconds" in ran else {}
        reason = f"the settings for {ran['nodes']} nodes need a larger nightly.nodes" * (ran["nodes"] > shape["nodes"])
        promised = (entry.get("gain") or {}).get("value")
        found += [point("defaults", ran, None, reason), point("tuned", ran | entry["settings"], promised, reason)]
    return found


def complaint(point: Point, records: list[Json], of_defaults: list[Json]) -> str:
    """Empty if the settings are still ahead, and have not clearly lost half of their lead."""
    from analysis.records import stats  # SciPy is slow to load, and listing the checks does not need it.

    rounds = zip(records, of_defaults, strict=False)
    ratio = stats.paired_ratio([a["entries"] / a["seconds"] / (b["entries"] / b["seconds"]) for a, b in rounds])
    promised = point.labels["promised"] or 1
    if ratio.value > 1 and ratio.interval()[1] >= math.sqrt(promised):
        return ""
    then = f", and {100 * (promised - 1):+.0f} % when they were tuned" * (promised > 1)
    return (
        f"with {text.counted(point.writers, 'writer')}, the installed settings give {100 * (ratio.value - 1):+.0f} % "
        f"over the defaults{then}; run `sheaf-sweep tune --again --install`"
    )
