"""Runs a command that can end only by SIGKILL: when this process gets a signal or dies, or after the seconds given.

The launcher runs it as a script in place of each rank, so it imports nothing of the package.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_ulong)(("prctl", ctypes.CDLL(None)))


def main(seconds: float, command: list[str]) -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    # In a session of its own it misses the launcher's SIGTERM, on which it would end in good order.
    child = subprocess.Popen(
        command,
        close_fds=False,  # Some launchers speak to a rank through a descriptor.
        start_new_session=True,
        preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
    )
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return child.wait(seconds)
    finally:
        if child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
    return 1


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), sys.argv[2:]))
