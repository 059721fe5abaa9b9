"""The steps that the Snakefile's rules run."""

import argparse
import sys
from pathlib import Path

from analysis.records import ownership
from analysis.records.store import write_atomically

from .config.errors import SweepError, exit_status
from .config.options import parse_options
from .planning.jobs import Order
from .planning.plan import Plan
from .running import slurm
from .running.job import JobRun
from .steps.clean import clean
from .steps.listing import describe


def _run(step: str, arguments: list[str]) -> int:
    if step == "job":
        slurm.enter_job()
        order, marker = map(Path, arguments)
        if (status := JobRun(Order.read(order)).run()) == 0:
            write_atomically(marker, "")
        return status
    if malformed := [argument for argument in arguments if "=" not in argument]:
        raise SweepError(f"'{malformed[0]}' is not of the form KEY=VALUE")
    options = parse_options(dict(argument.split("=", 1) for argument in arguments))
    if step == "clean":
        return clean(options)
    if step == "plan":
        listing = describe(Plan(options))
        ownership.claim(options.outdir)
        write_atomically(options.outdir / "plan.txt", listing)
        print(listing, end="")
        return 0
    from .steps import reporting  # The other steps draw nothing.

    if step == "paper":
        return reporting.paper(options, is_reference=not arguments)
    return reporting.report(options, judge=step == "conclude")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m workflows", description=__doc__)
    parser.add_argument("step", choices=["plan", "job", "clean", "figures", "paper", "conclude"])
    parser.add_argument(
        "arguments", nargs="*", metavar="KEY=VALUE", help="as for snakemake --config; for job, its order and marker"
    )
    parsed = parser.parse_args(arguments)
    if parsed.step == "job" and len(parsed.arguments) != 2:
        parser.error("job takes two files")
    return exit_status(lambda: _run(parsed.step, parsed.arguments))


if __name__ == "__main__":
    sys.exit(main())
