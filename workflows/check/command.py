"""The options of `sheaf-sweep check`, and its course from the first check to the exit status."""

import argparse
import contextlib
import fnmatch
import os
import signal
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from analysis.records.store import write_atomically, write_document

from ..config import credentials, values
from ..config.errors import SweepError, suggest
from ..config.site import PLACEHOLDER, PLACEHOLDERS, load_site
from ..services.programs import Shell
from . import checks, launching
from .bounded import ENDING_SIGNALS, TIMEOUT_HINT, bounded
from .caller import Caller
from .places import choose_targets, without_secrets
from .report import Report, say
from .results import FAILED, NOT_TRIED, Finding
from .trial import Trial

PURPOSE = "try what sheaf promises on a storage, and say what to do about what fails"
# A Slurm job is asked for this many times --timeout, and ends as soon as the check does.
_TIMEOUTS_PER_TARGET = 10

Parsed = TypeVar("Parsed")


def _typed(parse: Callable[[str], Parsed]) -> Callable[[str], Parsed]:
    def convert(text: str) -> Parsed:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"'{text}' {error}") from None

    return convert


def _count(text: str) -> int:
    if (count := values.integer(text)) < 1:
        raise ValueError("is less than 1")
    return count


def _seconds(text: str) -> float:
    if not 0 < (seconds := float(text) if text.isdigit() else values.duration(text)) <= 86400:
        raise ValueError("is not between a second and a day")
    return seconds


def _launcher(text: str) -> list[str]:
    for name in (name for name in PLACEHOLDER.findall(text) if name not in PLACEHOLDERS):
        raise ValueError(f"has the unknown {{{name}}}; {suggest(name, PLACEHOLDERS)}")
    if not (words := values.words(text)):
        raise ValueError("is empty; --ranks 1 needs no launcher")
    return words


def _names(text: str) -> list[str]:
    """`strategy` stands for all that start with it, and `*` matches."""
    names = []
    for word in text.lower().replace("_", "-").replace(",", " ").split() or [text]:
        patterns = (word, f"{word}-*", f"strategy-{word}")
        if not (found := [name for name in checks.NAMES if any(fnmatch.fnmatchcase(name, p) for p in patterns)]):
            raise ValueError(f"names no check with '{word}'; {suggest(word, checks.NAMES)}")
        names += found
    return names


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"The checks: {', '.join(checks.NAMES)}."
    add = parser.add_argument
    add("places", nargs="*", metavar="DIR|URL", help="a folder, store or server (default: the site's targets)")
    add("--site", help="its launcher, environment and caveat are used (default: site.yaml if it exists)")
    add("--launcher", type=_typed(_launcher), default=[], metavar="COMMAND", help="such as 'mpirun -H a,b -n {ranks}'")
    add("--nodes", type=_typed(_count), metavar="N", help="default: those of the Slurm job, two of a site's, or one")
    add("--ranks", type=_typed(_count), metavar="N", help="default: one on each node, and two at least")
    names = {"type": _typed(_names), "action": "extend", "default": [], "metavar": "CHECK,..."}
    add("--only", **names, help="run these; 'strategy' stands for all that start with it")  # type: ignore[arg-type]
    add("--skip", **names, help="leave these out")  # type: ignore[arg-type]
    add("--timeout", type=_typed(_seconds), default=90, metavar="TIME", help="for each command (default: 90s)")
    add("--json", type=Path, metavar="FILE", help="the report (default: sheaf-check-TIME.json)")
    add("--anonymous", action="store_true", help="leave host names, paths and programs' messages out of the report")
    add("--caveat", metavar="TEXT", help="what a reader of the report must know (default: the site's)")
    add("--root", default="root", metavar="PROGRAM", help="the ROOT that reads the files (default: root)")
    add("--dataset", metavar="NAME", help="what to read of a file on a server that holds several")


class _Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


class _Signals:
    """The first signal stops the checks. None interrupts the tidying up, which has its time limit."""

    def __init__(self) -> None:
        self.number = 0
        self._may_stop = False
        for number in ENDING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # As under nohup.
                signal.signal(number, lambda number, _frame: self._receive(number))

    def _receive(self, number: int) -> None:
        self.number = self.number or number
        if self._may_stop:
            self._may_stop = False
            raise _Stopped(number)

    @contextlib.contextmanager
    def stoppable(self) -> Iterator[None]:
        self._may_stop = True
        try:
            if self.number:
                self._receive(self.number)
            yield
        finally:
            self._may_stop = False


