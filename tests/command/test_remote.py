"""The commands on servers, with and without a cache. tests/cpp/cache_test.cpp has the caches themselves."""

import contextlib
import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tests.command.proxy import Proxy
from tests.command.support import error_of, fault, finish, record, sheaf, start, wait_until_stopped
from tests.command.web_server import NO_PROXY, make_certificate, web_server
from tests.harness.sweeps import rows
from workflows.services import delayed

pytestmark = pytest.mark.xdist_group("remote")


@pytest.fixture
def site(events):
    with web_server() as site:
        site.files["/events.root"] = events.path.read_bytes()
        yield site


def read(*arguments, **options):
    return record("read", *arguments, variables=NO_PROXY, **options)


def trace():
    return rows(Path("trace.csv"))


@pytest.mark.parametrize("kind", ["pages", "journal"])
def test_ranks_fill_a_cache_and_a_warm_read_takes_only_the_identity(site, events, kind):
    arguments = (f"{site.url}/events.root?token=4711", "--cache", "cache", "--cache-kind", kind, "--trace", "trace.csv")
    cold = read(*arguments, "--threads", 2, ranks=2)
    assert (cold["digest"], cold["cache_bytes"]) == (events.digest, 0)
    assert {line["rank"] for line in trace()} == {"0", "1"}

    site.ranges.clear()
    warm = read(*arguments)
    assert (warm["digest"], warm["source_bytes"], warm["cache_bytes"]) == (events.digest, 0, cold["source_bytes"])
    assert sum(size for _, size in site.ranges) < 1500
    traced = [(int(line["offset"]), int(line["size"])) for line in trace() if line["from"] == "origin"]
    assert traced == site.ranges[1:]  # The first asks for the size.
    assert [source["name"] for source in record("cache", "list", "cache")["sources"]] == [f"{site.url}/events.root"]
    assert "token" not in Path("trace.csv").read_text() + str(warm)
    assert record("cache", "clear", "cache")["bytes"] == 0


def test_a_replacement_that_the_server_does_not_show_is_noticed(site):
    for name in ("a", "b"):
        Path(name).mkdir()
    sheaf("write", "-o", "a/f.root", "--entries", 2000, "--compression", "none")
    sheaf("copy", "a/f.root", "-o", "b/f.root", "--compression", "none")
    first, second = Path("a/f.root").read_bytes(), Path("b/f.root").read_bytes()
    size = max(len(first), len(second))
    for content in (first, second):
        site.files["/f.root"] = content.ljust(size, b"\0")
        assert read(f"{site.url}/f.root", "--cache", "cache")["cache_bytes"] == 0

    uuid = first[59:75]
    site.files["/f.root"] = first.replace(uuid, bytes(16))
    result = sheaf("read", f"{site.url}/f.root", "--cache", "cache", variables=NO_PROXY)
    assert "is not cached: it has no UUID" in result.stderr


def test_a_tree_is_read_from_a_server_and_then_from_the_cache(site, samples):
    site.files["/tree.root"] = (samples / "uproot-HZZ.root").read_bytes()
    cold, warm = (read(f"{site.url}/tree.root", "--cache", "cache") for _ in range(2))
    assert cold["digest"] == warm["digest"] == record("read", samples / "uproot-HZZ.root")["digest"]
    # The first basket starts in what opening has read, which may have reached the cache by then.
    assert (warm["source_bytes"], warm["cache_bytes"]) == (0, cold["source_bytes"] + cold["cache_bytes"])


def test_ranks_warn_once_between_them_of_an_unwritable_cache(events):
    result = sheaf("read", events.path, "--cache", f"{events.path}/cache", ranks=2)
    assert result.stderr.count("warning") == 1
    assert events.digest in result.stdout


def test_a_web_server_without_ranges_is_read(site, events):
    site.knows_ranges = False
    result = sheaf("read", f"{site.url}/events.root", "--threads=2", variables=NO_PROXY)
    assert events.digest in result.stdout
    assert result.stderr.count("sends no ranges") == 1
    assert len([request for request in site.heard if "bytes=0-99\n" not in request]) == 1


