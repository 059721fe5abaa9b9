"""What a driver is given and what it returns."""

import json
import math
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from analysis.records.store import Point

from ...config.documents import Json
from ...config.errors import SweepError
from ...config.site import STRIPED, Site
from ...config.values import Component
from ...services import programs
from ...services.programs import Shell
from .. import stripes
from ..ledger import Ledger
from ..preparation import Preparation

# Of the free space, for a run that is sized by time.
_MAY_FILL = 0.5
_FASTEST_NODE = 50e9


@dataclass(frozen=True)
class Setting:
    point: Point
    site: Site
    folder: Path | None  # Empty, on the target. None for a /dev/null without a lock folder.
    exchange: Path  # Empty, for the program's own report.
    preparation: Preparation | None = None  # Needed to measure a point with an input, a cache or a store.
    repeat: int = 1


@dataclass(frozen=True)
class Outcome:
    seconds: float
    bytes: int
    versions: Json
    result: Json
    entries: int | None = None
    page_cache: str | None = None
    verified: bool | None = None
    verify_seconds: float = 0.0
    details: Json = field(default_factory=dict)  # Further keys of the record.


class Driver(ABC):
    def __init__(self, setting: Setting) -> None:
        self.point, self.site = setting.point, setting.site
        self.parameters = setting.point.parameters
        self.target = setting.site.targets[setting.point.target]
        self.folder = setting.folder or setting.exchange
        self.exchange, self.repeat = setting.exchange, setting.repeat
        self.preparation = setting.preparation or Preparation(
            self.site, Ledger(self.site, self.exchange), self.exchange
        )

    def launched(self, tool: str) -> list[str]:
        shape = (self.point.nodes, self.point.ranks, self.parameters["threads"])
        return [*programs.launcher(self.site, *shape), *programs.program(self.site, tool)]

    @cached_property
    def room(self) -> float:
        """The bytes after which a timed run stops early, however fast the storage is."""
        if not (self.target.path and self.folder.is_dir()):
            return math.inf
        return _MAY_FILL * shutil.disk_usage(self.folder).free

    @abstractmethod
    def command(self) -> list[str]:
        """The command that is timed."""

    def commands(self) -> list[list[str]]:
        """What the plan lists: the timed command and those before it."""
        return [self.command()]

    def prepare(self, shell: Shell) -> None:  # noqa: B027
        """Makes what all repeats share, if it is not there yet. Called before each `measure`."""

    @abstractmethod
    def measure(self, shell: Shell) -> Outcome:
        """Raises SweepError if the measurement failed or is not the one asked for."""


class CeilingDriver(Driver):
    """A program that knows nothing of stripes: its files inherit the layout of their folder.

    It runs inside that folder and is given relative names, since both programs split paths at certain characters.
    """

    REPORT = "report.json"

    @abstractmethod
    def parse(self, report: Json) -> Outcome: ...

    @property
    def blocks(self) -> int:
        """Of each writer. A timed run has as many as a very fast client could write, if there is room for them."""
        ran = self.parameters
        if "seconds" not in ran:
            return int(ran["blocks"])
        most = min(self.room, _FASTEST_NODE * self.point.nodes * ran["seconds"])
        return max(1, int(most / self.point.writers / ran["block_size"]))

    def _probed_layout(self, shell: Shell) -> Json:
        path = self.exchange / "probe.json"
        command = [*programs.program(self.site, "sheaf"), "probe", str(self.folder), "--json", str(path)]
        return dict(shell.record(command, "sheaf probe", path)["layout"])

    def _lfs_command(self, ranges: list[Component]) -> list[str]:
        return stripes.lfs_command(ranges, "overstripe" in self.parameters, self.folder)

    def _lay_out(self, shell: Shell) -> Json:
        """Gives the folder the point's stripes, and returns what a new file in it really gets."""
        ran = self.parameters
        wanted = stripes.completed(ran, self._probed_layout(shell)) if stripes.is_partial(ran) else stripes.asked(ran)
        if wanted and self.target.kind == "lustre":
            shell.run(self._lfs_command(wanted), "lfs setstripe")
        elif wanted:
            stripes.set_on_cephfs(wanted[0], self.folder)
        layout = self._probed_layout(shell)
        if wanted:
            stripes.require(wanted, layout)
        return layout

    def commands(self) -> list[list[str]]:
        ranges = stripes.asked(self.parameters) if self.target.kind == "lustre" else []
        return [*([self._lfs_command(ranges)] if ranges else []), ["cd", str(self.folder)], self.command()]

    def run(self, shell: Shell) -> str:
        return shell.run(self.command(), self.point.tool, cwd=self.folder)

    def measure(self, shell: Shell) -> Outcome:
        tool = self.point.tool
        layout = {"layout": self._lay_out(shell)} if self.target.kind in STRIPED else {}
        self.run(shell)
        text = (self.folder / self.REPORT).read_text(errors="replace")
        try:
            # Both programs may print warnings into their report, ahead of the JSON.
            outcome = self.parse(json.loads(text[text.find("{") :]))
        except (ValueError, LookupError, TypeError, ZeroDivisionError) as error:
            raise SweepError(f"the report of {tool} is not in the expected form ({error!r})") from None
        wanted = self.point.writers * self.blocks * self.parameters["block_size"]
        if not (0 < outcome.bytes <= wanted if "seconds" in self.parameters else outcome.bytes == wanted):
            raise SweepError(f"{tool} wrote {outcome.bytes} bytes instead of {wanted}")
        return replace(outcome, result=outcome.result | layout)
