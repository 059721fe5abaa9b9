"""`sheaf-sweep`: the acceptance test, the tuner, the workflow and the nightly checks, from any folder."""

import argparse
import os
import re
import shlex
import shutil
import sys
import time
from pathlib import Path

import psutil

from analysis import __main__ as analysis

from .check import command as check
from .config import documents, machine
from .config.errors import SweepError, exit_status
from .config.options import parse_options
from .config.site import read_site
from .nightly import __main__ as nightly
from .planning.plan import Plan
from .steps import chatter, listing
from .steps.detaching import detach
from .steps.first_site import write_first_site
from .steps.simple import STEPS, run_step
from .tuning.plan import STARTED, TuningPlan

_HOME = documents.PACKAGE.parent
_OWN_SITE = Path("site.yaml")
_COMMENT = re.compile(r"""['"\s]*#|['"\s]+$""")
# Each is a target of the Snakefile.
_TARGETS = {
    "run": ("all", "measure what is missing, then write the report; the same command resumes"),
    "tune": ("tune", "find a storage's best settings within a budget, and prove them against the defaults"),
    "status": ("status", "tell a sweep's progress, the node-hours used and the expected end"),
    "plan": ("plan", "list what would run, and what it costs"),
    "preflight": ("preflight", "check the launcher and the targets"),
    "figures": ("figures", "redraw everything from the records"),
    "paper": ("paper", "build the paper from the records of --outdir, or from the reference results"),
    "clean": ("clean", "remove what an interrupted sweep left on the targets"),
}
_HELP = {
    "site": f"a name or a file (default: {_OWN_SITE} if it exists, else this machine or its Slurm)",
    "scale": "smoke (seconds an experiment), quick (minutes; the default) or paper",
    "experiments": "ids or files, separated by commas (default: all)",
    "outdir": "the result folder (default: results/SITE-SCALE)",
    "repeats": "how often each point runs at least",
    "max_repeats": "and at most",
    "seed": "of the order of points",
    "other_builds": "refuse (the default), replace or keep the records of another build",
    "calibration": "another result folder, whose records improve the estimates",
    "beside": "further result folders for the paper, separated by commas",
    "budget": "node-hours, such as 50, or a duration, such as 4min",
}
_SWITCHES = {
    "again": "set the records aside and measure anew",
    "confirmed": "start even a very large sweep without asking",
    "install": "write what has won into the folder as .sheaf-settings.json, where every program finds it",
}
_OF_TUNING = ("budget", "install", "site", "outdir", "seed", "calibration", "again")
_LONGEST_START = 15  # Seconds. An older process was something else before it became this command.
_MEASURING = ("run", "tune", "preflight")


def _declare(command: argparse.ArgumentParser, name: str) -> None:
    of_sweeps = [key for key in (*_HELP, *_SWITCHES) if key not in ("budget", "install")]
    for key in _OF_TUNING if name == "tune" else of_sweeps:
        flag = f"--{key.replace('_', '-')}"
        if key in _SWITCHES:
            command.add_argument(flag, action="store_const", const="yes", help=_SWITCHES[key])
        else:
            words = _HELP[key].replace("SCALE", "tune") if name == "tune" else _HELP[key]
            command.add_argument(flag, required=key == "budget", help=words)
    if name == "tune":
        command.add_argument("places", nargs="*", metavar="DIR|TARGET", help="default: the site's storage")
        words = "an option that your programs set, such as compression=lz4; it is used, and not searched"
        command.add_argument("--with", dest="given", action="append", default=[], metavar="KEY=VALUE", help=words)
    if name == "status":
        command.add_argument("folder", nargs="?", metavar="DIR", help="the same as --outdir")
    if name in ("run", "tune"):
        command.add_argument("--detach", action="store_true", help="wait for the jobs in a small job, not here")
        command.add_argument("--detach-to", metavar="PARTITION", help="the same, with that job in this partition")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sheaf-sweep", description="Measures which settings a storage system wants.")
    parser.add_argument("--version", action="store_true", help="as sheaf --version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    check.declare(commands.add_parser("check", help=check.PURPOSE, description=check.PURPOSE))
    init = commands.add_parser("init", help="write a commented site file from what can be probed")
    init.add_argument("folders", nargs="*", type=Path, metavar="DIR", help="to measure (default: $SCRATCH, or .)")
    init.add_argument("-o", "--output", type=Path, default=_OWN_SITE, metavar="FILE", help=f"default: {_OWN_SITE}")
    init.add_argument("--partition", help="of Slurm (default: Slurm's)")
    init.add_argument("--force", action="store_true", help="replace the file if it exists")
    for name, (_, purpose) in _TARGETS.items():
        epilog = "What follows -- goes to Snakemake, such as --dry-run."
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog)
        _declare(command, name)
    purpose = "make single files of a result folder, such as DIR/figures/ID.pdf or DIR/report.html"
    commands.add_parser("make", help=purpose, description=purpose).add_argument("files", nargs="+", metavar="FILE")
    analysis.declare_compare(commands, Path("compare.html"))
    commands.add_parser("nightly", help="run the ReFrame checks; or accept, forget, references, trend, scrontab")
    return parser


def _become(*words: str | Path) -> int:
    if not (program := shutil.which(words[0])):
        raise SweepError(f"{words[0]} is not on PATH; activate the environment that has it")
    return os.execv(program, words)


