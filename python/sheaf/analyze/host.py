"""Starts the Dask workers of one host, and ends them when standard input ends or one of them does.

It is run by its path, locally or through ssh or srun, and needs only the standard library. Its order is one line of
JSON on standard input, so that no key shows among a process's arguments.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile


def serve() -> str | None:
    """Returns what went wrong, if anything."""
    order = json.loads(sys.stdin.readline())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped by SIGTERM"))
    workers: list[subprocess.Popen[bytes]] = []
    with tempfile.TemporaryDirectory(prefix="sheaf-workers-", ignore_cleanup_errors=True) as scratch:
        try:
            for _ in range(order["workers"]):
                command = [sys.executable, "-P", "-m", "sheaf.analyze.worker"]
                variables = os.environ | order["variables"]
                workers.append(subprocess.Popen(command, stdin=subprocess.PIPE, cwd=order["folder"], env=variables))
            for worker in workers:
                assert worker.stdin
                with worker.stdin:
                    worker.stdin.write(json.dumps(order["worker"] | {"scratch": scratch}).encode())
            while not select.select([sys.stdin], [], [], 0.2)[0]:
                for worker in workers:
                    if worker.poll() is not None:
                        return f"a worker on {socket.gethostname()} ended with status {worker.returncode}"
        finally:
            for worker in workers:
                worker.kill()
            for worker in workers:
                worker.wait()
    return None


if __name__ == "__main__":
    sys.exit(serve())
