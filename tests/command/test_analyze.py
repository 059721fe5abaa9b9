"""Each process that analyses spends seconds in ROOT's compiler, so each run here covers several things at once."""

import asyncio
import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import asyncssh
import numpy as np
import psutil
import pytest
import uproot

from sheaf.analyze import meter, numa
from tests.command.independent import counts_of, histogram
from tests.command.sample_files import NANOAOD
from tests.command.support import error_of, listing, record, sheaf

pytestmark = pytest.mark.xdist_group("workloads")
UNOPTIMISED = {"EXTRA_CLING_ARGS": "-O0"}


def analyze(*arguments):
    result = record("analyze", *arguments, variables=UNOPTIMISED, limit=300)
    assert result["seconds"] == pytest.approx(result["phases"]["startup"] + result["phases"]["processing"])
    assert min(result["phases"].values()) > 0
    return result


def workers_here():
    """Those that run in this test's folder."""
    processes = psutil.process_iter(["cmdline", "cwd"])
    here = [process for process in processes if process.info["cwd"] == str(Path.cwd())]
    return [process for process in here if "sheaf.analyze.worker" in (process.info["cmdline"] or [])]


def test_threads_on_trees_real_and_generated(generated, samples):
    inputs = [samples / NANOAOD, generated("nanoaod", "ttree")]
    result = analyze("ttbar", *inputs, "--threads", 2, "-o", "mass.root")
    assert counts_of(result) == histogram("ttbar", *inputs)
    assert (result["entries"], result["threads"]) == (1700, 2)
    assert np.argmax(result["histogram"]["counts"]) in (5, 6)  # From 150 to 190 GeV.
    assert 0 < result["source_bytes"] <= result["peak_bytes_per_second"] * result["phases"]["processing"] * 1.01
    with uproot.open("mass.root") as file:
        assert file["mass"].values(flow=True).tolist() == counts_of(result)


def test_local_workers_on_a_store_and_its_cache(generated):
    store = f"dir://{Path.cwd()}/store/ttbar"
    sheaf("copy", generated("nanoaod"), "-o", store)
    options = ("--mode", "dask-local", "--workers", 2, "--tasks", 6, "--pin", "numa", "--repeat", 3)
    result = analyze("ttbar", store, *options, "--cache", "cache")
    assert counts_of(result) == histogram("ttbar", *[generated("nanoaod")] * 3)
    assert (result["entries"], result["workers"], sum(result["workers_by_numa_domain"])) == (4500, 2, 2)
    assert result["source_bytes"] > 0
    assert result["cache_bytes"] > 0
    assert workers_here() == []


@pytest.fixture
def ssh():
    """The command that reaches a server of this test's own, on loopback, whose sessions have a bare environment."""
    if not shutil.which("ssh"):
        pytest.skip("needs the ssh client")
    host_key, user_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
    user_key.write_private_key("key")
    Path("key").chmod(0o600)

    async def session(remote):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        local = await asyncio.create_subprocess_shell(remote.command, env={"PATH": "/usr/bin:/bin"}, cwd="/", **pipes)
        await remote.redirect(stdin=local.stdin, stdout=local.stdout, stderr=local.stderr, send_eof=False)
        status = await local.wait()
        await remote.stderr.drain()
        remote.exit(status)

    async def listen():
        allowed = asyncssh.import_authorized_keys(user_key.export_public_key().decode())
        options = {"server_host_keys": [host_key], "authorized_client_keys": allowed, "encoding": None}
        return await asyncssh.listen("127.0.0.1", 0, process_factory=session, **options)

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    Path("hosts").write_text(f"[127.0.0.1]:{server.get_port()} {host_key.export_public_key().decode()}")
    options = "-o IdentitiesOnly=yes -o UserKnownHostsFile=hosts -o BatchMode=yes"
    yield f"ssh -F none -p {server.get_port()} -i key {options}"
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()


