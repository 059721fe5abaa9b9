"""The steps that the Snakefile's rules run."""

import argparse
import sys
from pathlib import Path

from analysis.records.store import write_atomically

from .config.errors import SweepError, exit_status
from .config.options import parse_options
from .planning.jobs import Order
from .running import slurm
from .running.campaign import UNFINISHED
from .running.job import JobRun
from .steps.simple import STEPS, run_step


def _job(order_path: Path, marker: Path, log: Path) -> int:
    slurm.enter_job()
    order = Order.read(order_path)
    log.parent.mkdir(parents=True, exist_ok=True)
    if order.job.tuning:
        from .tuning.job import TuningRun  # It needs SciPy, which is slow to load.

        job: JobRun = TuningRun(order, log)
    else:
        job = JobRun(order, log=log)
    if (status := job.run()) == 0:
        write_atomically(marker, UNFINISHED * job.is_unfinished)
    return status


def _run(step: str, arguments: list[str]) -> int:
    if step == "job":
        return _job(*map(Path, arguments))
    if step == "file":
        from .steps import reporting  # The other steps draw nothing.

        return reporting.one_file(arguments[0], Path(arguments[1]), *arguments[2:])
    if malformed := [argument for argument in arguments if "=" not in argument]:
        raise SweepError(f"'{malformed[0]}' is not of the form KEY=VALUE")
    return run_step(step, parse_options(dict(argument.split("=", 1) for argument in arguments)), not arguments)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m workflows", description=__doc__)
    parser.add_argument("step", choices=["job", "file", *STEPS])
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="KEY=VALUE",
        help="as for snakemake --config; for job, its order, marker and log; for file, its kind, folder and experiment",
    )
    parsed = parser.parse_args(arguments)
    if parsed.step == "job" and len(parsed.arguments) != 3:
        parser.error("job takes three files")
    return exit_status(lambda: _run(parsed.step, parsed.arguments))


if __name__ == "__main__":
    sys.exit(main())
