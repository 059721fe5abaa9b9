"""`python -m analysis`: works on result folders, and needs neither MPI nor ROOT."""

import argparse
import sys
from pathlib import Path
from typing import Any

from .records import packing
from .records.store import ResultError


def declare_compare(commands: Any, page: Path | None) -> None:
    purpose = "say whether the storage, the client or sheaf has changed between two result folders"
    add = commands.add_parser("compare", help=purpose, description=purpose).add_argument
    add("before", type=Path)
    add("after", type=Path)
    add(
        "-o", "--output", type=Path, default=page, metavar="FILE", help=f"the page to write (default: {page or 'none'})"
    )
    add("--csv", type=Path, metavar="FILE", help="also write every common point to FILE")
    add("--fail-if-slower", action="store_true", help="exit 1 if a point is significantly slower")


def run_compare(options: argparse.Namespace) -> int:
    # SciPy, pandas and Matplotlib are slow to load, and `sheaf-sweep` loads this module for every command.
    from .findings import compare
    from .records import results

    comparison = compare.compare(results.load(options.before), results.load(options.after))
    print(compare.describe(comparison))
    if options.csv:
        from .render.spreadsheet import write_csv

        write_csv(options.csv, comparison.changes, ("experiment", "point"))
    if options.output:
        from .render.comparison import write_comparison

        print(write_comparison(comparison, options.before, options.after, options.output))
    return int(options.fail_if_slower and any(c["change_percent"] < 0 for c in comparison.significant))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m analysis", description="Analyses the records of sheaf sweeps.")
    commands = parser.add_subparsers(dest="command", required=True)
    report = commands.add_parser("report", help="write a folder's tables, figures, recommendations and report again")
    report.add_argument("folder", type=Path)
    declare_compare(commands, None)
    pack = commands.add_parser("pack", help="put a folder's records into one file, without paths and host names")
    pack.add_argument("folder", type=Path)
    pack.add_argument("file", type=Path)
    unpack = commands.add_parser("unpack", help="make a result folder of such a file")
    unpack.add_argument("file", type=Path)
    unpack.add_argument("folder", type=Path)
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        if options.command == "report":
            from .records import results
            from .render.report import write_report

            print(write_report(results.load(options.folder)))
            return 0
        if options.command == "pack":
            packing.pack(options.folder, options.file)
            return 0
        if options.command == "unpack":
            packing.unpack(options.file, options.folder)
            return 0
        return run_compare(options)
    except (ResultError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
