"""Condenses the trace of a read into what a record keeps of it."""

import math
from pathlib import Path

from analysis.records.store import Json

from ..config.errors import SweepError

_VERSION = 1
_MOST_SHOWN = 4000
_COLUMNS = ["version", "time", "rank", "source", "from", "request", "offset", "size"]


def condense(path: Path) -> Json:
    """Counts over all requests to the origin, and an even selection of their parts for the figure."""
    import pandas as pd  # Slow to load, and few points have a trace.

    try:
        # A file's name only tells files apart here, whatever it looks like.
        rows = pd.read_csv(path, usecols=_COLUMNS, dtype={"source": object}, na_filter=False, encoding="latin-1")
    except ValueError as error:
        raise SweepError(f"the trace is not in the expected form ({error})") from None
    if (rows["version"] != _VERSION).any():
        raise SweepError(f"the trace has version {rows['version'].max()}, and this release reads {_VERSION}")
    parts = rows[rows["from"] == "origin"].sort_values("time", kind="stable")
    requests = parts.groupby(["rank", "source", "request"], sort=False).agg(
        start=("offset", "min"), size=("size", "sum")
    )
    goes_back = requests.groupby(level=["rank", "source"])["start"].diff() < 0
    shown = parts.iloc[:: max(1, math.ceil(len(parts) / _MOST_SHOWN))]
    return {
        "requests": len(requests),
        "parts": len(parts),
        "bytes": int(parts["size"].sum()),
        "forward_bytes": int(requests["size"][~goes_back].sum()),
        "shown": {
            "file": pd.factorize(shown["source"])[0].tolist(),
            **{name: shown[name].tolist() for name in ("time", "offset", "size")},
        },
    }
