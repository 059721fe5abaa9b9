"""`sheaf-sweep`: the acceptance test, the workflow and the nightly checks, from any folder."""

import argparse
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from .check import command as check
from .config import documents, machine
from .config.errors import SweepError, exit_status
from .config.schemas import schema
from .config.site import read_site
from .nightly import __main__ as nightly
from .steps.first_site import write_first_site

_HOME = documents.PACKAGE.parent
_OWN_SITE = Path("site.yaml")
_COMMENT = re.compile(r"""['"\s]*#|['"\s]+$""")
# Each is a target of the Snakefile.
_TARGETS = {
    "run": ("all", "measure what is missing, then write the report; the same command resumes"),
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
}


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
        for key in schema("options")["properties"]:
            command.add_argument(f"--{key.replace('_', '-')}", help=_HELP[key])
    commands.add_parser("nightly", help="run the ReFrame checks; or accept, references, trend, scrontab")
    return parser


def _become(*words: str | Path) -> int:
    if not (program := shutil.which(words[0])):
        raise SweepError(f"{words[0]} is not on PATH; activate the environment that has it")
    return os.execv(program, words)


def _snakemake(arguments: argparse.Namespace, further: list[str]) -> int:
    config = {key: value for key in _HELP if (value := getattr(arguments, key)) is not None}
    # With nothing named, the paper is that of the reference results.
    if arguments.command != "paper" or config:
        config.setdefault("site", str(_OWN_SITE) if _OWN_SITE.exists() else machine.usual_site())
    how = ["--cores", "1", "--quiet", "rules", "host"]
    if arguments.command in ("run", "preflight"):
        is_slurm = read_site(documents.locate(config["site"], "site", Path()))["scheduler"]["kind"] == "slurm"
        if is_slurm and "SLURM_JOB_ID" not in os.environ:
            how = ["--profile", str(documents.PACKAGE / "profiles" / "slurm")]
    if {"--config", "-C"} & set(further):
        raise SweepError("give each key of --config as an option of its own, such as --other-builds replace")
    # Snakemake would crash on a path that YAML takes for a comment.
    pairs = [f"{key}={'./' * bool(_COMMENT.match(value))}{value}" for key, value in config.items()]
    start = [sys.executable, "-m", "snakemake", _TARGETS[arguments.command][0], "--snakefile", f"{_HOME}/Snakefile"]
    return _become(*start, *how, *further, *(["--config", *pairs] if pairs else []))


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
        parser.error(f"name a command: check, init, {', '.join(_TARGETS)} or nightly")
    if arguments.command == "check":
        arguments.site = arguments.site or (str(_OWN_SITE) if _OWN_SITE.exists() else None)
        return check.run(arguments)
    if arguments.command != "init":
        return _snakemake(arguments, words[end + 1 :])
    write_first_site(arguments.output, arguments.folders, arguments.force, arguments.partition)
    named = "" if arguments.output == _OWN_SITE else f" --site {shlex.quote(str(arguments.output))}"
    print(f"Wrote {arguments.output}. Read it, then try: sheaf-sweep run{named} --scale smoke")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(lambda: run(sys.argv[1:])))
