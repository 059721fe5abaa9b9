"""The steps that the Snakefile's rules run."""

import argparse
import os
import sys
from pathlib import Path

from analysis import packing, results, status
from analysis.store import Json, Store, write_atomically

from .config import documents
from .config.experiment import load_experiment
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

_REFERENCE = documents.PACKAGE.parent / "data" / "reference"


def _current_views(outdir: Path) -> dict[str, Json]:
    """Today's titles, figures and claims of the stored experiments whose files are at hand."""
    views = {}
    for manifest in Store(outdir).manifests():
        name = manifest["file"] if Path(manifest["file"]).is_file() else manifest["id"]
        if name == manifest["file"] or name in documents.shipped("experiment"):
            view = load_experiment(name, manifest["scale"]).view
            # A file that has since got other axes no longer describes these records.
            if all(view["figure"]["x"] in point["labels"] for point in manifest["points"] if point["tool"] == "sheaf"):
                views[manifest["id"]] = view
    return views


def _report(options: Options, judge: bool) -> int:
    # Matplotlib is slow to load, and the other steps draw nothing.
    from analysis.paper import NoTypstError, write_paper
    from analysis.report import write_report

    loaded = results.load(options.outdir, _current_views(options.outdir) if not judge else None)
    page = write_report(loaded)
    if any(experiment.measured for experiment in loaded.experiments):
        try:
            write_paper([loaded], options.outdir, draws=False)
        except NoTypstError as error:
            print(f"warning: {error}", file=sys.stderr)
    named = [documents.locate(name, "experiment", Path()).stem for name in options.experiments] if judge else []
    complaints = status.complaints(loaded, named or documents.shipped("experiment")) if judge else []
    for complaint in complaints:
        print(f"error: {complaint}", file=sys.stderr)
    print(page)
    return int(bool(complaints))


def _paper(options: Options, is_reference: bool) -> int:
    from analysis.paper import write_paper  # As slow to load as the report.

    folders = [options.outdir, *options.beside]
    if is_reference:
        top = Path("results/reference").absolute()
        folders = [packing.unpack(path, top / path.stem) for path in sorted(_REFERENCE.glob("*.jsonl"))]
    loaded = [results.load(folder, _current_views(folder)) for folder in folders]
    print(write_paper(loaded, folders[0].parent if is_reference else options.outdir))
    return 0


def _clean(options: Options) -> int:
    outdir, site = options.outdir, load_site(options.site, options.outdir)
    if not (lock := outdir / "jobs" / "lock").exists():
        raise SweepError(f"no sweep has run in {outdir}; give the site, scale and outdir of the one to clean up after")
    if not scratch.try_lock(os.open(lock, os.O_RDWR)):
        raise SweepError(f"a sweep is running in {outdir}, and cleans up when it ends")
    if site.scheduler["kind"] == "slurm":
        slurm.refuse_leftovers([run.name for run in lock.parent.glob("[0-9]*")], outdir)
    with scratch.exclusive() as locks:
        problems = Ledger(site, outdir).clear(Shell(site, outdir / "logs" / "clean.log", locks=locks))
        for folder in filter(None, (scratch.folder_of(target, outdir) for target in site.targets.values())):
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
    if step == "paper":
        return _paper(options, is_reference=not arguments)
    if step == "plan":
        listing = describe(Plan(options))
        write_atomically(options.outdir / "plan.txt", listing)
        print(listing, end="")
        return 0
    return _report(options, judge=step == "conclude")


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