@pytest.mark.lengthy
def test_workers_through_ssh_on_a_tree(generated, ssh):
    where = ("--mode", "dask-ssh", "--hosts", "127.0.0.1", "--listen", "127.0.0.1", "--ssh", ssh, "--workers", 1)
    result = analyze("b2hhh", generated("b2hhh", "ttree"), *where, "--tasks", 3)
    assert counts_of(result) == histogram("b2hhh", generated("b2hhh"))
    assert (result["entries"], result["launcher"]) == (60_000, "ssh")
    assert workers_here() == []
    error = error_of("analyze", "b2hhh", generated("b2hhh"), *where, "--remote-python", "/missing/python")
    assert "the workers were lost" in error
    assert "/missing/python" in error


@contextlib.contextmanager
def existing_cluster():
    script = """
import sys
from distributed import Client, LocalCluster
options = dict(host="127.0.0.1", protocol="tcp://", processes=False, dashboard_address="127.0.0.1:0")
with LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **options) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
    print([name for name in cluster.workers[0].plugins if "analyze" in name], cluster.workers[0].status.name)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | UNOPTIMISED, **pipes) as cluster:
        try:
            yield cluster.stdout.readline().strip()
            assert cluster.communicate(timeout=60)[0] == "[] running\n"
        finally:
            cluster.kill()


@pytest.mark.lengthy
def test_an_existing_cluster_is_used_and_left_running(generated):
    with existing_cluster() as address:
        Path("scheduler.json").write_text(json.dumps({"address": address}))
        result = analyze("b2hhh", generated("b2hhh"), "--mode", "dask-remote", "--scheduler", "scheduler.json")
    assert counts_of(result) == histogram("b2hhh", generated("b2hhh"))


def test_a_damaged_tree_gives_no_histogram(generated):
    data = bytearray(generated("b2hhh", "ttree").read_bytes())
    with uproot.open(generated("b2hhh", "ttree")) as file:
        start = int(file["DecayTree"]["H1_ProbK"].member("fBasketSeek")[1])
    data[start : start + 200] = bytes(200)
    Path("bad.root").write_bytes(data)
    error = error_of("analyze", "b2hhh", "bad.root", "-o", "mass.root", "--json", "r.json", variables=UNOPTIMISED)
    assert f"{Path.cwd()}/bad.root" in error
    assert "H1_ProbK" in error
    assert listing() == ["bad.root"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--workers", 2), "--workers has no meaning with --mode threads"),
        (("--mode", "dask-remote"), "needs --scheduler"),
        (("--mode", "dask-ssh"), "needs --hosts, or a Slurm allocation"),
        (("--baseline", "root", "--cache", "cache"), "has none of the read options"),
        (("-o", "./in.root"), "would replace the input"),
    ],
)
def test_wrong_usage(options, cause):
    Path("in.root").touch()
    assert cause in error_of("analyze", "ttbar", "in.root", *options, status=2)


def test_workers_take_the_domains_in_turn():
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("needs two cores")
    first, second = sorted(allowed)[:2]
    for node, cpus in {0: f"{first}", 1: "", 2: "5000-5003", 10: f"{second}-{second},5004"}.items():
        Path(f"node{node}").mkdir()
        Path(f"node{node}/cpulist").write_text(cpus + "\n")
    for index, cpu in enumerate([first, second, first]):
        try:
            assert numa.pin(index, Path()) == index % 2
            assert os.sched_getaffinity(0) == {cpu}
        finally:
            numa.unpin()
        assert os.sched_getaffinity(0) == allowed


def test_the_peak_is_that_of_all_processes_together():
    timelines = [[(0, 0), (1, 100), (2, 400), (3, 400)], [(0, 0), (1, 250), (2, 350)]]
    assert meter.peak_rate([meter.Reading(None, timeline) for timeline in timelines]) == pytest.approx(400)
    assert meter.peak_rate([meter.Reading(None, [(0, 0), (0.1, 50)])]) == pytest.approx(500)
    assert meter.peak_rate([meter.Reading(None, [])]) is None
