"""Real servers that are killed, restarted, frozen or full in the middle of a job."""

import contextlib
import signal
import subprocess
import threading
import uuid
from pathlib import Path

import psutil
import pytest

from tests.command.minio import Minio
from tests.command.proxy import DOWN, UP, Proxy
from tests.command.support import error_of, fault, finish, sheaf, start, wait_until_stopped

from .login_node import RADOS, run, wait_for

WRITE = ("write", "--entries=400000", "--cluster-size=500k", "--compression=none")
AWAY_SECONDS = 5


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def digest():
    """Of served/in.root."""
    Path("served").mkdir()
    sheaf(*WRITE, "-o", "served/in.root")
    return digest_of("served/in.root")


def digest_of(url, **options):
    return sheaf("read", url, **options).stdout.split()[-1]


class Daemon:
    """xrootd or cmsd. The cluster's network namespace confines it."""

    def __init__(self, program, port, *lines):
        self.log, state, config = Path(f"{program}-{port}.log"), Path(f"/run/local/{port}"), Path(f"{port}.cfg")
        common = [f"all.adminpath {state}", f"all.pidpath {state}", "all.export /", "xrd.network nodnr"]
        own = ["if exec xrootd", f"xrd.port {port}", f"xrd.protocol XrdHttp:{port} libXrdHttp.so", "fi"]
        config.write_text("\n".join([*common, *own, f"oss.localroot {Path.cwd()}/served", *lines, ""]))
        self.command = [
            "unshare",
            "--map-user=65534",
            "--map-group=65534",
            program,
            "-n",
            f"n{port}",
            "-c",
            config.absolute(),
        ]

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        self.wait_until_it_says("initialization completed")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def wait_until_it_says(self, words, times=1):
        wait_for(
            lambda: self.log.read_text().count(words) >= times,
            words,
            lambda: self.process.poll() and self.log.read_text(),
        )


@contextlib.contextmanager
def halted_copy(url, *options):
    """A copy to out.root that has begun, and goes on after the block."""
    job = start(
        "sheaf", "copy", url, "-o", "out.root", "--keep-clusters", *options, variables=fault("pwrite stop 5 .partial")
    )
    try:
        wait_until_stopped(job)
        yield job
    finally:
        job.send_signal(signal.SIGCONT)


def assert_succeeds(job):
    ended = finish(job, limit=200)
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("scheme", ["root", "http"])
def test_a_read_outlasts_a_restart_of_xrootd(digest, scheme):
    with Daemon("xrootd", 1200) as server:
        with halted_copy(f"{scheme}://127.0.0.1:1200//in.root") as job:
            server.__exit__()
        with contextlib.suppress(subprocess.TimeoutExpired):
            job.wait(AWAY_SECONDS)
        server.__enter__()
        assert_succeeds(job)
    assert digest_of("out.root") == digest


@pytest.mark.lengthy
@pytest.mark.parametrize("scheme", ["root", "http"])
def test_a_redirector_leads_to_the_other_replica(digest, scheme):
    cell = ("all.manager login:1213", "cms.delay startup 1 servers 1")
    with contextlib.ExitStack() as stack:
        manager = stack.enter_context(Daemon("cmsd", 1210, "all.role manager", *cell))
        stack.enter_context(Daemon("xrootd", 1210, "all.role manager", *cell))
        servers = {}
        for port in (1211, 1212):
            # Each has a copy with a time of its own.
            run("cp", "-r", "served", f"served-{port}")
            run("touch", "-d", f"@{port}000000", f"served-{port}/in.root")
            lines = ("all.role server", *cell, f"oss.localroot {Path.cwd()}/served-{port}")
            servers[port] = stack.enter_context(Daemon("xrootd", port, *lines))
            stack.enter_context(Daemon("cmsd", port, *lines))
        manager.wait_until_it_says("logged in", times=3)
        with halted_copy(f"{scheme}://127.0.0.1:1210//in.root") as job:
            ports = {link.raddr.port for link in psutil.Process(job.pid).net_connections("tcp") if link.raddr}
            servers[min(ports & set(servers))].__exit__()
        assert_succeeds(job)
    assert digest_of("out.root") == digest


