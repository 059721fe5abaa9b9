"""The steps that run on this machine and start no job, for the Snakefile and for `sheaf-sweep` alike."""

import sys
from dataclasses import replace

from analysis.records import ownership
from analysis.records.store import write_atomically

from ..config.options import Options
from ..planning.plan import Plan
from ..tuning import conclusion
from ..tuning.plan import TuningPlan
from .clean import clean
from .listing import listings
from .progress import describe_progress

STEPS = ("plan", "status", "clean", "figures", "paper", "conclude", "conclude-tuning")


def _plan(options: Options) -> int:
    plan = Plan(options)
    whole, shown = listings(plan)
    ownership.claim(options.outdir)
    write_atomically(options.outdir / "plan.txt", whole)
    print(shown, end="", flush=True)
    for complaint in plan.complaints:
        print(f"error: {complaint}", file=sys.stderr)
    return int(bool(plan.complaints))


def run_step(step: str, options: Options, is_bare: bool = False) -> int:
    """`is_bare` says that the user has given no option at all."""
    if step == "plan":
        return _plan(options)
    if step == "clean":
        return clean(options)
    if step == "status":
        print(describe_progress(options.outdir))
        return 0
    if step == "conclude-tuning":
        return conclusion.conclude(TuningPlan(replace(options, again=False)), options.install)
    from . import reporting  # The other steps draw nothing.

    if step == "paper":
        return reporting.paper(options, is_reference=is_bare)
    return reporting.report(options, judge=step == "conclude")
