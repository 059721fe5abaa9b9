"""RADOS and S3 for real, and caches that two CephFS clients fill at once."""

import json
import os
import subprocess
import uuid

import pytest

from .login_node import RADOS, RADOS_ERASURE, S3, TWO_NODES, XROOTD, XROOTD_DELAYED, XROOTD_FOLDER, record, run

WRITE = ("write", "--entries", 20000, "--cluster-size", "100k", "--page-size", "4k", "--compression", "none")
# Writes, and dies once its input ends.
DOOMED = """
import os, sys, numpy, sheaf
from mpi4py import MPI
file = sheaf.File(sys.argv[1], MPI.COMM_WORLD, cluster_size="100k", compression="none", write_behind=False)
file.add_dataset("Events", {"x": numpy.zeros(0)}).extend({"x": numpy.arange(1e5)})
MPI.COMM_WORLD.barrier()
print("written", flush=True)
sys.stdin.read()
os.kill(os.getpid(), 9)
"""
# It cannot see the job's processes.
OTHER_MACHINE = ("unshare", "--pid", "--fork", "--mount-proc")


@pytest.fixture
def origin():
    path = XROOTD_FOLDER / f"{uuid.uuid4()}.root"
    run("sheaf", *WRITE, "-o", path)
    yield f"{XROOTD}/{path.name}"
    path.unlink()


@pytest.mark.parametrize("store", [RADOS, RADOS_ERASURE, S3])
def test_the_store_keeps_the_contract(store):
    run("env", f"SHEAF_TEST_STORE={store}/contract", "sheaf-store-tests")


@pytest.mark.parametrize("store", [RADOS, RADOS_ERASURE, S3])
def test_two_nodes_write_read_replace_and_remove(store, replicated):
    url = f"{store}/{uuid.uuid4()}/a b+c&d"
    written = record(replicated, *WRITE, "-o", url, "--threads", 2, "--splice-size", "8k", launcher=TWO_NODES)
    assert written["layout"]["file_system"] == store.split(":")[0]
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in json.dumps(written)
    copied = record(replicated, "copy", url, "-o", replicated / "out.root", "--compression=none", "--keep-clusters")
    assert (copied["entries"], copied["payload_bytes"]) == (80000, written["payload_bytes"])

    baseline = ("--mapping", "page", "--no-vector-writes", "--queue", "per-call")
    run("sheaf", "write", "--entries", 500, "--page-size", "1k", "-o", url, *baseline)
    assert record(replicated, "verify", url)["entries"] == 500
    (listed,) = record(replicated, "store", "list", url.rpartition("/")[0])["datasets"]
    assert (listed["url"], listed["unfinished"]) == (url, 0)
    run("sheaf", "store", "remove", url)
    if store != S3:
        assert url.split("/")[3] not in run("rados", "-p", store.split("/")[2], "ls").stdout


@pytest.mark.parametrize(
    ("store", "elsewhere"),
    [(RADOS, ()), (RADOS_ERASURE, ()), pytest.param(S3, OTHER_MACHINE, marks=pytest.mark.lengthy)],
)
def test_a_job_of_two_nodes_is_killed_and_recovered(store, elsewhere, replicated):
    url = f"{store}/{uuid.uuid4()}"
    command = [*TWO_NODES, "python", "-c", DOOMED, url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "written\n"
        assert "a job is still writing" in run(*elsewhere, "sheaf", "recover", url, status=1).stderr
    saved = record(replicated, "recover", url, "-o", replicated / "saved.root", launcher=elsewhere)
    assert {writer["rank"] for writer in saved["writers"]} == {0, 1}
    assert record(replicated, "recover", url, launcher=TWO_NODES)["entries"] == saved["entries"]
    assert record(replicated, "read", url)["digest"] == record(replicated, "read", replicated / "saved.root")["digest"]
    run("sheaf", "store", "remove", url)
    assert record(replicated, "store", "list", url)["datasets"] == []


def test_s3_lists_more_than_a_page(replicated):
    url = f"{S3}/{uuid.uuid4()}"
    many = ("--entries", 2500, "--page-size", 64, "--compression", "none", "--no-same-page-merging", "--mapping=page")
    run("sheaf", "write", *many, "-o", f"{url}/a")
    assert record(replicated, "verify", f"{url}/a")["datasets"][0]["pages"] > 1100
    # The anchor is listed after all pages.
    assert [entry["readable"] for entry in record(replicated, "store", "list", url)["datasets"]] == [True]


def test_what_is_not_there_or_not_allowed_is_named():
    write = ("sheaf", "write", "--entries", 1, "-o")
    assert "Ceph has no pool 'absent'" in run(*write, "rados://absent/name", status=1).stderr
    assert "NoSuchBucket" in run(*write, "s3://absent/name", status=1).stderr
    error = run("env", "AWS_SECRET_ACCESS_KEY=wrong-secret", *write, f"{S3}/name", status=1).stderr
    assert "403 SignatureDoesNotMatch" in error
    assert "wrong-secret" not in error


@pytest.mark.parametrize("store", [RADOS_ERASURE, S3])
def test_a_store_is_a_page_cache(store, origin, replicated):
    cache = f"{store}/{uuid.uuid4()}"
    cold = record(replicated, "read", origin, "--cache", cache, "--cache-limit", "1g")
    warm = record(replicated, "read", origin, "--cache", cache)
    assert (warm["digest"], warm["source_bytes"], warm["cache_bytes"]) == (cold["digest"], 0, cold["source_bytes"])
    offline = record(replicated, "read", origin, "--cache", cache, "--cache-limit", "1g", "--offline")
    assert (offline["digest"], offline["origin_requests"]) == (cold["digest"], 0)

    # The tally finds that a second origin does not fit beside the first.
    limit = cold["source_bytes"] * 3 // 2
    delayed = origin.replace(XROOTD, XROOTD_DELAYED)
    run("sheaf", "read", delayed, "--cache", cache, "--cache-limit", limit)
    assert [source["name"] for source in record(replicated, "cache", "list", cache)["sources"]] == [delayed]
    assert record(replicated, "cache", "clear", cache)["freed_bytes"] > cold["source_bytes"]
    if store != S3:
        assert cache.split("/")[3] not in run("rados", "-p", store.split("/")[2], "ls").stdout


@pytest.mark.parametrize("kind", ["pages", "journal"])
def test_two_clients_fill_one_cache_at_once(kind, origin, replicated):
    read = ("read", origin, "--cache", replicated / "cache", "--cache-kind", kind)
    filled = run("srun", "-N2", "-n4", "--overcommit", "sheaf", *read, "--threads", 2, "--cache-limit", "1g")
    assert "warning" not in filled.stderr
    warm = record(replicated, *read, launcher=TWO_NODES)
    assert warm["source_bytes"] == 0
    assert warm["digest"] == record(replicated, "read", origin)["digest"]
