"""How long each attempt of each job has held its nodes. It is kept so that a job that is killed still counts."""

import secrets
import time
from pathlib import Path

from analysis.records.store import Json, read_document, write_document


def _folder(outdir: Path) -> Path:
    return outdir / "jobs" / "spent"


def attempts(outdir: Path, job: str = "") -> list[Json]:
    """Of one job or of all, oldest first, each with `job`, `nodes`, `started`, `seconds` and `has_ended`."""
    found = [read_document(path) for path in _folder(outdir).glob("*.json")]
    return sorted((entry for entry in found if job in ("", entry["job"])), key=lambda entry: entry["started"])


def spent(outdir: Path, job: str) -> float:
    return float(sum(entry["seconds"] for entry in attempts(outdir, job)))


class Account:
    def __init__(self, outdir: Path, job: str, nodes: int) -> None:
        self._path = _folder(outdir) / f"{secrets.token_hex(8)}.json"
        self._entry = {"job": job, "nodes": nodes, "started": time.time()}
        self._start = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def note(self, ahead: float = 0.0, has_ended: bool = False) -> None:
        """`ahead` is charged too if this turns out to be the last note."""
        write_document(self._path, self._entry | {"seconds": self.seconds + ahead, "has_ended": has_ended})