def _config(arguments: argparse.Namespace) -> dict[str, str]:
    given = vars(arguments) | ({"outdir": arguments.folder} if getattr(arguments, "folder", None) else {})
    config = {key: given[key] for key in (*_HELP, *_SWITCHES) if given.get(key) is not None}
    config |= {key: ",".join(given[key]) for key in ("places", "given") if given.get(key)}
    # With nothing named, the paper is that of the reference results.
    if arguments.command != "paper" or config:
        config.setdefault("site", str(_OWN_SITE) if _OWN_SITE.exists() else machine.usual_site())
    if arguments.command == "status" and not any(map(given.get, ("outdir", "scale", "site"))):
        started = sorted(Path("results").glob("*/jobs"), key=lambda folder: folder.stat().st_mtime)
        config |= {"outdir": str(started[-1].parent)} if started else {}
    return config


def _snakemake(targets: list[str], config: dict[str, str], submits: bool, further: list[str]) -> list[str]:
    if {"--config", "-C"} & set(further):
        raise SweepError("give each key of --config as an option of its own, such as --other-builds replace")
    how = ["--profile", str(documents.PACKAGE / "profiles" / "slurm")] if submits else ["--cores", "1"]
    if not further:  # Whoever gives Snakemake options wants its answers.
        os.environ[chatter.VARIABLE] = "1"
    how += ["--quiet", "rules", "host"] if further else ["--quiet", "all"]
    # Snakemake would crash on a path that YAML takes for a comment.
    pairs = [f"{key}={'./' * bool(_COMMENT.match(value))}{value}" for key, value in config.items()]
    start = [sys.executable, "-m", "snakemake", *targets, "--snakefile", f"{_HOME}/Snakefile"]
    return [*start, *how, *further, *(["--config", *pairs] if pairs else [])]


def _detach(arguments: argparse.Namespace, config: dict[str, str], further: list[str]) -> int:
    """Whatever can go wrong or needs an answer does so now, while somebody is there."""
    options = parse_options(config)
    plan = TuningPlan(options) if arguments.command == "tune" else Plan(options)
    if isinstance(plan, Plan):
        listing.ask_for_consent(plan)
    config |= {"confirmed": "yes"}
    first, later = (
        _snakemake([_TARGETS[arguments.command][0]], config | more, True, further) for more in ({}, {"again": "no"})
    )
    print(detach(first, later, plan.site, options.outdir, arguments.detach_to))
    return 0


def _target(arguments: argparse.Namespace, further: list[str]) -> int:
    config = _config(arguments)
    if arguments.command in STEPS and not further:
        return run_step(arguments.command, parse_options(config), is_bare=not config)
    if getattr(arguments, "detach", False) or getattr(arguments, "detach_to", None):
        return _detach(arguments, config, further)
    os.environ[STARTED] = str(max(psutil.Process().create_time(), time.time() - _LONGEST_START))
    submits = False
    if arguments.command in _MEASURING:
        is_slurm = read_site(documents.locate(config["site"], "site", Path()))["scheduler"]["kind"] == "slurm"
        submits = is_slurm and "SLURM_JOB_ID" not in os.environ
    return _become(*_snakemake([_TARGETS[arguments.command][0]], config, submits, further))


def _nightly(words: list[str]) -> int:
    if _OWN_SITE.exists():
        os.environ.setdefault("SHEAF_SITE", str(_OWN_SITE.absolute()))
    if words and (not words[0].startswith("-") or words[0] in ("-h", "--help")):
        return nightly.main(words)
    action = [] if {"-l", "-L", "--list", "--list-detailed", "--dry-run"} & set(words) else ["-r"]
    if re.search("[$`:]", str(_HOME)):
        raise SweepError(f"ReFrame would take the $, ` or : in {_HOME} apart; move sheaf to a path without them")
    files = ["-C", str(_HOME / "reframe/settings.py"), "-c", str(_HOME / "reframe/checks")]
    # This Python's own ReFrame has the harness's dependencies; one from a module may not.
    own = Path(sys.executable).with_name("reframe")
    return _become(own if own.exists() else "reframe", *files, *action, "-t", "nightly", *words)


def run(words: list[str]) -> int:
    if not os.access(Path.home(), os.W_OK):  # As in a container.
        os.environ.setdefault("XDG_CACHE_HOME", str(Path(".snakemake/cache").absolute()))
        os.environ.setdefault("MPLCONFIGDIR", str(Path(".snakemake/cache/matplotlib").absolute()))
    if words[:1] == ["nightly"]:
        return _nightly(words[1:])
    end = words.index("--") if "--" in words and words[0] not in ("check", "init") else len(words)
    parser = _parser()
    arguments = parser.parse_args(words[:end])
    if arguments.version:
        return _become("sheaf", "--version")
    if not arguments.command:
        parser.error(f"name a command: check, init, {', '.join(_TARGETS)}, make, compare or nightly")
    if arguments.command == "check":
        arguments.site = arguments.site or (str(_OWN_SITE) if _OWN_SITE.exists() else None)
        return check.run(arguments)
    if arguments.command == "compare":
        return analysis.run_compare(arguments)
    if arguments.command == "make":
        files = [str(Path(file).absolute()) for file in arguments.files]
        return _become(*_snakemake(files, {}, False, words[end + 1 :]))
    if arguments.command != "init":
        return _target(arguments, words[end + 1 :])
    write_first_site(arguments.output, arguments.folders, arguments.force, arguments.partition)
    named = "" if arguments.output == _OWN_SITE else f" --site {shlex.quote(str(arguments.output))}"
    print(f"Wrote {arguments.output}. Read it, then try: sheaf-sweep run{named} --scale smoke")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(lambda: run(sys.argv[1:])))
