"""A TCP proxy on loopback, through which a test makes a real server stall, cut, throttle, corrupt or go away."""

import contextlib
import re
import socket
import struct
import threading
import time
from urllib.parse import urlsplit

UP, DOWN = "to the server", "to the client"
_REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /.* HTTP/1\.1\r\n")


def http_answer(status, body="", **headers):
    """For `Proxy.answer`. An underscore in a header's name becomes a dash."""
    lines = [f"HTTP/1.1 {status} Made Up", f"Content-Length: {len(body)}", "Connection: close"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", body]).encode()


def _bound(port):
    end = socket.socket()
    end.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    end.bind(("127.0.0.1", port))
    return end


def _shut(*ends, how=socket.SHUT_RDWR):
    for end in ends:
        with contextlib.suppress(OSError):
            end.shutdown(how)


def _started(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Proxy:
    """Stands before the server of `url`, and has the same under `self.url`. Use it in a `with` block."""

    def __init__(self, url):
        parts = urlsplit(url)
        self.server = (parts.hostname, parts.port)
        self._holder = _bound(0)  # Keeps the port from others while nothing listens.
        self.port = self._holder.getsockname()[1]
        self.url = url.replace(parts.netloc, f"127.0.0.1:{self.port}", 1)
        # Bytes a second on each connection, in each direction.
        self.rate = None
        # Gets the head of each HTTP request, as text. What it returns is sent instead of the server's answer.
        self.answer = lambda _: None
        # Each gets the bytes that are about to pass, and returns those that do.
        self.edit = {UP: lambda data: data, DOWN: lambda data: data}
        # What has happened so far.
        self.passed = {UP: 0, DOWN: 0}
        self.connections = 0
        self.requests = []
        self.faults = []
        self._planned = []
        self._open = set()
        self._lock = threading.RLock()
        self._listener = None
        self._return = None
        self.come_back()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._return:
            self._return.cancel()
            self._return.join()
        self.go_away()
        self._holder.close()

    def plan(self, fault, after=0, direction=DOWN):
        """Once, when `after` more bytes have passed on all connections together.

        "cut" resets that connection, "stall" lets nothing more through on it, and "corrupt" flips a bit of the next
        byte. A function is called, and the bytes go on afterwards if they still can.
        """
        with self._lock:
            self._planned.append((self.passed[direction] + after, direction, fault))
            self._planned.sort(key=lambda planned: planned[0])

    def corrupt(self, content, times=1):
        """Flips a bit of `content`, a few bytes, the next `times` that it goes to a client in one piece."""

        def flip(data):
            if self.faults.count(content) >= times or content not in data:
                return data
            self.faults.append(content)
            return data.replace(content, bytes([content[0] ^ 1]) + content[1:], 1)

        self.edit[DOWN] = flip

    def go_away(self, seconds=None):
        """Ends all connections and refuses new ones, for `seconds` or until `come_back`."""
        with self._lock:
            _shut(*self._open)
            if self._listener:
                _shut(self._listener)
            self._listener = None
        if seconds:
            self._return = threading.Timer(seconds, self.come_back)
            self._return.start()

    def come_back(self):
        self._listener = _bound(self.port)
        self._listener.listen(socket.SOMAXCONN)
        _started(self._accept, self._listener)

    def _accept(self, listener):
        with listener, contextlib.suppress(OSError):
            while True:
                _started(self._serve, listener.accept()[0])

    def _serve(self, client):
        with client, contextlib.suppress(OSError), socket.create_connection(self.server) as server:
            with self._lock:
                if not self._listener:
                    return
                self.connections += 1
                self._open |= {client, server}
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            muted = threading.Event()
            answers = _started(self._carry, server, client, DOWN, muted)
            self._carry(client, server, UP, muted)
            _shut(server)
            answers.join()
            with self._lock:
                self._open -= {client, server}

    def _carry(self, source, sink, direction, muted):
        with contextlib.suppress(OSError):
            while data := source.recv(max(1, int(self.rate) // 50) if self.rate else 1 << 18):
                if direction == UP and _REQUEST.match(data) and not muted.is_set():
                    self.requests.append(head := data.partition(b"\r\n\r\n")[0].decode())
                    if answer := self.answer(head):
                        muted.set()
                        source.sendall(answer)
                self._pass(self.edit[direction](data), source, sink, direction, muted)
        if not muted.is_set():
            _shut(sink, how=socket.SHUT_WR)

    def _pass(self, data, source, sink, direction, muted):
        while data and not muted.is_set():
            count, fault = self._take(len(data), direction)
            sink.sendall(data[:count])
            data = data[count:]
            if self.rate:
                time.sleep(count / self.rate)
            if fault == "corrupt":
                data = bytes([data[0] ^ 1]) + data[1:]
            elif fault in ("cut", "stall"):
                muted.set()
            elif fault:
                fault()
            if fault == "cut":
                for end in (source, sink):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                _shut(source, sink, how=socket.SHUT_RD)

    def _take(self, size, direction):
        """How many of `size` bytes may pass, and the fault that follows them."""
        with self._lock:
            due = [plan for plan in self._planned if plan[1] == direction and plan[0] < self.passed[direction] + size]
            fault = None
            if due:
                self._planned.remove(due[0])
                size, fault = max(0, due[0][0] - self.passed[direction]), due[0][2]
                self.faults.append(fault)
            self.passed[direction] += size
            return size, fault