def test_s3_is_written_and_read_across_restarts(digest, tmp_path):
    restarts = []

    def restart():
        minio.kill()
        restarts.append(threading.Timer(AWAY_SECONDS, minio.start))
        restarts[-1].start()

    with Minio(tmp_path / "minio") as minio, Proxy(minio.url) as proxy:
        variables = minio.variables(proxy.url)
        proxy.plan(restart, 3_000_000, UP)
        proxy.plan(restart, 3_000_000, DOWN)
        try:
            sheaf("copy", "served/in.root", "-o", "s3://bucket/out", "--compression=none", variables=variables)
            assert digest_of("s3://bucket/out", variables=variables) == digest
        finally:
            for timer in restarts:
                timer.join()
    assert len(restarts) == 2


@pytest.fixture
def pool():
    name = f"pool-{uuid.uuid4()}"
    run("ceph", "osd", "pool", "create", name, 1)
    yield name
    run("ceph", "config", "set", "mon", "mon_allow_pool_delete", "true")
    run("ceph", "osd", "pool", "rm", name, name, "--yes-i-really-really-mean-it")


def objects_in(pool, *options):
    return run("rados", "-p", pool, *options, "ls").stdout.split()


def set_quota(pool, size):
    """Returns once it counts for the OSD, which hears of it later than the monitor."""
    run("ceph", "osd", "pool", "set-quota", pool, "max_bytes", size)
    probe = ("write", "--entries=1", "-o", f"rados://{pool}:probe/{uuid.uuid4()}", "--retry-time=1")
    wait_for(lambda: ("quota" in sheaf(*probe, status=None).stderr) == (size > 0), "the quota to count")


def test_a_pool_at_its_quota_refuses_a_new_job_and_can_be_emptied(pool):
    sheaf(*WRITE, "-o", f"rados://{pool}/old")
    set_quota(pool, 1000)
    assert "reached its quota" in error_of(*WRITE, "-o", f"rados://{pool}/new", "--retry-time=1000", limit=60)
    sheaf("store", "remove", f"rados://{pool}/old", limit=60)
    assert objects_in(pool) == []


def halted_upload(url, *options):
    """A copy to a store that has put some pages."""
    job = start(
        "sheaf",
        "copy",
        "served/in.root",
        "-o",
        url,
        "--compression=none",
        "--keep-clusters",
        *options,
        variables=fault("pread stop 20 in.root"),
    )
    wait_until_stopped(job)
    return job


@pytest.mark.lengthy
def test_a_job_waits_for_room_in_its_pool(pool, digest):
    job = halted_upload(f"rados://{pool}/out")
    try:
        set_quota(pool, 1000)
    finally:
        job.send_signal(signal.SIGCONT)
    assert "reached its quota; trying for another" in job.stderr.readline()
    set_quota(pool, 0)
    assert_succeeds(job)
    assert digest_of(f"rados://{pool}/out") == digest


@contextlib.contextmanager
def paused_ceph():
    run("ceph", "osd", "pause")
    try:
        yield
    finally:
        run("ceph", "osd", "unpause")


def test_silent_ceph_is_waited_for_as_long_as_the_user_or_the_site_says(digest):
    url = f"{RADOS}/{uuid.uuid4()}"
    job = halted_upload(url, "--timeout=1", "--retry-time=1000")
    with paused_ceph():
        job.send_signal(signal.SIGCONT)
        assert "has not answered" in job.stderr.readline()
        assert "has not answered for 4 s" in error_of("read", url, "--timeout=2")
        sites = {"CEPH_ARGS": "--rados-osd-op-timeout=3"}
        assert "has not answered for 3 s" in error_of("read", url, variables=sites)
        assert "timed out" in error_of("store", "list", url, variables=sites, limit=40)
    assert_succeeds(job)
    assert digest_of(url) == digest


@pytest.mark.parametrize("monitors", ["127.0.0.1:1300", "[v2:127.0.0.1:1300/0,v1:127.0.0.1:1301/0] 127.0.0.1:1302"])
def test_monitors_that_were_never_reached_fail_at_once(monitors):
    Path("ceph.conf").write_text(f"[global]\nmon_host = {monitors}\n")
    error = error_of("read", f"{RADOS}/in", "--timeout=1000", variables={"CEPH_CONF": "ceph.conf"}, limit=60)
    assert "no monitor listens" in error


def test_a_namespace_keeps_its_datasets_to_itself(pool):
    sheaf("write", "--entries=10", "-o", f"rados://{pool}:physics/out")
    assert f"rados://{pool}:physics/out" in sheaf("store", "list", f"rados://{pool}:physics").stdout
    assert objects_in(pool) == []
    assert objects_in(pool, "--namespace=physics")
