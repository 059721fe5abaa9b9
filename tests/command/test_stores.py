"""The commands on stores. tests/cluster has RADOS and S3, and test_daos.py DAOS."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot

from tests.command.support import (
    SOURCE,
    assert_each_event_once,
    error_of,
    event_ids,
    fault,
    listing,
    record,
    run,
    sheaf,
)
from tests.command.web_server import NO_PROXY, web_server

WRITE = ("write", "--entries", 5000, "--cluster-size", "20k", "--page-size", "2k")
KEYS = {"AWS_ACCESS_KEY_ID": "key-4711", "AWS_SECRET_ACCESS_KEY": "secret-4711", "AWS_SESSION_TOKEN": "token-4711"}


def test_the_folder_store_keeps_the_contract():
    run("sheaf-store-tests", variables={"SHEAF_TEST_STORE": "dir://store"})


def test_ranks_and_threads_write_and_copies_go_both_ways_unchanged():
    written = record(*WRITE, "-o", "dir://store", "--threads", 2, "--compression", 509, ranks=2)
    assert written["layout"]["file_system"] == "dir"
    out = record("copy", "dir://store", "-o", "out.root", "--compression", 509, "--keep-clusters", ranks=2)
    back = record("copy", "out.root", "-o", "dir://back", "--compression", 509, "--keep-clusters", "--mapping", "page")
    assert written["payload_bytes"] == out["payload_bytes"] == back["payload_bytes"]
    assert (back["settings"]["coalesce"], back["settings"]["splice_size"]) == (False, 0)
    assert_each_event_once("out.root", 20000)
    assert record("read", "dir://back", "--threads", 2)["digest"] == record("read", "out.root")["digest"]
    assert "would replace the input" in error_of("copy", "dir://back", "-o", "dir://./back/", status=2)


def test_real_data_and_a_histogram_pass_through_a_store(samples):
    with uproot.recreate("histogram.root") as file:
        file["mass"] = np.histogram([1.0, 2.0, 2.0], bins=2)
    sheaf("copy", samples / "uproot-HZZ.root", "histogram.root", "-o", "dir://store")
    sheaf("copy", "dir://store", "-o", "out.root")
    assert record("read", "out.root")["digest"] == record("read", samples / "uproot-HZZ.root")["digest"]
    with uproot.open("out.root") as file:
        assert list(file["mass"].values()) == [1, 2]


def test_wide_data_take_few_blobs_and_a_column_is_read_alone(generated):
    source = generated("nanoaod")
    written = record("copy", source, "-o", "dir://store", "--compression", "zstd:1", "--keep-clusters")
    assert written["settings"]["mapping"] == "packed"
    (blobs,) = Path("store").glob("sheaf.*/0")
    assert len(listing(blobs)) == 2 * written["clusters"] + 1  # Pages and record, and the schema's record.
    for columns in ((), ("--columns", "Muon_pt")):
        stored, plain = (record("read", place, *columns) for place in ("dir://store", source))
        assert (stored["digest"], stored["source_bytes"]) == (plain["digest"], plain["source_bytes"])


def test_what_a_killed_job_left_is_listed_recovered_and_removed_beside_the_old_dataset():
    sheaf(*WRITE, "-o", "dir://store/events")
    killed = sheaf(*WRITE, "-o", "dir://store/events", variables=fault("rename kill 8 .tmp"), status=None)
    assert killed.returncode != 0
    (listed,) = record("store", "list", "dir://store")["datasets"]
    assert (listed["url"], listed["readable"], listed["unfinished"]) == ("dir://store/events", True, 1)
    saved = record("recover", "dir://store/events", "-o", "saved.root")
    assert saved["clusters"] == 2
    assert event_ids("saved.root").tolist() == list(range(saved["entries"]))
    sheaf("store", "remove", "--unfinished", "dir://store/events")
    assert len(listing("store/events")) == 2
    assert record("verify", "dir://store/events")["entries"] == 5000
    sheaf("store", "remove", "dir://store/events")
    assert listing("store/events") == []
    assert "there is no dataset" in error_of("store", "remove", "dir://store/events")


def test_ranks_that_do_not_share_the_store_fail_at_open():
    Path("0").mkdir()
    Path("1").mkdir()
    inside = 'cd "$OMPI_COMM_WORLD_RANK" && exec sheaf write --entries 1 -o dir://store'
    assert "all ranks must share it" in run("sh", "-c", inside, ranks=2, status=1).stderr
    assert listing("0/store") == []


@pytest.mark.parametrize("kind", ["pages", "journal"])
def test_the_first_formats_of_store_and_caches_still_open(kind):
    shutil.copytree(SOURCE / "tests/fixtures/store-v1", "store")
    shutil.copytree(SOURCE / f"tests/fixtures/cache-{kind}-v1", "cache")
    run("chmod", "-R", "go-w", "cache")  # Whatever the umask of the checkout was.
    offline = record("read", "dir://store-v1", "--cache=cache", "--cache-kind", kind, "--offline")  # Its name then.
    plain, cached = record("read", "dir://store"), record("read", "dir://store", "--cache=cache", "--cache-kind", kind)
    assert (plain["entries"], plain["digest"]) == (100, "28d38ea74f185e24")
    assert (cached["digest"], cached["source_bytes"]) == (plain["digest"], 0)
    assert offline["digest"] == plain["digest"]


def test_s3_requests_are_repeated_and_errors_hold_no_secret():
    with web_server() as site:
        variables = {**KEYS, **NO_PROXY, "AWS_ENDPOINT_URL": site.url, "AWS_ENDPOINT_URL_S3": "", "AWS_MAX_ATTEMPTS": 3}
        write = ("write", "--entries", 100, "-o", "s3://bucket/name", "--no-vector-writes")
        site.trouble = lambda _, count: {3: 503, 4: "drop", 7: 500}.get(count)
        written = record(*write, variables=variables)
        assert record("verify", "s3://bucket/name", variables=variables)["entries"] == 100

        before = site.requests
        site.trouble = lambda *_: 503
        error = error_of(*write, variables=variables)
        assert site.requests == before + 3
    assert "answers 503 Trouble" in error
    assert "4711" not in error
    assert not [secret for secret in KEYS.values() if secret in str(written)]
