"""Drivers that check more than a sweep's does."""

from typing import ClassVar

from analysis.records.store import Json

from ..check import promises
from ..check.caller import Caller, Events
from ..running.drivers.sheaf import Sheaf
from ..running.rooms import Command, Room
from ..services import programs
from ..services.programs import Shell


class _Checking(Sheaf):
    _digests: ClassVar[dict[Events, str]] = {}

    def caller(self, shell: Shell) -> Caller:
        launcher = programs.launcher(self.site, self.point.nodes, self.point.ranks)
        return Caller(shell, self.exchange, launcher, self.point.ranks, self._digests)

    @property
    def events(self) -> Events:
        return Events(self.point.writers, self.parameters["entries"])


class ReadBack(_Checking):
    """Also reads the output, and compares its values with those of a file that ROOT's own writer made."""

    def verify(self, result: Json, shell: Shell) -> None:
        super().verify(result, shell)
        caller = self.caller(shell)
        promises.require_values(caller, caller.alone("read", result["outputs"][0]), self.events)


class StoreRoundTrip(ReadBack):
    """Then replaces the dataset by a shorter one, reads that from all ranks, lists it and removes it."""

    def verify(self, result: Json, shell: Shell) -> None:
        super().verify(result, shell)
        caller, options = self.caller(shell), ["--mapping", self.parameters["mapping"]]
        promises.replace_dataset(caller, self.destination, self.events.each // 2, options)
        promises.list_and_remove(caller, self.destination)


class CacheRoundTrip(_Checking):
    """After the warm read, replaces the origin under the cache, reads again, and clears the cache."""

    def check_cache(self, cache: Room, result: Json, shell: Shell) -> None:
        super().check_cache(cache, result, shell)
        caller, fewer = self.caller(shell), Events(1, self.events.each // 2)
        promises.require_values(caller, result, self.events)
        assert self.source
        self.preparation.ledger.note(self.source, None)  # The next point must make its input again.

        def writing(out: str) -> Command:
            return caller.command("write", "-o", out, "--entries", str(fewer.each))

        for command in self.source.put(self.source.parts[0], writing, self.exchange):
            shell.run(command, "replacing the origin")
        promises.require_values(caller, shell.record(self.command(), "reading the replaced origin", self.report), fewer)
        promises.clear_cache(caller, *cache.addresses)
