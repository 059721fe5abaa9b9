"""Keeps a sweep and the nightly from replacing what somebody else has put into their folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from .store import ResultError

_MARK = ".sheaf-results"
_WRITTEN = (
    *("records", "tables", "figures", "recommended", "paper", "paper.pdf", "report.html", "histograms.png"),
    *("results.csv", "ceilings.csv", "status.csv", "claims.csv", "preflight.txt", "plan.txt", "tuning", "tuning.txt"),
)


def _holds_something(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else os.path.lexists(path)


def refuse_taken(folder: Path, names: Iterable[str], remedy: str) -> None:
    if taken := [name for name in names if _holds_something(folder / name)]:
        raise ResultError(f"{folder} has {', '.join(taken)}, which sheaf did not make and would replace; {remedy}")


def _has_text(path: Path, text: bytes) -> bool:
    return path.is_file() and text in path.read_bytes()


def require_free(root: Path) -> None:
    """A folder without the mark, as 0.1.0 left them, is known by what only a sweep writes."""
    if any((root / sign).is_file() for sign in (_MARK, "jobs/lock", "records/unpacked")):
        return
    if _has_text(root / "status.csv", b"experiment,status,reason\n"):
        return
    known = {"plan.txt"} if _has_text(root / "plan.txt", b"Estimated node-hours") else set()
    known |= {"records"} if any(root.glob("records/*.manifest")) else set()
    known |= (
        {"paper", "paper.pdf"} if all((root / f"paper/results.{end}").exists() for end in ("typ", "json")) else set()
    )
    refuse_taken(root, (name for name in _WRITTEN if name not in known), "choose another outdir")


def claim(root: Path) -> None:
    """Makes `root` a result folder. From then on, the names that a sweep writes there are sheaf's."""
    require_free(root)
    root.mkdir(parents=True, exist_ok=True)
    if not (root / _MARK).exists():
        (root / _MARK).touch()
