"""`python -m analysis`: works on result folders, and needs neither MPI nor ROOT."""

import argparse
import sys
from pathlib import Path

from .findings import compare
from .records import packing, results
from .records.store import ResultError
from .render.spreadsheet import write_csv


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m analysis", description="Analyses the records of sheaf sweeps.")
    commands = parser.add_subparsers(dest="command", required=True)
    report = commands.add_parser("report", help="write a folder's tables, figures, recommendations and report again")
    report.add_argument("folder", type=Path)
    changes = commands.add_parser("compare", help="list significant changes between two folders")
    changes.add_argument("before", type=Path)
    changes.add_argument("after", type=Path)
    changes.add_argument("--csv", type=Path, metavar="FILE", help="also write every common point to FILE")
    changes.add_argument("--fail-if-slower", action="store_true", help="exit 1 if a point is significantly slower")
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
            from .render.report import write_report  # Matplotlib is slow to load, and comparing draws nothing.

            print(write_report(results.load(options.folder)))
            return 0
        if options.command == "pack":
            packing.pack(options.folder, options.file)
            return 0
        if options.command == "unpack":
            packing.unpack(options.file, options.folder)
            return 0
        comparison = compare.compare(results.load(options.before), results.load(options.after))
        print(compare.describe(comparison))
        if options.csv:
            write_csv(options.csv, comparison.changes, ("experiment", "point"))
        return int(options.fail_if_slower and any(c["change_percent"] < 0 for c in comparison.significant))
    except (ResultError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
