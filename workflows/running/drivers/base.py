"""What a driver is given and what it returns."""

import json
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from analysis.store import Point

from ...config.documents import Json
from ...config.site import Site
from ...errors import SweepError
from .. import programs
from ..ledger import Ledger
from ..preparation import Preparation
from ..programs import Shell

_CEPH_OBJECT_SIZE = 4 << 20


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

    def _lustre_command(self) -> list[str]:
        flags = {"stripe_count": "-c", "stripe_size": "-S"}
        layout = [word for key in flags if key in self.parameters for word in (flags[key], str(self.parameters[key]))]
        return ["lfs", "setstripe", *layout, str(self.folder)] if layout and self.target.kind == "lustre" else []

    def _set_layout(self, shell: Shell) -> None:
        if command := self._lustre_command():
            shell.run(command, "lfs setstripe")
        elif self.target.kind == "cephfs" and self.parameters.keys() & {"stripe_count", "stripe_size"}:
            unit = self.parameters.get("stripe_size", _CEPH_OBJECT_SIZE)
            objects = unit * max(1, _CEPH_OBJECT_SIZE // unit)
            layout = f"stripe_unit={unit} stripe_count={self.parameters.get('stripe_count', 1)} object_size={objects}"
            os.setxattr(self.folder, "ceph.dir.layout", layout.encode())

    def commands(self) -> list[list[str]]:
        return [command for command in (self._lustre_command(), ["cd", str(self.folder)], self.command()) if command]

    def measure(self, shell: Shell) -> Outcome:
        tool = self.point.tool
        self._set_layout(shell)
        shell.run(self.command(), tool, cwd=self.folder)
        text = (self.folder / self.REPORT).read_text(errors="replace")
        try:
            # Both programs may print warnings into their report, ahead of the JSON.
            outcome = self.parse(json.loads(text[text.find("{") :]))
        except (ValueError, LookupError, TypeError, ZeroDivisionError) as error:
            raise SweepError(f"the report of {tool} is not in the expected form ({error!r})") from None
        if outcome.bytes != (wanted := self.point.writers * self.parameters["blocks"] * self.parameters["block_size"]):
            raise SweepError(f"{tool} wrote {outcome.bytes} bytes instead of {wanted}")
        return outcome
