"""The process behind `origin`. It answers with one line, `ready` or why not, and stays until its input closes.

XRootD listens on every address. So it runs in a network namespace of its own, where there is only a loopback interface,
and this process relays to it from a socket that was opened outside.
"""

import ctypes
import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

from .origin import READY
from .peers import Peers
from .relay import LOOPBACK, Relay

_NEW_USER, _NEW_NET, _NEW_HOST_NAME = 0x10000000, 0x40000000, 0x04000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_SIGNAL_AT_PARENTS_END = 1
_NOBODY = 65534
_START_SECONDS = 60
_prctl = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_ulong)(("prctl", ctypes.CDLL(None)))
_unshare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, use_errno=True)(("unshare", ctypes.CDLL(None)))

_CONFIGURATION = """\
xrd.port {port}
xrd.network nodnr
xrd.protocol XrdHttp:{port} libXrdHttp.so
{export}
all.adminpath {state}
all.pidpath {state}
oss.localroot {state}/served
"""


def _isolate() -> None:
    """XRootD refuses to run as root, so root goes by another number here. It still owns its files."""
    user, group = os.geteuid(), os.getegid()
    if _unshare(_NEW_USER | _NEW_NET | _NEW_HOST_NAME):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user or _NOBODY} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group or _NOBODY} {group} 1")
    socket.sethostname("localhost")
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _wait_for(server: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if any(line.startswith(b"------ xrootd") and b"completed" in line for line in log.read_bytes().splitlines()):
            return READY
        time.sleep(0.02)
    lines = log.read_text(errors="replace").splitlines()
    causes = [line for line in lines if "unable" in line.lower() or "error" in line.lower()] or lines[-1:]
    return ": ".join(["the XRootD server did not start", *causes[:1]])


def main(xrootd: str, state: Path, listener: socket.socket, latency: float, export: str) -> None:
    peers = Peers()
    try:
        _isolate()
    except OSError as error:
        print(f"this machine gives the XRootD server no network namespace of its own ({error.strerror})")
        return
    # The server tells clients its port, so it has the same one inside.
    port = listener.getsockname()[1]
    configuration, log = state / "xrootd.cfg", state / "xrootd.log"
    configuration.write_text(_CONFIGURATION.format(port=port, state=state, export=export))
    with log.open("wb") as stream:
        server = subprocess.Popen(
            [xrootd, "-c", configuration],
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            cwd=state,
            preexec_fn=lambda: _prctl(_SIGNAL_AT_PARENTS_END, signal.SIGKILL),
        )
    try:
        Relay(listener, (LOOPBACK, port), latency, peers)
        print(_wait_for(server, log), flush=True)
        sys.stdin.read()
    finally:
        server.kill()
        server.wait()
        shutil.rmtree(state)  # Whoever made it may have been killed.


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), socket.socket(fileno=int(sys.argv[3])), float(sys.argv[4]), sys.argv[5])
