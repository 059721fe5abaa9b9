"""The rooms that a result folder holds on the targets.

A room is noted before it is made and forgotten after it is removed, so a later call finds what a killed one left. Only
what is noted is ever removed.
"""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import asdict
from pathlib import Path

from analysis.records.store import Json, read_document, write_document

from ..config.errors import SweepError
from ..config.site import Site, Target
from ..services.programs import Shell
from . import rooms, scratch
from .rooms import Room


class Ledger:
    def __init__(self, site: Site, outdir: Path) -> None:
        self.site = site
        self.folder = outdir / "jobs" / "held"
        self.prefix = scratch.name_of(outdir)

    def room(self, target: Target, key: str, parts: list[str]) -> Room:
        """Makes nothing."""
        return rooms.room(self.site, target, f"{self.prefix}-{key}", parts)

    def _path(self, room: Room) -> Path:
        return self.folder / f"{room.name}.json"

    def facts(self, room: Room) -> Json | None:
        """What was noted when the room was complete; None if it is not."""
        path = self._path(room)
        return read_document(path)["facts"] if path.exists() and room.is_there() else None

    def note(self, room: Room, facts: Json | None) -> None:
        entry = {"target": asdict(room.target), "name": room.name, "parts": room.parts, "facts": facts}
        write_document(self._path(room), entry)

    def open(self, room: Room, shell: Shell) -> None:
        """Makes the room, empty."""
        self._close(self._path(room), shell)
        self.note(room, None)
        room.make(shell)

    def _close(self, path: Path, shell: Shell) -> None:
        if path.exists():
            entry = read_document(path)
            room = rooms.room(self.site, Target(**entry["target"]), entry["name"], entry["parts"])
            self.note(room, None)
            room.remove(shell)
            path.unlink()

    @contextlib.contextmanager
    def temporary(self, room: Room, shell: Shell) -> Iterator[None]:
        self.open(room, shell)
        try:
            yield
        except BaseException:
            # What failed may fail the removal too, and is the better reason. The room then stays noted.
            with contextlib.suppress(SweepError, OSError):
                self._close(self._path(room), shell)
            raise
        self._close(self._path(room), shell)

    def others(self, keep: Collection[str]) -> list[Path]:
        return [path for path in sorted(self.folder.glob("*.json")) if path.stem.rpartition("-")[2] not in keep]

    def clear(self, shell: Shell, keep: Collection[str] = ()) -> list[str]:
        """Removes every room whose key is not in `keep`. Returns what could not be removed, and why."""
        problems = []
        for path in self.others(keep):
            try:
                self._close(path, shell)
            except (SweepError, OSError) as error:
                problems.append(f"{path.stem} is left on target {read_document(path)['target']['name']}: {error}")
        return problems
