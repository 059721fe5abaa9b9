"""The XRootD origin and the relay, with the real server."""

import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from urllib.parse import urlsplit

import psutil
import pytest

from workflows.config.errors import CannotRunError
from workflows.services import delayed, origin
from workflows.services.relay import listen

from .made_up import write
from .sweeps import CHECKOUT


def xrdcp(*words):
    return subprocess.run(["xrdcp", "--silent", *words], capture_output=True, text=True, timeout=60)


@pytest.mark.usefixtures("can_serve")
def test_an_origin_serves_its_folder_to_this_machine_only_and_takes_no_writes(tmp_path):
    file = write(tmp_path / "my folder/a", "hello")
    earlier = set(psutil.Process().children(recursive=True))  # Other tests keep a server for the whole session.
    with origin(file.parent) as url:
        assert xrdcp(f"{url}/a", "-").stdout == "hello"
        assert urllib.request.urlopen(f"http://{urlsplit(url).netloc}/a").read() == b"hello"
        assert xrdcp(file, f"{url}/b").returncode
        started = set(psutil.Process().children(recursive=True)) - earlier
        (server,) = (process for process in started if process.name() == "xrootd")
        assert os.readlink(f"/proc/{server.pid}/ns/net") != os.readlink("/proc/self/ns/net")  # noqa: PTH115
        port = urlsplit(url).port
        listening = [c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr.port == port]
        assert listening == ["127.0.0.1"]
    assert not server.is_running()
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.usefixtures("can_serve")
def test_an_origin_ends_with_a_process_that_is_killed(tmp_path):
    command = [sys.executable, "-m", "workflows.services", "origin", tmp_path]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True) as owner:
        assert owner.stdout.readline().startswith("root://127.0.0.1:")
        started = psutil.Process(owner.pid).children(recursive=True)
        (server,) = (process for process in started if process.name() == "xrootd")
        owner.kill()
    assert psutil.wait_procs([server], timeout=60)[1] == []


@pytest.mark.parametrize(("program", "reason"), [("no-such-server", "is not installed"), ("false", "did not start")])
@pytest.mark.usefixtures("can_serve")
def test_a_server_that_cannot_run_gives_the_reason(tmp_path, program, reason):
    with pytest.raises(CannotRunError, match=reason), origin(tmp_path, program=program):
        pass


def echo(listener):
    with listener.accept()[0] as connection:
        while chunk := connection.recv(1 << 16):
            connection.sendall(chunk)


def test_the_relay_delays_a_round_trip_and_keeps_every_byte():
    data = os.urandom(8 << 20)
    with listen() as listener, delayed(f"root://127.0.0.1:{listener.getsockname()[1]}//a", 0.2) as url:
        threading.Thread(target=echo, args=[listener], daemon=True).start()
        assert url.endswith("//a")
        with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60) as client:
            for _ in range(2):
                start = time.monotonic()
                client.sendall(b"x")
                assert client.recv(1) == b"x"
                assert time.monotonic() - start >= 0.2
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
            with client.makefile("rb") as answer:
                assert answer.read() == data


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
@pytest.mark.usefixtures("can_serve")
def test_neither_an_origin_nor_a_relay_answers_another_user(tmp_path):
    def answer(url, user):
        script = r'exec 3<>"/dev/tcp/127.0.0.1/$0"; printf "GET /a HTTP/1.1\r\nConnection: close\r\n\r\n" >&3; cat <&3'
        command = ["/bin/bash", "-c", script, str(urlsplit(url).port)]
        return subprocess.run(command, user=user, cwd="/", capture_output=True, timeout=60).stdout

    write(tmp_path / "a", "hello")
    with origin(tmp_path) as served, delayed(served, 0) as relayed:
        for url in (served, relayed):
            assert answer(url, 0).endswith(b"hello")
            assert answer(url, 65534) == answer(url, 54321) == b""
