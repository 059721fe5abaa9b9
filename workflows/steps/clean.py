"""Removes what an interrupted sweep left on the targets."""

import os
import sys

from analysis.records.store import read_document

from ..config.errors import SweepError
from ..config.options import Options
from ..config.site import Target, load_site
from ..running import scratch, slurm
from ..running.ledger import Ledger
from ..services.programs import Shell


def clean(options: Options) -> int:
    outdir, site = options.outdir, load_site(options.site, options.outdir)
    if not (lock := outdir / "jobs" / "lock").exists():
        raise SweepError(f"no sweep has run in {outdir}; give the site, scale and outdir of the one to clean up after")
    if not scratch.try_lock(os.open(lock, os.O_RDWR)):
        raise SweepError(f"a sweep is running in {outdir}, and cleans up when it ends")
    if site.scheduler["kind"] == "slurm":
        slurm.refuse_leftovers([run.name for run in lock.parent.glob("[0-9]*")], outdir, site)
    with scratch.exclusive() as locks:
        problems = Ledger(site, outdir).clear(Shell(site, outdir / "logs" / "clean.log", locks=locks))
    # A folder that was tuned need not be one of the site's.
    tuned = [read_document(order)["site"]["targets"].values() for order in outdir.glob("jobs/[0-9]*/tune-*.json")]
    for target in (*site.targets.values(), *(Target(**entry) for entries in tuned for entry in entries)):
        if (folder := scratch.folder_of(target, outdir)) and folder.parent.is_dir():
            with scratch.exclusive(target):  # Which also removes a killed job's lock file.
                scratch.remove(folder)
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return int(bool(problems))
