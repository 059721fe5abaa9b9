"""CSV that a spreadsheet does not execute."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ..records.store import write_atomically

# Some spreadsheets skip blanks first, or take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]], first: Iterable[str]) -> None:
    """Writes `rows` with the columns `first` in front, present even when there is no row."""
    cells = [{name.lstrip("-"): _as_text(cell) for name, cell in row.items()} for row in rows]
    frame = pd.DataFrame(cells, dtype=object)
    columns = list(dict.fromkeys([*first, *frame.columns]))
    write_atomically(path, frame.reindex(columns=columns).to_csv(index=False, header=list(map(_as_text, columns))))
