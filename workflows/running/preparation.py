"""Makes the inputs that planning/inputs.py describes, outside any timing."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from analysis.records.store import Json

from ..config.errors import CannotRunError, SweepError
from ..config.site import Site
from ..planning.estimate import preparing_seconds
from ..planning.inputs import Input
from ..planning.samples import SAMPLES
from ..services import programs
from ..services.programs import Shell
from .fetch import fetch
from .ledger import Ledger
from .options import flags
from .rooms import Command, Room

_TIMEOUT_FACTOR = 20
_SHAPE = ("nodes", "ranks", "threads")
# A thread for each of these entries: more would cut clusters short.
_ENTRIES_PER_THREAD = 2_000_000
_EVENTS_PER_THREAD = 200  # Each thread starts Pythia.


def in_turn(files: list[str], count: int) -> list[str]:
    return [files[index % len(files)] for index in range(count)]


class Preparation:
    def __init__(self, site: Site, ledger: Ledger, exchange: Path, build: str = "") -> None:
        self.site, self.ledger, self.exchange, self.build = site, ledger, exchange, build
        self._failures: dict[str, SweepError] = {}

    def room(self, step: Input) -> Room:
        return self.ledger.room(step.target, step.key, [str(number) for number in range(step.files)])

    def _sheaf(self, nodes: int = 1, ranks: int = 1, threads: int = 1) -> Command:
        return [*programs.launcher(self.site, nodes, ranks, threads), *programs.program(self.site, "sheaf")]

    def _threads(self, entries: int) -> int:
        return max(1, min(self.site.processors, entries // _ENTRIES_PER_THREAD))

    def _writer(self, step: Input, sources: list[str]) -> Callable[[str], Command]:
        """Gives the command that makes one file of `step`, from its place."""
        options = dict(step.options)
        if step.step == "write":
            start = [*self._sheaf(*(options[name] for name in _SHAPE)), "write"]
            return lambda out: [*start, "-o", out, *flags(options, [n for n in options if n not in _SHAPE[:2]])]
        if step.step == "simulate":
            threads = max(1, min(self.site.processors, options["entries"] // _EVENTS_PER_THREAD))
            start = [*programs.launcher(self.site, 1, 1, threads), *programs.simulation(self.site)]
            options |= {"threads": threads} | ({"input": sources[0]} if sources else {})
            return lambda out: [*start, "-o", out, *flags(options, options)]
        sample = SAMPLES[step.sample]
        threads = self._threads(options.get("entries", sample.real_entries_per_file))
        if step.step == "generate":
            start = [*self._sheaf(threads=threads), "generate", step.sample]
            if "format" in options:  # A TTree has neither pages nor a choice of codec.
                options = {name: value for name, value in options.items() if name not in ("codec", "page_size")}
            else:
                options["threads"] = threads
        elif "format" not in options:
            start = [*self._sheaf(), "copy", *sources, "--dataset", sample.dataset]
            options |= {"keep_clusters": step.step == "place"}
        elif step.step == "place":
            return lambda out: ["cp", *sources, out]
        else:
            hadd = [*programs.program(self.site, "hadd"), f"-f{options.get('compression', 505)}"]
            # ROOT gives ?, # and $ in a path a meaning, so hadd sees only the harness's own names.
            names = [os.path.relpath(source, self.site.staging) for source in sources]
            return lambda out: ["env", "-C", self.site.staging, *hadd, os.path.relpath(out, self.site.staging), *names]
        return lambda out: [*start, "-o", out, *flags(options, options)]

    def commands(self, step: Input) -> list[Command]:
        """Empty for `fetch`, which the harness does itself."""
        if step.step == "fetch":
            return []
        room = self.room(step)
        files = self.room(step.source).addresses if step.source else []
        is_joined = step.step == "convert" and SAMPLES[step.sample].is_one_file
        sources = [files] if is_joined or not files else [[file] for file in in_turn(files, step.files)]
        made = zip(room.parts, sources, strict=True)
        return [command for part, own in made for command in room.put(part, self._writer(step, own), self.exchange)]

    def facts(self, step: Input) -> Json | None:
        facts = self.ledger.facts(self.room(step))
        return facts if facts and facts["build"] == self.build else None

    def _check_source(self, step: Input, source: Input) -> None:
        # Otherwise the points would carry a setting that their input does not have.
        if "format" in step.options and not (self.facts(source) or {})["trees"]:
            raise CannotRunError(
                f"the site's {step.sample} is an RNTuple, whose format stays; name the TTree files instead"
            )

    def _is_tree(self, path: str, dataset: str, original: str, shell: Shell) -> bool:
        refusal, report = f"{original} is no ROOT file with a dataset {dataset}", self.exchange / "original.json"
        try:
            found = shell.record([*self._sheaf(), "verify", path, "--json", str(report)], "sheaf verify", report)
        except SweepError as error:
            raise SweepError(f"{refusal}: {error}") from None
        if dataset not in [*found["other_objects"], *(ntuple["name"] for ntuple in found["datasets"])]:
            raise SweepError(refusal)
        return dataset in found["other_objects"]

    def _make(self, step: Input, shell: Shell) -> None:
        room = self.room(step)
        facts: Json = {"build": self.build, "references": {}, "agreed": {}}
        if step.source:
            self.ensure(step.source, shell)
            if step.step == "convert":
                self._check_source(step, step.source)
        shell = self._patient(shell, step)
        self.ledger.open(room, shell)
        if step.step == "fetch":
            pairs = list(zip(step.originals, room.addresses, strict=True))
            for original, path in pairs:
                fetch(original, Path(path), self.site, shell)
            trees = [self._is_tree(path, SAMPLES[step.sample].dataset, original, shell) for original, path in pairs]
            facts |= {"trees": all(trees)}
        for command in self.commands(step):
            shell.run(command, f"preparing the input ({step.step})")
        self.ledger.note(room, facts)

    def _patient(self, shell: Shell, step: Input) -> Shell:
        expected = _TIMEOUT_FACTOR * preparing_seconds(step, self.site)
        return replace(shell, timeout=self.site.timeout or max(shell.timeout, expected))

    def ensure(self, step: Input, shell: Shell) -> None:
        """Makes what is missing of `step`. What has failed in this job is not tried again for the next point."""
        if step.key in self._failures:
            raise self._failures[step.key]
        try:
            if not self.facts(step):
                self._make(step, shell)
        except SweepError as error:
            self._failures[step.key] = error
            raise

    def agree(self, step: Input, what: str, value: object) -> None:
        """Raises unless `value` is what every earlier point has made of the same events."""
        first = step.chain[0]
        facts = self.facts(first) or {}
        if (earlier := facts["agreed"].setdefault(what, value)) != value:
            raise SweepError(f"{what}: {value} here, and {earlier} in an earlier run on the same input")
        self.ledger.note(self.room(first), facts)

    def reference(self, step: Input, files: int, selection: Command, shell: Shell) -> Json:
        """What reading a sample must give, found in the staging folder with no cache or server between."""
        staged = step.source if step.step == "place" and step.source else step
        self.ensure(staged, shell)
        room, facts = self.room(staged), self.facts(staged) or {}
        if (key := " ".join([str(files), *selection])) not in facts["references"]:
            paths, report = in_turn(room.addresses, files), self.exchange / "reference.json"
            threads = min(files, self.site.processors)
            command = [*self._sheaf(threads=threads), "read", *paths, *selection, "--threads", str(threads)]
            found = self._patient(shell, step).record([*command, "--json", str(report)], "sheaf read", report)
            facts["references"][key] = {name: found[name] for name in ("entries", "digest", "source_bytes")}
            facts["references"][key]["file_bytes"] = sum(Path(path).stat().st_size for path in paths)
            self.ledger.note(room, facts)
        return dict(facts["references"][key])
