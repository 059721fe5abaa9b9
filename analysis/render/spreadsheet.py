"""CSV that a spreadsheet does not execute."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ..records.store import write_atomically


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]], first: Iterable[str]) -> None:
    """Writes `rows` with the columns `first` in front, present even when there is no row."""
    cells = [{name.lstrip("-"): _as_text(cell) for name, cell in row.items()} for row in rows]
    frame = pd.DataFrame(cells, dtype=object)
    columns = list(dict.fromkeys([*first, *frame.columns]))
    write_atomically(path, frame.reindex(columns=columns).to_csv(index=False))
