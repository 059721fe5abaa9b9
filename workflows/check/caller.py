"""Calls sheaf, alone or on all ranks, and knows what ROOT's own writer stores for the same events."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from analysis.records.store import Json

from ..config.errors import SweepError
from ..services import programs
from ..services.programs import Shell

# Rank 0 prints its record as one line, so the nodes need no shared folder beside the storage that is in doubt. The
# pipe is this shell's own: a launcher's may belong to another user, and then cannot be opened as /dev/stdout.
_PRINTING = """IFS='
'; set -f; said=$("$@" --json /dev/stdout) || exit; [ -z "$said" ] || { printf %s $said; echo; }"""
_RECORD = re.compile(r'\{\s*"schema_version"')


@dataclass(frozen=True)
class Events:
    """The synthetic events of `sheaf write`. Their values depend on the writer's number, and not on its rank."""

    writers: int
    each: int

    @property
    def total(self) -> int:
        return self.writers * self.each


@dataclass
class Caller:
    shell: Shell
    private: Path  # A folder off the storage, which only this machine needs to see.
    launcher: Sequence[str] = ()
    ranks: int = 1
    digests: dict[Events, str] = field(default_factory=dict)

    def command(self, *words: str) -> list[str]:
        return [*programs.program(self.shell.site, "sheaf"), *words]

    def alone(self, *words: str) -> Json:
        """Runs one process on this machine, and returns its record."""
        path = self.private / "answer.json"
        return self.shell.record(self.command(*words, "--json", str(path)), f"sheaf {words[0]}", path)

    def together(self, *words: str) -> Json:
        if not self.launcher:
            return self.alone(*words)
        what = f"sheaf {words[0]}"
        printed = self.shell.run([*self.launcher, "sh", "-c", _PRINTING, "sh", *self.command(*words)], what)
        if not (starts := list(_RECORD.finditer(printed))):
            raise SweepError(f"{what} printed no record; the launcher must pass on standard output")
        try:
            return dict(json.JSONDecoder().raw_decode(printed, starts[0].start())[0])
        except ValueError:
            raise SweepError(f"the launcher broke up the record that {what} printed") from None

    def reference(self, events: Events) -> Path:
        """A file with these events from ROOT's own writer."""
        path = self.private / f"reference-{events.writers}-{events.each}.root"
        if not path.exists():
            sizes = ["--threads", str(events.writers), "--entries", str(events.each), "--compression", "none"]
            partial = path.with_name("reference.root")
            self.shell.run(self.command("write", "-o", str(partial), "--baseline", "root", *sizes), "ROOT's own writer")
            partial.rename(path)
        return path

    def digest(self, events: Events) -> str:
        """It does not depend on the order of entries."""
        if events not in self.digests:
            self.digests[events] = self.alone("read", str(self.reference(events)))["digest"]
        return self.digests[events]