def _require_writable(path: Path) -> None:
    if path.is_dir() or not os.access(next(folder for folder in path.absolute().parents if folder.exists()), os.W_OK):
        raise SweepError(f"the report cannot be written to {path}; name another file with --json")
    if path.exists() and not path.is_file():
        raise SweepError(f"{path} is no regular file; name another one with --json")


def _try(trial: Trial, chosen: set[str], report: Report, signals: _Signals) -> None:
    report.begin(trial)
    done = set()
    try:
        with signals.stoppable():
            for result in checks.run_checks(trial, chosen):
                done.add(result.name)
                report.add(result)
    except _Stopped as stop:
        stopped = Finding(NOT_TRIED, f"stopped by {signal.Signals(stop.number).name}")
        for check in (check for check in checks.due(trial, chosen) if check.name not in done):
            report.add(checks.Result(check.name, stopped, is_reached=False))
        raise
    finally:
        if trial.may_have_written:
            report.add(checks.clean_up(trial))


def _finish(report: Report, path: Path, log: Path, arguments: argparse.Namespace) -> None:
    say(f"\n{report.summary()}")
    if report.caveat:
        say(f"Caveat: {report.caveat}")
    document = report.document(arguments.anonymous)
    # A short timeout is meant for the storage that is checked, and must not cost the report.
    bounded(lambda: write_document(path, document), "writing the report", max(arguments.timeout, 60))
    say(f"Report: {path}")
    if report.counts[FAILED] and log.exists():
        kept, text = path.with_name(f"{path.name}.log"), without_secrets(log.read_text(errors="replace"))
        bounded(lambda: write_atomically(kept, text), "writing the log", arguments.timeout)
        say(f"Commands and their output: {kept}")


def run(arguments: argparse.Namespace) -> int:
    """Under a launcher the first task does the whole check, and starts ranks of its own."""
    if launching.own_rank():
        return 0
    name, seconds = arguments.site or launching.implied_site(arguments.launcher, arguments.nodes), arguments.timeout
    # A site may have the kind of a folder looked up.
    site = bounded(lambda: load_site(name, Path.cwd()), "reading the site", seconds)
    targets = choose_targets(arguments.places, site if arguments.site else None)
    if site.image:
        site = replace(site, mounts=[*site.mounts, *(target.path for target in targets if target.path)])
    is_named, shape = bool(arguments.site), (arguments.launcher, arguments.nodes, arguments.ranks)
    needs_mpi = not (is_named or arguments.launcher or arguments.ranks == 1)
    mpi = bounded(lambda: launching.sheafs_mpi(site), "sheaf --version", seconds) if needs_mpi else "Open MPI"
    if any(map(credentials.holds_secret, arguments.launcher)):
        raise SweepError(f"--launcher {credentials.REFUSAL}")
    launch = launching.plan_launch(site, is_named, mpi, *shape)
    chosen = set(arguments.only or checks.NAMES) - set(arguments.skip)
    report = Report(launch, site.caveat if arguments.caveat is None else arguments.caveat)
    path = arguments.json or Path(f"sheaf-check-{report.started:%Y%m%dT%H%M%SZ}.json")
    bounded(lambda: _require_writable(path), "looking at the report's folder", seconds)
    root = str(Path(arguments.root).absolute()) if "/" in arguments.root else arguments.root
    reading = [f"--dataset={arguments.dataset}"] if arguments.dataset else []

    signals = _Signals()
    with tempfile.TemporaryDirectory(prefix="sheaf-check-") as private, contextlib.ExitStack() as stack:
        shell = Shell(launch.site, Path(private, "log"), seconds, timeout_hint=TIMEOUT_HINT)
        caller = Caller(shell, Path(private))
        with contextlib.suppress(_Stopped):
            with signals.stoppable():
                stack.enter_context(launching.allocated(launch, _TIMEOUTS_PER_TARGET * seconds * len(targets)))
            for target in targets:
                _try(Trial(target, launch, caller, root, reading), chosen, report, signals)
            report.is_complete = True
        _finish(report, path, shell.log, arguments)
    if signals.number:
        return 128 + signals.number
    tried = {result.name for result in report.results if result.finding.status != NOT_TRIED}
    if not report.counts[FAILED] and not tried & chosen:
        raise SweepError("none of the chosen checks could be tried here")
    return int(report.counts[FAILED] > 0)
