"""One call of ReFrame: its configuration, made from the site, and what happens before and after the checks."""

import argparse
import atexit
import json
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from analysis.records.history import FIRST_NIGHTS, History
from analysis.records.store import Json, ResultError, write_atomically
from analysis.records.text import counted

from ..config.errors import SweepError
from ..config.site import Site
from ..config.slurm import client
from ..planning.jobs import HANDED_DOWN, hand_down
from ..planning.points import digest
from ..running import slurm
from .build import SOURCE
from .night import Night
from .place import Place

_CHECKS = SOURCE / "reframe" / "checks"
SCHEDULER = "sheaf-slurm"  # scheduler.py
_nights: list[Night] = []
_Drawing = Callable[[History, str, str], Path]


def tonight() -> Night:
    if not _nights:
        raise SweepError("the checks need their configuration: reframe -C reframe/settings.py")
    return _nights[0]


def _arguments() -> argparse.Namespace:
    """ReFrame reads its configuration before it acts on these, and shows them to no configuration file."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--system", default=os.environ.get("RFM_SYSTEM", ""))
    parser.add_argument("-r", "--run", action="store_true")
    parser.add_argument("-c", "--checkpath", action="append", default=[])
    for switch in ("-R", "-v", "-q"):  # So that -Rr is understood.
        parser.add_argument(switch, action="store_true")
    return parser.parse_known_args()[0]


def _partition(site: Site) -> Json:
    scheduler = site.scheduler
    # ReFrame hides sbatch's variables from it.
    access = [f"--{name}={slurm.directive(value)}" for name, value in client.access(scheduler).items()]
    access += filter(None, [" ".join(map(slurm.directive, scheduler["options"]))])
    if exported := client.option({"options": scheduler["options"]}, "export"):
        names = [name for name in exported.split(",") if name.upper() not in ("NONE", "NIL")]
        access.append(f"--export={slurm.directive(','.join([*names, HANDED_DOWN]))}")
    return {
        "name": "default",
        "scheduler": "local" if scheduler["kind"] == "none" else SCHEDULER,
        "launcher": "local",  # A job starts the site's launcher itself, once for each command.
        "access": access,
        "environs": ["builtin"],
        "max_jobs": 1,  # No two measurements at one time.
        "processor": {"num_cpus": site.processors, "num_cpus_per_core": site.threads_per_core},
    }


def _prefix(folder: Path) -> Path:
    """ReFrame splits this path at spaces, formats it, and has a shell expand it."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    for candidate in (folder / "reframe", state / "sheaf" / f"nightly-{digest(str(folder))}"):
        if re.fullmatch(r"[\w/.,+@=-]+", str(candidate)):
            return candidate
    raise SweepError(
        f"ReFrame cannot work in {state}; set XDG_STATE_HOME to a path without spaces or special characters"
    )


def _configuration(night: Night) -> Json:
    site = night.site
    system = {
        "name": re.sub(r"^(?=[\d-])|[^\w-]", "_", night.place.site_file.stem, flags=re.ASCII),
        "descr": site.description,
        "hostnames": [".*"],
        "prefix": str(_prefix(night.place.folder)),
        "partitions": [_partition(site)],
    }
    # ReFrame expands these paths, but not what a variable brings into them.
    os.environ["SHEAF_NIGHT"] = str(night.folder)
    reports = {"report_file": "$SHEAF_NIGHT/report.json", "report_junit": "$SHEAF_NIGHT/junit.xml"}
    polls = 0.2 if site.scheduler["kind"] == "none" else 2  # A second. Under Slurm, few of them reach it.
    return {"systems": [system], "general": [reports | {"poll_rate_min": polls}]}


def _mark_skipped(junit: Path, report: Path, reasons: dict[str, str]) -> None:
    """ReFrame's JUnit file shows a check that was skipped, or cut short, as one that passed."""
    tree = ElementTree.fromstring(junit.read_text())  # The parser does not know ReFrame's name for UTF-8.
    for suite, run in zip(tree.iter("testsuite"), json.loads(report.read_bytes())["runs"], strict=True):
        for element, case in zip(suite.iter("testcase"), run["testcases"], strict=True):
            if case["result"] not in ("pass", "fail"):
                reason = reasons.get(
                    case["display_name"], "the run was stopped, or a check that this needs did not pass"
                )
                ElementTree.SubElement(element, "skipped", message=reason)
        suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    write_atomically(junit, ElementTree.tostring(tree, encoding="unicode"))


def _conclude(night: Night, expected: set[Path], write_trend: _Drawing) -> None:
    junit, report = night.folder / "junit.xml", night.folder / "report.json"
    if junit.exists() and report.exists():
        _mark_skipped(junit, report, night.skip_reasons)
        print(f"JUnit report: {night.latest / junit.name}")
    if not night.verdicts:
        advice = "see above" if report.exists() else "check the options -c, -t and -n"
        raise SweepError(f"no check ran to its end, so nothing is known about this site; {advice}")
    if night.values:
        _update_history(night, write_trend)
    # ReFrame only warns about a file that it cannot load.
    if missing := sorted(expected - night.check_files):
        raise SweepError(f"no check of {', '.join(map(str, missing))} was loaded; ReFrame's warnings above say why")


def _update_history(night: Night, write_trend: _Drawing) -> None:
    history = night.place.history
    print(f"Trend: {write_trend(history, night.site.name, night.site.description)}")
    if first := history.accept_first(night.values):
        print(f"Made the first reference of {counted(len(first), 'value')}.")
    if unjudged := sum(value.floor is None and name not in first for name, value in night.values.items()):
        print(
            f"Recorded {counted(unjudged, 'value')} without a reference to meet. They get one after {FIRST_NIGHTS} "
            "nights, or now with `sheaf-sweep nightly accept`."
        )


def _at_exit(night: Night, expected: set[Path], write_trend: _Drawing) -> None:
    """ReFrame has no hook for the end of a session, and ends with status 0 after running nothing."""
    try:
        _conclude(night, expected, write_trend)
    except Exception as error:  # Python would report it, and still end with status 0.
        sys.stdout.flush()
        is_foreseen = isinstance(error, SweepError | ResultError | OSError)
        print(f"error: {error}" if is_foreseen else traceback.format_exc(), file=sys.stderr, flush=True)
        logging.shutdown()
        os._exit(1)  # An exit handler has no other way to change the status.


def _configure() -> Json:
    arguments = _arguments()
    try:
        night = Night(Place.find(arguments.system.partition(":")[0]))
        configuration = _configuration(night)
        if night.site.scheduler["kind"] == "slurm":
            slurm.leave_own_job()  # As under scrontab.
            slurm.prepare_submitting(night.site)
        if arguments.run:
            # Slow to load, so a listing does without. At exit it would be too late: its libraries then fail to load.
            from analysis.render.trend import write_trend

            night.begin()
            hand_down(night.site)
            whole = any(Path(path).resolve() == _CHECKS for path in arguments.checkpath)
            atexit.register(_at_exit, night, set(_CHECKS.glob("*.py")) if whole else set(), write_trend)
    except (SweepError, ResultError, OSError) as error:
        raise SystemExit(f"error: {error}") from None
    _nights[:] = [night]
    return configuration


class Configuration(Mapping[str, Any]):
    """Made on first use: while ReFrame loads settings.py it works in that file's folder, not in the caller's."""

    @cached_property
    def _content(self) -> Json:
        return _configure()

    def __getitem__(self, key: str) -> Any:
        return self._content[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)
