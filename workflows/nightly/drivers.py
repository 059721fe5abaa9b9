"""Drivers that check more than a sweep's does."""

from typing import ClassVar

from analysis.store import Json

from ..errors import SweepError
from ..running import programs
from ..running.drivers.sheaf import Sheaf
from ..running.programs import Shell
from ..running.rooms import Command, Room


class _Checking(Sheaf):
    _expected: ClassVar[dict[tuple[int, int], str]] = {}

    def _alone(self, *words: str) -> Command:
        return [*programs.program(self.site, "sheaf"), *words]

    def _ask(self, command: Command, what: str, shell: Shell) -> Json:
        path = self.exchange / "answer.json"
        return shell.record([*command, "--json", str(path)], what, path)

    def _compare(self, found: str, writers: int, entries: int, shell: Shell) -> None:
        """The synthetic values depend on the writer's number, and the digest not on the order of entries."""
        if (size := (writers, entries)) not in self._expected:
            file = str(self.exchange / "expected.root")
            options = ["--baseline", "root", "--threads", str(writers), "--entries", str(entries)]
            shell.run(self._alone("write", "-o", file, *options), "ROOT's own writer")
            self._expected[size] = self._ask(self._alone("read", file), "sheaf read", shell)["digest"]
        if found != (expected := self._expected[size]):
            raise SweepError(f"the values read back have the digest {found}, and those of ROOT's own writer {expected}")


class ReadBack(_Checking):
    """Also reads the output, and compares its values with those of a file that ROOT's own writer made."""

    def verify(self, result: Json, shell: Shell) -> None:
        super().verify(result, shell)
        found = self._ask(self._alone("read", result["outputs"][0]), "sheaf read", shell)
        self._compare(found["digest"], self.point.writers, self.parameters["entries"], shell)


class StoreRoundTrip(ReadBack):
    """Then replaces the dataset by a shorter one, reads that from all ranks, lists it and removes it."""

    def _times_listed(self, shell: Shell) -> int:
        place = self.destination.rpartition("/")[0]
        listing = self._ask(self._alone("store", "list", place), "sheaf store list", shell)
        return sum(entry["url"] == self.destination for entry in listing["datasets"])

    def verify(self, result: Json, shell: Shell) -> None:
        super().verify(result, shell)
        fewer, launched = self.parameters["entries"] // 2, self.launched("sheaf")
        options = ["--entries", str(fewer), "--mapping", self.parameters["mapping"]]
        shell.run([*launched, "write", "-o", self.destination, *options], "replacing the dataset")
        found = self._ask([*launched, "read", self.destination], "reading the new dataset", shell)
        self._compare(found["digest"], self.point.writers, fewer, shell)
        if (count := self._times_listed(shell)) != 1:
            raise SweepError(f"the store lists {self.destination} {count} times")
        shell.run(self._alone("store", "remove", self.destination), "sheaf store remove")
        if self._times_listed(shell):
            raise SweepError(f"the store still lists {self.destination} after its removal")


class CacheRoundTrip(_Checking):
    """After the warm read, replaces the origin under the cache, reads again, and clears the cache."""

    def check_cache(self, cache: Room, result: Json, shell: Shell) -> None:
        super().check_cache(cache, result, shell)
        self._compare(result["digest"], self.point.writers, self.parameters["entries"], shell)
        assert self.source
        self.preparation.ledger.note(self.source, None)  # The next point must make its input again.
        fewer = self.parameters["entries"] // 2

        def writing(out: str) -> Command:
            return self._alone("write", "-o", out, "--entries", str(fewer))

        for command in self.source.put(self.source.parts[0], writing, self.exchange):
            shell.run(command, "replacing the origin")
        found = shell.record(self.command(), "reading the replaced origin", self.report)
        self._compare(found["digest"], 1, fewer, shell)
        shell.run(self._alone("cache", "clear", *cache.addresses), "sheaf cache clear")
        if held := self.cached_bytes(cache, shell):
            raise SweepError(f"the cache still holds {held} bytes after it was cleared")
