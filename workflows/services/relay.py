"""Passes TCP connections on to a server, late by a fixed time and at full rate.

It stands in for distance where `tc netem` cannot be had, which needs root and a kernel module. It models neither loss
nor TCP's slow start, and each byte is copied once more.
"""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

from .peers import Peers

LOOPBACK = "127.0.0.1"
_USUAL_PORTS = {"root": 1094, "http": 80}
_CHUNK = 1 << 20
# Under way in each direction of a connection: at most 256 MiB, which carries 10 GB/s over a round trip of 50 ms.
_CHUNKS_UNDER_WAY = 256


def _started(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _shut(connection: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(how)


def _deliver(under_way: "queue.Queue[tuple[float, bytes]]", source: socket.socket, sink: socket.socket) -> None:
    """Takes chunks up to the empty one even after a failure, so that the receiving thread never waits for room."""
    while True:
        due, chunk = under_way.get()
        if (wait := due - time.monotonic()) > 0:
            time.sleep(wait)
        if not chunk:
            _shut(sink, socket.SHUT_WR)
            return
        try:
            sink.sendall(chunk)
        except OSError:
            _shut(source)


def _carry(source: socket.socket, sink: socket.socket, delay: float) -> None:
    under_way: queue.Queue[tuple[float, bytes]] = queue.Queue(_CHUNKS_UNDER_WAY)
    delivery = _started(_deliver, under_way, source, sink)
    with contextlib.suppress(OSError):
        while chunk := source.recv(_CHUNK):
            under_way.put((time.monotonic() + delay, chunk))
    under_way.put((time.monotonic() + delay, b""))
    delivery.join()


class Relay:
    """Serves this user on `listener` until `close`, and owns it and `peers`. A round trip gains `latency` seconds."""

    def __init__(self, listener: socket.socket, server: tuple[str, int], latency: float, peers: Peers) -> None:
        self._listener, self._server, self._latency, self._peers = listener, server, latency, peers
        self._open: set[socket.socket] = set()
        self._closed = False
        self._lock = threading.Lock()  # Guards the two above.
        self._accepting = _started(self._accept)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                _started(self._admit, self._listener.accept()[0])

    def _admit(self, client: socket.socket) -> None:
        due = time.monotonic() + self._latency  # TCP's handshake.
        with client, contextlib.suppress(OSError):
            if self._peers.is_own(client):
                time.sleep(max(0, due - time.monotonic()))
                self._serve(client)

    def _serve(self, client: socket.socket) -> None:
        with socket.create_connection(self._server) as server:
            with self._lock:
                if self._closed:
                    return
                self._open |= {client, server}
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = _started(_carry, server, client, self._latency / 2)
            _carry(client, server, self._latency / 2)
            answers.join()
            with self._lock:
                self._open -= {client, server}

    def close(self) -> None:
        """Also cuts the connections that are open."""
        with self._lock:
            self._closed = True
            for connection in (self._listener, *self._open):
                _shut(connection)
        self._accepting.join()
        self._listener.close()
        self._peers.close()


def listen(port: int = 0) -> socket.socket:
    return socket.create_server((LOOPBACK, port), backlog=socket.SOMAXCONN)


@contextlib.contextmanager
def delayed(url: str, latency: float, port: int = 0) -> Iterator[str]:
    """Yields an address on the loopback interface that leads to `url`, with `latency` seconds more a round trip.

    A server that redirects its clients sends them past the relay.
    """
    parts = urlsplit(url)
    if not parts.hostname or parts.scheme not in _USUAL_PORTS:
        raise ValueError(f"{url} is not of the form root://HOST[:PORT]/… or http://HOST[:PORT]/…")
    listener = listen(port)
    near = url.replace(parts.netloc.rpartition("@")[2], f"{LOOPBACK}:{listener.getsockname()[1]}", 1)
    server = (parts.hostname, parts.port or _USUAL_PORTS[parts.scheme])
    with contextlib.closing(Relay(listener, server, latency, Peers())):
        yield near
