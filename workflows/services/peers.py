"""Tells which user is at the other end of a connection on the loopback interface."""

import contextlib
import os
import socket
import struct
import threading
from pathlib import Path

# The kernel's list may skip a line while other connections come and go.
_TRIES = 3
_MAPPED = bytes(10) + b"\xff\xff"  # What an IPv4 address starts with on an IPv6 socket.


def _listed(address: tuple[str, int], prefix: bytes) -> bytes:
    words = struct.iter_unpack("=I", prefix + socket.inet_aton(address[0]))
    return b"".join(b"%08X" % word for (word,) in words) + b":%04X" % address[1]


class Peers:
    """Keeps to the network and the user that the process has now, also if it enters other namespaces later."""

    def __init__(self) -> None:
        self._user = os.geteuid()
        self._tables = {b"": Path("/proc/self/net/tcp").open("rb", buffering=0)}  # noqa: SIM115
        with contextlib.suppress(FileNotFoundError):  # A kernel without IPv6.
            self._tables[_MAPPED] = Path("/proc/self/net/tcp6").open("rb", buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()  # Guards the tables' positions.

    def _owner(self, connection: socket.socket) -> int | None:
        for prefix, table in self._tables.items():
            ends = b" ".join(_listed(end, prefix) for end in (connection.getpeername(), connection.getsockname()))
            with self._lock:
                if table.closed:
                    return None
                table.seek(0)
                rows = [line.split() for line in table.readall().splitlines() if ends in line]
            # A socket that its process has closed has no inode, and is listed as root's.
            if owners := [int(row[7]) for row in rows if row[9] != b"0"]:
                return owners[0]
        return None

    def is_own(self, connection: socket.socket) -> bool:
        owners = (self._owner(connection) for _ in range(_TRIES))
        return next((owner for owner in owners if owner is not None), None) == self._user

    def close(self) -> None:
        with self._lock:
            for table in self._tables.values():
                table.close()
