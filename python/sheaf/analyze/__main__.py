"""Arguments: the request as JSON, and then the inputs."""

import json
import logging
import os
import re
import signal
import sys
import time
import traceback
import warnings
from pathlib import Path
from typing import NoReturn

from sheaf.analyze import process, record, runs
from sheaf.analyze.request import Request
from sheaf.library import SheafError


def fail(cause: str) -> NoReturn:
    """From any thread. Workers that this process started end with it."""
    for given in sys.argv[2:]:
        if "://" not in given:
            cause = cause.replace(f"!/{given}", f"!{Path(given).absolute()}")  # A route hides the working folder.
    cause = re.sub(
        r"http://sheaf/[^/]*(/(?=\w+:/))?", "", cause, flags=re.IGNORECASE
    )  # A route's name ends with its input.
    cause = re.sub(
        r"(\w+://)(?:[^/@\s]*@)?([^?\s'\"]*)(\?[^\s'\"]*)?", r"\1\2", cause
    )  # Users and queries hold secrets.
    print("sheaf: " + re.sub(r"[\x00-\x1f\x7f]+", " ", cause), file=sys.stderr, flush=True)
    os._exit(1)


def describe(error: Exception) -> str:
    """One line, without the C++ signature that PyROOT puts first or the back-trace that ROOT puts last."""
    text = str(error).rpartition("=>")[2].removeprefix("C++ exception thrown:").strip()
    return (
        re.sub(r"^(\w+::)*\w*(error|Error|Exception|out_of_range|invalid_argument): ", "", text.partition("\n")[0])
        or type(error).__name__
    )


def analyze(request: Request, started: float) -> None:
    outcome = runs.on_threads(request) if request.mode == "threads" else runs.on_dask(request, fail)
    for error in (process.first_error(), *(report.error for report in outcome.reports)):
        if error:
            raise SheafError(f"an input cannot be read: ROOT says: {error}")
    result = record.make_record(request, outcome, startup=outcome.began - started)
    print(
        f"{request.analysis}: {result['selected']} of {result['entries']} events selected; "
        f"{result['phases']['startup']:.2f} s to start and {outcome.seconds:.2f} s to process",
        flush=True,
    )
    if request.output:
        record.write_histogram(Path(request.output), outcome.histogram)
    if request.json:
        record.write_record(Path(request.json), result)


def main() -> None:
    given = json.loads(sys.argv[1])
    started = given.pop("started", time.monotonic())
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler would wait for the end of the event loop.
    is_verbose = "SHEAF_VERBOSE" in os.environ
    if not is_verbose:
        logging.disable()
        warnings.simplefilter("ignore")
    try:
        analyze(Request(**given, inputs=sys.argv[2:]), started)
    except ImportError as error:
        fail(f"{describe(error)}; the analyses need PyROOT and Dask in {sys.executable}, or the one in SHEAF_PYTHON")
    except Exception as error:
        if is_verbose:
            traceback.print_exc()
        said = "" if isinstance(error, SheafError) else process.first_error()
        fail(f"an input cannot be read: ROOT says: {said}" if said else describe(error))


if __name__ == "__main__":
    main()
