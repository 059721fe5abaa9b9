"""Looks after a site's nightly checks. SHEAF_SITE names the site, and SHEAF_NIGHTLY the folder."""

import argparse
import os
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

from tabulate import tabulate

from analysis.records import text
from analysis.records.history import Reference, Tolerance
from analysis.records.store import Json, build_of

from ..config.errors import SweepError, exit_status
from ..config.site import read_site
from ..config.slurm import client
from ..planning.jobs import Order
from ..running import slurm
from ..services import programs
from . import build, steps
from .place import Place

# scrontab starts from the login environment, which lacks what the caller has set since.
_PASSED_ON = ("SHEAF_ENV", "SHEAF_CMAKE_ARGS", *client.access_variables())


def _table(references: dict[str, Reference], tolerance: Tolerance) -> str:
    rows = [
        [name, f"{text.number(r.value)} {r.unit}", len(r.nights), f"{r.noise:.1%}", f"{r.allowed_drop(tolerance):.0%}"]
        for name, r in references.items()
    ]
    headers = ["series", "reference", "nights", "noise", "fails below by"]
    table = tabulate(rows, headers, disable_numparse=True, colalign=["left", *["right"] * 4])
    if noisy := sum(reference.noise_drop > tolerance.most for reference in references.values()):
        table += f"\n\nNoise alone may fail {noisy} of them: raise nightly.entries or nightly.repeats in the site."
    return table


def _scrontab(place: Place) -> str:
    """The entry waits for the checks' jobs, so it asks for little, and for long."""
    scheduler = place.site().scheduler
    if scheduler["kind"] != "slurm":
        raise SweepError(
            f"site {place.site_file.stem} has no Slurm; put the nightly's command into your crontab instead"
        )
    named = {name: os.environ[name] for name in (*_PASSED_ON, *place.variables()) if name in os.environ}
    named |= {"SHEAF_SITE": str(place.site_file), "SHEAF_NIGHTLY": str(place.folder)}
    place.folder.mkdir(parents=True, exist_ok=True)  # Slurm makes no folder for a job's output.
    if "\\" in (log := str(place.folder / "scrontab.log")):
        raise SweepError(f"Slurm would drop the backslash in {log}; set SHEAF_NIGHTLY to another folder")
    minutes = int(min(12 * 3600, scheduler.get("time_limit", 12 * 3600)) // 60)
    given = client.access(scheduler)
    options: Json = {name: given[name] for name in ("partition", "account", "qos", "wckey") if name in given}
    options |= {"nodes": scheduler["min_nodes"]} if "min_nodes" in scheduler else {}
    options |= {"job-name": "sheaf-nightly", "cpus-per-task": 2, "mem": "4G", "time": minutes}
    options |= {"output": log.replace("%", "%%"), "open-mode": "append", "mail-type": "FAIL"}
    run = build.SOURCE / "run"
    start = str(run) if run.exists() else shutil.which("sheaf-sweep") or "sheaf-sweep"
    command = " ".join([*(f"{name}={shlex.quote(value)}" for name, value in named.items()), shlex.quote(start)])
    if "\n" in command:
        raise SweepError(f"an entry of scrontab is one line, and cannot hold {command!r}")
    lines = [f"#SCRON --{name}={slurm.directive(value)}" for name, value in options.items()]
    return "\n".join([*lines, f"30 2 * * * {command} nightly --nocolor"])


def _build(place: Place, prefix: Path, log: Path) -> Json:
    site = place.site()
    if build.uses_checkout(site):
        build.build(site, prefix, log)
    return {"build": build_of(programs.sheaf_versions(build.with_build(site, prefix)))}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sheaf-sweep nightly", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    accept = commands.add_parser("accept", help="makes the latest nights the references")
    accept.add_argument("series", nargs="*", help="names or patterns such as 'scratch/*' (default: all)")
    accept.add_argument("--nights", type=int, metavar="N", help="default: up to 10, since the last change of level")
    forget = commands.add_parser("forget", help="drops the references of series that are no longer measured")
    forget.add_argument("series", nargs="+", help="names or patterns such as '*/fio/*'")
    commands.add_parser("references", help="lists the references")
    commands.add_parser("trend", help="redraws trend.png")
    commands.add_parser("scrontab", help="prints an entry for `scrontab -e`")
    for command in commands.choices.values():
        command.add_argument("--system", metavar="SITE", help="as for reframe")
    # What the checks' jobs run.
    job = commands.add_parser("step")
    job.add_argument("step", choices=steps.STEPS)
    building = commands.add_parser("build")
    for command, paths in ((job, ["order"]), (building, ["site", "folder", "prefix", "log"])):
        for name in (*paths, "outcome"):
            command.add_argument(name, type=Path)
    return parser


def _run(arguments: argparse.Namespace) -> int:
    if arguments.command == "step":
        slurm.enter_job()
        return steps.report(arguments.outcome, partial(steps.STEPS[arguments.step], Order.read(arguments.order)))
    if arguments.command == "build":
        place = Place(arguments.site, arguments.folder)
        return steps.report(arguments.outcome, partial(_build, place, arguments.prefix, arguments.log))
    place = Place.find(arguments.system)
    if arguments.command == "scrontab":
        print(_scrontab(place))
    elif arguments.command == "trend":
        from analysis.render.trend import write_trend  # Matplotlib is slow to load, and only this command draws.

        print(write_trend(place.history, place.site_file.stem, read_site(place.site_file)["description"]))
    elif arguments.command == "forget":
        print(f"Dropped the references of {', '.join(place.history.forget(arguments.series))}.")
    elif arguments.command == "accept":
        if arguments.nights is not None and arguments.nights < 1:
            raise SweepError("--nights must be 1 or more")
        tolerance = place.plan().tolerance
        print(_table(place.history.accept(tolerance, arguments.series, arguments.nights or 0), tolerance))
    elif references := place.history.references():
        print(_table(references, place.plan().tolerance))
    else:
        print(f"{place.folder} has no references yet")
    return 0


def main(arguments: list[str] | None = None) -> int:
    return exit_status(lambda: _run(_parser().parse_args(arguments)))


if __name__ == "__main__":
    sys.exit(main())
