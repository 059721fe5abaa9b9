"""One storage under test: what has been learnt of it, and what has been put there."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from analysis.records.description import STORES
from analysis.records.store import Json

from ..config.errors import NoAnswerError, SweepError
from ..config.site import FILE_SYSTEMS, Target
from ..running import page_cache, rooms, scratch
from .bounded import Answer, bounded
from .caller import Caller, Events
from .launching import Launch
from .places import SERVED_FILE
from .promises import BrokenPromiseError, DamageError

# For each writer. With small clusters, that is a few dozen turns at the file.
ENTRIES = 20_000
SMALL_CLUSTERS = ["--cluster-size", "32KiB"]


@dataclass(frozen=True)
class Sample:
    """A file that a check wrote, for ROOT to read."""

    check: str
    address: str
    events: Events  # Whose first ones each writer has in it.
    entries: int
    stride: int  # Between the first ids of two writers.


@dataclass
class Trial:
    target: Target
    launch: Launch
    caller: Caller  # Has no launcher until that has been tried.
    root_program: str
    reading: list[str]  # Further options for a file of the user's.
    name: str = field(default_factory=lambda: f"sheaf-check-{secrets.token_hex(5)}")
    probed: Json = field(default_factory=dict)  # The latest record of `sheaf probe`, or of reading a served file.
    samples: list[Sample] = field(default_factory=list)
    origin_events: Events | None = None  # What the dataset `origin` holds now.
    _parts: list[str] = field(default_factory=list)
    _has_folder: bool = False

    @property
    def family(self) -> str:
        kind = self.target.kind
        return "files" if kind in FILE_SYSTEMS else "store" if kind in STORES else "server"

    @property
    def is_read_only(self) -> bool:
        return self.target.kind == SERVED_FILE

    @property
    def nodes(self) -> int:
        return int(self.probed["nodes"])

    @property
    def folder(self) -> Path:
        return Path(self.target.path, self.name)

    def bounded(self, work: Callable[[], Answer], what: str) -> Answer:
        return bounded(work, what, self.caller.shell.timeout)

    def _room(self, parts: list[str]) -> rooms.Room:
        if self.family == "store" and self.target.url:
            # A folder of its own, so that no listing goes through the rest of a large bucket.
            below = replace(self.target, url=f"{self.target.url}/{self.name}")
            return rooms.room(self.launch.site, below, "check", parts)
        return rooms.room(self.launch.site, self.target, self.name, parts)

    def address(self, part: str) -> str:
        """A name of the check's own. Whatever is put there is removed in the end."""
        if part not in self._parts:
            self._parts.append(part)
        return self._room([part]).address(part)

    def make_folder(self) -> None:
        if self.target.path:
            self._has_folder = True
            self.bounded(lambda: scratch.make(self.folder), "making a folder")

    def probe(self, call: Callable[..., Json]) -> Json:
        """`call` is one of a caller's two ways to run sheaf."""
        if self.family == "server":
            return call("read", self.origin(), *self.reading)
        return call("probe", str(self.folder) if self.family == "files" else self._room([]).address("probe"))

    def on_ranks(self, nodes: int, ranks: int) -> Caller:
        return replace(self.caller, launcher=self.launch.words(nodes, ranks), ranks=ranks)

    def evict(self) -> None:
        """So that the next read asks the storage, and not this machine's memory."""
        if self.target.path:
            self.bounded(lambda: page_cache.evict([str(self.folder)]), "dropping cached pages")

    def verify(self, address: str, entries: int) -> None:
        self.evict()
        try:
            found = self.caller.alone("verify", address)["entries"]
        except NoAnswerError:
            raise
        except SweepError as error:
            raise DamageError(str(error)) from None
        if found != entries:
            raise BrokenPromiseError(f"the output holds {found} entries instead of {entries}")

    def accept(self, check: str, address: str, events: Events) -> None:
        """Verifies a file, and keeps it for ROOT."""
        self.verify(address, events.total)
        self.samples.append(Sample(check, address, events, events.total, events.each))

    def require_no_trace(self, address: str) -> None:
        if left := self.bounded(lambda: list(self.folder.glob(f"{Path(address).name}*")), "listing a folder"):
            raise BrokenPromiseError(f"the refusal left {', '.join(path.name for path in left)} behind")

    def origin(self) -> str:
        """A dataset to read, replace and cache."""
        if self.is_read_only:
            return self.target.url
        if not self.origin_events:
            self.write_origin()
        return self.address("origin")

    def other_entries(self) -> int:
        """For each writer of the next origin. Two sizes take turns, as each needs a reference."""
        return ENTRIES // 2 if self.origin_events and self.origin_events.each == ENTRIES else ENTRIES

    def write_origin(self) -> None:
        """One process writes it, so that the ranks on other nodes must notice the change."""
        events, self.origin_events = Events(self.caller.ranks, self.other_entries()), None
        sizes = ["--threads", str(events.writers), "--entries", str(events.each), "--cluster-size", "128KiB"]
        self.address("origin")
        writing = self._room([]).put(
            "origin", lambda out: self.caller.command("write", "-o", out, *sizes), self.caller.private
        )
        for command in writing:
            self.caller.shell.run(command, "writing a dataset")
        self.origin_events = events

    @property
    def may_have_written(self) -> bool:
        return self._has_folder or bool(self._parts)

    def clean_up(self) -> None:
        """Raises SweepError if something may be left."""
        if self._has_folder:
            self.bounded(self._remove_folder, "removing the folder")
        else:
            self._remove_parts()

    def _remove_folder(self) -> None:
        if os.path.lexists(self.folder):
            scratch.remove(self.folder)

    def _remove_parts(self) -> None:
        problems: list[SweepError] = []
        for part in self._parts:
            try:
                self._room([part]).remove(self.caller.shell)
            except NoAnswerError:
                raise
            except SweepError as error:
                problems.append(error)
        if problems:
            raise problems[0]
