"""Starts a service, prints its URL, and stays until it is interrupted."""

import argparse
import signal
import sys
from pathlib import Path

from ..config.errors import SweepError, exit_status
from ..config.values import latency
from . import delayed, origin


def _serve(options: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, lambda _number, _frame: sys.exit(0))
    if options.service == "origin":
        if not options.folder.is_dir():
            raise SweepError(f"{options.folder} is not a folder")
        service = origin(options.folder, options.latency)
    else:
        service = delayed(options.url, options.latency, options.port)
    try:
        with service as url:
            print(url, flush=True)
            signal.pause()
    except ValueError as error:
        raise SweepError(str(error)) from None
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m workflows.services", description=__doc__)
    services = parser.add_subparsers(dest="service", required=True)
    server = services.add_parser("origin", help="serves a folder over XRootD and HTTP, read-only, to you alone")
    server.add_argument("folder", type=Path)
    server.add_argument("--latency", type=latency, default=0.0, help="what a round trip gains, such as 20ms")
    relay = services.add_parser("delay", help="gives a root:// or http:// server a second address, with latency")
    relay.add_argument("url")
    relay.add_argument("--latency", type=latency, required=True, help="what a round trip gains, such as 20ms")
    relay.add_argument("--port", type=int, default=0, help="on the loopback interface (default: any free one)")
    options = parser.parse_args()
    return exit_status(lambda: _serve(options))


if __name__ == "__main__":
    sys.exit(main())