@pytest.mark.parametrize("is_equal", [True, False])
def test_a_redirector_is_asked_again_only_when_its_replica_fails(site, events, is_equal):
    with web_server() as door, web_server() as other:
        content = site.files["/events.root"]
        other.files["/events.root"] = content if is_equal else content.replace(content[59:75], bytes(16))
        site.tag, site.modified = None, "Mon, 01 Jan 2024 00:00:00 GMT"
        other.tag, other.modified = None, "Tue, 02 Jan 2024 00:00:00 GMT"
        door.moved_to = site.url

        def fail(_, count):
            if count > 30:
                door.moved_to = other.url
                return 503
            return None

        site.trouble = fail
        arguments = ("read", f"{door.url}/events.root", "--no-vector-reads")
        if not is_equal:
            assert "changed while it was read" in error_of(*arguments, variables=NO_PROXY)
            return
        assert events.digest in sheaf(*arguments, variables=NO_PROXY).stdout
    assert door.requests <= 4 < other.requests


def test_a_token_in_its_usual_place_goes_only_to_a_server_that_asks(events):
    Path(f"bt_u{os.geteuid()}").write_text(" first\n")
    pem = make_certificate(Path("server.pem"))
    variables = NO_PROXY | {
        "SSL_CERT_FILE": pem,
        "XDG_RUNTIME_DIR": ".",
        "BEARER_TOKEN": " ",
        "BEARER_TOKEN_FILE": "none",
    }

    def renew(_, count):
        if count == 12:
            site.authorization = "Bearer second"
            Path(f"bt_u{os.geteuid()}").write_text("second")

    with web_server(pem) as site, Proxy(site.url.replace("https:", "davs:")) as proxy:
        site.files["/events.root"] = events.path.read_bytes()
        site.authorization, site.trouble = "Bearer first", renew
        proxy.plan("cut", 100)  # In the handshake.
        assert events.digest in sheaf("read", f"{proxy.url}/events.root", variables=variables).stdout
    assert proxy.faults == ["cut"]
    assert "Bearer" not in site.heard[0]
    assert "Bearer second" in site.heard[-1]


def test_a_web_server_that_fails_gives_one_clear_line(site):
    def error(name="events.root"):
        site.requests = 0
        return error_of(
            "read", f"http://user:4711@{site.url[7:]}/{name}?token=4711", "--retry-time=1", variables=NO_PROXY
        )

    errors = [error("other.root")]
    site.trouble = lambda _, count: setattr(site, "tag", "first" if count < 12 else "second")
    errors.append(error())
    site.trouble = lambda _, count: "drop" if count > 12 else None
    errors.append(error())
    for line, cause in zip(errors, ("answers 404", "changed while it was read", "no answer from"), strict=True):
        assert cause in line
        assert "4711" not in line.replace(site.url, "")


def test_xrootd_serves_vector_reads_of_what_was_asked(xrootd, events):
    url = f"{xrootd}/{events.path.name}"
    assert read(url, "--threads", 2, "--no-vector-reads")["digest"] == events.digest
    some = read(url, "--columns", "eventId", "--trace", "trace.csv")
    assert some["digest"] == record("read", events.path, "--columns", "eventId")["digest"]
    assert sum(int(line["size"]) for line in trace()) == some["origin_bytes"] < some["source_bytes"] + 10_000
    assert "no such file or directory" in error_of("read", f"{xrootd}/other.root").lower()


def stopped_at_its_trace(url, *arguments):
    """A read that stops itself when it is done but for the trace, with its connections still open."""
    return start("sheaf", "read", url, *arguments, "--trace", "trace.csv", variables=fault("pwrite stop 0 trace.csv"))


@pytest.mark.parametrize("connections", [1, 3])
def test_xrootd_connections_are_demultiplexed(xrootd, events, connections):
    job = stopped_at_its_trace(f"{xrootd}/{events.path.name}", "--threads", 3, "--connections", connections)
    try:
        wait_until_stopped(job)
        peers = [connection.raddr for connection in psutil.Process(job.pid).net_connections("tcp")]
    finally:
        job.kill()
        finish(job)
    assert len([peer for peer in peers if peer.port == urlsplit(xrootd).port]) == connections


def test_an_xrootd_server_that_vanishes_gives_one_clear_line(xrootd, events):
    with delayed(xrootd, 0.001) as url:
        copy = (
            "copy",
            f"{url}/{events.path.name}",
            "-o",
            "out.root",
            "--timeout",
            1,
            "--read-ahead=16k",
            "--keep-clusters",
        )
        job = start("sheaf", *copy, variables=fault("pwrite stop 3 .partial"))
        wait_until_stopped(job)
    # Something silent takes over the port, so that nobody else's server can.
    with contextlib.closing(socket.create_server(("127.0.0.1", urlsplit(url).port))):
        psutil.Process(job.pid).resume()
        result = finish(job)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert f"cannot read '{url}/{events.path.name}'" in line
    assert not Path("out.root").exists()
