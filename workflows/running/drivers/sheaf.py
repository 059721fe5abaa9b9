"""The `sheaf` command: runs a workload, checks that it ran as asked, and verifies what it wrote."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path

from ...config.documents import Json
from ...errors import SweepError
from ...planning.workloads import READ_OPTIONS, SYNTHETIC, WORKLOADS, WRITE_OPTIONS
from .. import page_cache, programs
from ..preflight import check_world
from ..programs import Shell
from .base import Driver, Outcome

# One process verifies this much in about the time that a launcher takes to start more.
_WORTH_SHARING = 1 << 30


class Sheaf(Driver):
    @property
    def _report(self) -> Path:
        return self.exchange / "result.json"

    @property
    def _generates_input(self) -> bool:
        return self.parameters.get("input") == SYNTHETIC

    def _options(self, names: Iterable[str]) -> list[str]:
        words = []
        for name in names:
            flag = name if name.startswith("--") else f"--{name.replace('_', '-')}"
            value = self.parameters.get(name, False)
            if value is True:
                words.append(flag)
            elif value is not False:
                text = "none" if (name, value) == ("compression", 0) else str(value)
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
        return words

    def _inputs(self) -> list[str]:
        if "input" not in self.parameters:
            return []
        return (
            [str(self.folder / "input.root")] if self._generates_input else self.site.inputs[self.parameters["input"]]
        )

    def _input_command(self) -> list[str]:
        """A workload that writes applies the write options to its output; one that only reads, to its input."""
        names = ["entries", "threads", *(() if WORKLOADS[self.point.workload].writes else WRITE_OPTIONS)]
        return [*self.launched("sheaf"), "write", "-o", *self._inputs(), *self._options(names)]

    def command(self) -> list[str]:
        workload = WORKLOADS[self.point.workload]
        words = [*self.launched("sheaf"), self.point.workload, *self._inputs()]
        if workload.writes:
            words += ["-o", "/dev/null" if self.target.kind == "null" else str(self.folder / "out.root")]
        names = [*(READ_OPTIONS if workload.reads else ["entries"]), "threads"]
        names += WRITE_OPTIONS if workload.writes else ()
        words += self._options([*names, *(name for name in self.parameters if name.startswith("--"))])
        if self.target.kind == "null" and self.parameters.get("strategy") == "lock-file":
            words += ["--lock-dir", str(self.folder)]
        return [*words, "--json", str(self._report)]

    def commands(self) -> list[list[str]]:
        return [self._input_command(), self.command()] if self._generates_input else [self.command()]

    def _prepare_cache(self, shell: Shell) -> str:
        """Returns `cold` only if every node confirms it. A server's own cache is out of reach."""
        inputs = self._inputs()
        on_each_node = programs.launcher(self.site, self.point.nodes, self.point.nodes)
        script = [*on_each_node, sys.executable, "-I", page_cache.__file__]
        if self.parameters["page_cache"] == "warm":
            shell.run([*script, "load", *(name for name in inputs if "://" not in name)], "filling the page cache")
            return "warm"
        if not on_each_node:
            return "cold" if page_cache.evict(inputs) else "warm"
        try:
            shell.run([*script, "evict", *inputs], "evicting the page cache")
        except SweepError:
            return "warm"
        return "cold"

    def _check(self, result: Json) -> None:
        check_world(result, self.point.nodes, self.point.ranks)
        asked = {"threads": self.parameters["threads"]}
        got = {**result.get("settings", {}), "threads": result["threads"], "entries": result["entries"]}
        if "entries" in self.parameters:
            asked["entries"] = self.parameters["entries"] * self.point.writers
        if WORKLOADS[self.point.workload].writes:
            asked |= {name: self.parameters[name] for name in WRITE_OPTIONS if name in self.parameters}
        if self.target.kind == "null":
            asked.pop("preallocate", None)
        for name, value in asked.items():
            if name in got and value not in ("auto", -1) and got[name] != value:
                raise SweepError(f"sheaf ran with {name} = {got[name]} instead of {value}")

    def verify(self, result: Json, shell: Shell) -> None:
        path = self.exchange / "verify.json"
        # The ranks that wrote one file share its page checks.
        spread = len(result["outputs"]) == 1 and (self.point.nodes > 1 or result["file_bytes"] > _WORTH_SHARING)
        start = [*(self.launched("sheaf") if spread else programs.program(self.site, "sheaf")), "verify"]
        found = [shell.record([*start, name, "--json", str(path)], "sheaf verify", path) for name in result["outputs"]]
        if (entries := sum(report["entries"] for report in found)) != result["entries"]:
            raise SweepError(f"the output holds {entries} entries instead of {result['entries']}")

    def measure(self, shell: Shell) -> Outcome:
        workload = WORKLOADS[self.point.workload]
        if self._generates_input:
            shell.run(self._input_command(), "writing the input")
        cache = self._prepare_cache(shell) if workload.reads else None
        result = shell.record(self.command(), f"sheaf {self.point.workload}", self._report)
        has_output = workload.writes and self.target.kind != "null"
        start = time.monotonic()
        try:
            self._check(result)
            if has_output:
                self.verify(result, shell)
            size = result["payload_bytes"] if workload.writes else result["source_bytes"] + result["cache_bytes"]
            measured = (result["seconds"], size, result["versions"], result, result["entries"])
        except KeyError as error:
            raise SweepError(f"the record of sheaf lacks {error}") from None
        return Outcome(*measured, cache, has_output or None, time.monotonic() - start if has_output else 0.0)
