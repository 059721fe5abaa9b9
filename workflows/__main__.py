"""The steps that the Snakefile's rules run."""

import argparse
import os
import sys
from pathlib import Path

from analysis.store import write_atomically

from .config.options import Options, parse_options
from .config.site import load_site
from .errors import SweepError, exit_status
from .planning.jobs import Order
from .planning.listing import describe
from .planning.plan import Plan
from .running import scratch, slurm
from .running.job import JobRun
from .running.ledger import Ledger
from .running.programs import Shell


def _clean(options: Options) -> int:
    outdir, site = options.outdir, load_site(options.site, options.outdir)
    if not (lock := outdir / "jobs" / "lock").exists():
        raise SweepError(f"no sweep has run in {outdir}; give the site, scale and outdir of the one to clean up after")
    if not scratch.try_lock(os.open(lock, os.O_RDWR)):
        raise SweepError(f"a sweep is running in {outdir}, and cleans up when it ends")
    if site.scheduler["kind"] == "slurm":
        slurm.refuse_leftovers([run.name for run in lock.parent.glob("[0-9]*")], outdir, site)
    with scratch.exclusive() as locks:
        problems = Ledger(site, outdir).clear(Shell(site, outdir / "logs" / "clean.log", locks=locks))
    for target in site.targets.values():
        if (folder := scratch.folder_of(target, outdir)) and folder.parent.is_dir():
            with scratch.exclusive(target):  # Which also removes a killed job's lock file.
                scratch.remove(folder)
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return int(bool(problems))


def _run(step: str, arguments: list[str]) -> int:
    if step == "job":
        slurm.enter_job()
        return JobRun(Order.read(Path(arguments[0]))).run()
    if malformed := [argument for argument in arguments if "=" not in argument]:
        raise SweepError(f"'{malformed[0]}' is not of the form KEY=VALUE")
    options = parse_options(dict(argument.split("=", 1) for argument in arguments))
    if step == "clean":
        return _clean(options)
    if step == "plan":
        listing = describe(Plan(options))
        write_atomically(options.outdir / "plan.txt", listing)
        print(listing, end="")
        return 0
    from . import reporting  # The other steps draw nothing.

    if step == "paper":
        return reporting.paper(options, is_reference=not arguments)
    return reporting.report(options, judge=step == "conclude")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m workflows", description=__doc__)
    parser.add_argument("step", choices=["plan", "job", "clean", "figures", "paper", "conclude"])
    parser.add_argument(
        "arguments", nargs="*", metavar="KEY=VALUE", help="as for snakemake --config; for job, its file"
    )
    parsed = parser.parse_args(arguments)
    if parsed.step == "job" and len(parsed.arguments) != 1:
        parser.error("job takes one file")
    return exit_status(lambda: _run(parsed.step, parsed.arguments))


if __name__ == "__main__":
    sys.exit(main())
