"""Real XRootD and S3 servers behind a proxy that makes trouble. tests/cluster/test_outages.py has the long outages."""

import json
import re
import shutil
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import uproot

from tests.command.conftest import skip_outside_ci
from tests.command.minio import Minio
from tests.command.proxy import DOWN, UP, Proxy, http_answer
from tests.command.support import error_of, finish, sheaf, start
from tests.command.web_server import NO_PROXY

pytestmark = pytest.mark.xdist_group("remote")
NO_KEYS = {
    "AWS_ACCESS_KEY_ID": "",
    "AWS_SECRET_ACCESS_KEY": "",
    "AWS_CONFIG_FILE": "",
    "AWS_SHARED_CREDENTIALS_FILE": "",
}


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    if not shutil.which("minio"):
        skip_outside_ci("MinIO is not installed")
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


def s3_error(status, code, **headers):
    return http_answer(status, f"<Error><Code>{code}</Code></Error>", **headers)


def together(*works):
    """They mostly wait."""
    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(lambda work: work(), works))


def digest_of(url, *options, variables=NO_PROXY):
    return sheaf("read", url, *options, variables=variables).stdout.split()[-1]


def test_reads_outlast_faults_that_pass(xrootd, events):
    size = events.path.stat().st_size
    with uproot.open(events.path) as file:
        place = file["Events"].page_link_list[-1][-1].pages[0].locator
    page = events.path.read_bytes()[place.offset :][: place.num_bytes]

    def unsteady(scheme):
        with Proxy(f"{xrootd}/{events.path.name}".replace("root:", f"{scheme}:")) as proxy:
            proxy.corrupt(page[len(page) // 2 :][:16])
            proxy.plan("cut", size // 5)
            proxy.plan("stall", 2 * size // 5)
            proxy.plan(lambda: proxy.go_away(0.5), 3 * size // 5)
            assert digest_of(proxy.url, "--timeout=1", "--retry-time=100", "--read-ahead=30k") == events.digest
        assert len(proxy.faults) == 4
        assert proxy.passed[DOWN] < 1.5 * size

    def slow():
        """One request takes three times the timeout."""
        whole = ("--gap-size=1g", "--timeout=1", "--retry-time=1")
        sheaf("copy", events.path, "-o", events.path.with_name("one-cluster.root"), "--compression=none")
        with Proxy(f"{xrootd}/one-cluster.root") as proxy:
            proxy.rate = events.path.with_name("one-cluster.root").stat().st_size / 3
            assert digest_of(proxy.url, *whole) == events.digest
        assert proxy.connections == 1

    def busy_and_sparing():
        times = []

        def answer(_):
            times.append(time.monotonic())
            return http_answer(503, Retry_After=1) if len(times) == 5 else None

        def shorten(found):
            return b"bytes=%b-%d" % (found[1], min(int(found[2]), int(found[1]) + 9999))

        with Proxy(f"{xrootd}/{events.path.name}".replace("root:", "dav:")) as proxy:
            proxy.answer = answer
            proxy.edit[UP] = lambda data: re.sub(rb"bytes=(\d+)-(\d+)", shorten, data)
            assert digest_of(proxy.url, "--no-vector-reads") == events.digest
        assert times[5] - times[4] >= 1

    together(lambda: unsteady("root"), lambda: unsteady("http"), slow, busy_and_sparing)


def test_a_server_that_was_never_reached_fails_at_once(minio):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}"
        for url in (f"root://{place}//in.root", f"http://{place}/in.root", "s3://bucket/in"):
            error = error_of("read", url, "--retry-time=1000", variables=minio.variables(f"http://{place}"), limit=50)
            assert "onnect" in error
            assert "tried" not in error


def test_a_signal_ends_the_pauses_and_a_timeout_bounds_them(minio):
    with Proxy(minio.url) as proxy:
        asked = threading.Event()
        proxy.answer = lambda _: asked.set() or s3_error(503, "SlowDown", Retry_After=1000)
        write = ("write", "--entries=1", "-o", "s3://bucket/never")
        job = start("sheaf", *write, "--retry-time=1000", variables=minio.variables(proxy.url))
        assert asked.wait(100)
        job.send_signal(signal.SIGUSR1)
        assert "stopped by SIGUSR1" in finish(job, limit=50).stderr
        assert "503 SlowDown" in error_of(*write, "--timeout=1", variables=minio.variables(proxy.url), limit=50)


def test_s3_is_written_and_emptied_through_faults_that_pass(minio, events):
    url = "s3://bucket/R&D <1>+x"
    with Proxy(minio.url) as proxy:
        variables = minio.variables(proxy.url)
        refusals = {3: s3_error(400, "RequestTimeout"), 6: s3_error(503, "SlowDown"), 9: s3_error(500, "InternalError")}
        proxy.answer = lambda _: refusals.get(len(proxy.requests))
        proxy.plan("cut", 100_000, UP)
        proxy.plan("stall", 200_000, UP)
        flipped = []

        def flip_a_page(data):
            if flipped or len(data) < 5000:
                return data
            flipped.append(True)
            return data[:-1] + bytes([data[-1] ^ 1])

        proxy.edit[UP] = flip_a_page
        options = ("--timeout=1", "--retry-time=100", "--json=copy.json", "--keep-clusters")
        sheaf("copy", events.path, "-o", url, *options, variables=variables)
        assert (proxy.faults, flipped) == (["cut", "stall"], [True])
        assert json.loads(Path("copy.json").read_text())["settings"]["timeout"] == 1
        assert digest_of(url, variables=variables) == events.digest

        assert len(minio.objects()) > 8
        proxy.requests.clear()
        sheaf("store", "remove", url, variables=variables)
    assert minio.objects() == []
    assert len([head for head in proxy.requests if head.startswith(("DELETE", "POST"))]) < 8


def test_s3_lists_are_xml_and_its_refusals_are_explained(minio):
    def page(key, more):
        return http_answer(
            200, f'<ListBucketResult xmlns="x">{more}<Contents a="b"><Key>{key}</Key></Contents></ListBucketResult>'
        )

    marker = "R&amp;D+%41/{}/sheaf.0123456789abcdef/begun"
    first = page(
        marker.format("a"), "<IsTruncated>true</IsTruncated><NextContinuationToken>&#38;</NextContinuationToken>"
    )
    with Proxy(minio.url) as proxy:
        variables = minio.variables(proxy.url)
        proxy.answer = lambda head: page(marker.format("b"), "") if "continuation-token=%26&" in head else first
        listed = sheaf("store", "list", "s3://bucket/R&D+%41", variables=variables).stdout
        assert {"s3://bucket/R&D+%41/a", "s3://bucket/R&D+%41/b"} <= set(listed.split())
        for answer, advice in (
            (s3_error(301, "PermanentRedirect", x_amz_bucket_region="eu-west-3"), "set AWS_REGION=eu-west-3"),
            (s3_error(403, "AccessDenied"), "s3:ListBucket"),
        ):
            proxy.answer = lambda _, answer=answer: answer
            assert advice in error_of("read", "s3://bucket/in", variables=variables)
        assert "'..'" in error_of("write", "--entries=1", "-o", "s3://one/../bucket/w", variables=variables, status=2)


@pytest.mark.parametrize("source", ["file", "process"])
def test_s3_keys_come_from_a_profile_and_are_read_again_when_they_expire(minio, source):
    Path(".aws").mkdir()

    def issue(token):
        # MinIO refuses a token that it has not issued, so the two are told apart by the region of their signature.
        process = "credential_process = cat keys.json\n" if source == "process" else ""
        Path(".aws/config").write_text(
            f"[default]\nregion = wrong\n[profile grid]\nregion={token}\n{process}services = site\n"
            f"# The site's own\n[services site]\ns3 =\n  endpoint_url = {proxy.url}\n"
        )

    keys = {"Version": 1, "AccessKeyId": minio.key, "SecretAccessKey": minio.secret}
    Path("keys.json").write_text(json.dumps(keys))
    if source == "file":
        lines = ["[grid]", f"aws_access_key_id = {minio.key}", f"aws_secret_access_key = {minio.secret}"]
        Path(".aws/credentials").write_text("\n".join(lines))
    refusals = []

    def expire(head):
        if len(proxy.requests) < 3 or "/old/" not in head:
            return None
        refusals.append(head)
        if len(refusals) == 2:
            issue("new")
        return s3_error(400, "ExpiredToken")

    with Proxy(minio.url) as proxy:
        issue("old")
        proxy.answer = expire
        variables = minio.variables(proxy.url) | NO_KEYS | {"HOME": Path.cwd(), "AWS_PROFILE": "grid"}
        sheaf("write", "--entries=10", "-o", f"s3://bucket/{source}", variables=variables | {"AWS_REGION": ""})
    assert len(refusals) == 2
    assert f"{source}/sheaf.anchor" in minio.objects()
