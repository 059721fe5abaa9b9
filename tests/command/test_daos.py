"""daos:// on the stand-in for libdaos, which tests/cpp/daos/stand_in.hpp describes.

With SHEAF_TEST_DAOS=daos://POOL/CONTAINER, and a build that has the real module, they run in that container instead.
Only the stand-in shows its calls and fails on request.
"""

import json
import os
import re
import shutil
import time
import uuid
from collections import Counter
from pathlib import Path

import pytest

from tests.command.support import (
    SOURCE,
    assert_each_event_once,
    built,
    error_of,
    event_ids,
    finish,
    google_test,
    library_path,
    record,
    run,
    sheaf,
    start,
)

PAGE = 4096
CHECKSUM = 8
# Each writer has a few clusters, and each of their three columns several pages.
SHAPE = ("--threads", 2, "--entries", 8000, "--compression", "none", "--page-size", PAGE, "--cluster-size", "96KiB")
ENTRIES = 2 * 2 * 8000
PAGE_OBJECT = 4  # DAOS_OT_MULTI_UINT64


class Daos:
    kind = "daos"

    def __init__(self, base):
        self.base = base
        self.url = f"{base}/runs/first"

    def run(self, how, *arguments, **options):
        """Runs a program by one of the support functions."""
        return how(*arguments, **options)

    def write(self, *options):
        """Writes from two ranks of two threads. The stand-in returns the updates that carried pages."""
        result = self.run(record, "write", "-o", self.url, *SHAPE, *options, ranks=2)
        assert result["entries"] == ENTRIES
        assert result["layout"]["file_system"] == self.kind

    def assert_is_whole(self):
        assert self.run(record, "verify", self.url)["entries"] == ENTRIES


class StandIn(Daos):
    kind = "daos stand-in"

    def __init__(self, folder):
        super().__init__("daos://pool/box")
        self.container = folder / "pool" / "box"
        self.container.mkdir(parents=True)
        self.log = folder / "calls"
        self.calls = []
        self.variables = {
            "SHEAF_DAOS_STAND_IN_DIR": folder,
            "SHEAF_DAOS_STAND_IN_LOG": self.log,
            "LD_LIBRARY_PATH": library_path(built("lib/daos-stand-in")),
        }

    def run(self, how, *arguments, fault="", **options):
        """Keeps the program's calls, which must break no rule."""
        self.log.write_text("")
        variables = self.variables | {"SHEAF_DAOS_STAND_IN_FAULT": fault} | options.pop("variables", {})
        result = how(*arguments, variables=variables, **options)
        # The last line may be one that a killed rank did not finish.
        self.calls = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        assert [call for call in self.calls if "broke" in call] == []
        return result

    def count(self, name):
        return sum(call["call"] == name for call in self.calls)

    def on_pages(self, name):
        return [call for call in self.calls if call["call"] == name and call["type"] == PAGE_OBJECT]

    def write(self, *options):
        super().write(*options)
        assert self.count("daos_fini") == self.count("daos_init") == 2
        return self.on_pages("daos_obj_update")

    def objects(self):
        return {path.name for path in self.container.glob("objects/*") if any(path.iterdir())}

    def page_objects(self):
        return {name for name in self.objects() if int(name.partition(".")[0]) >> 56 == PAGE_OBJECT}


@pytest.fixture
def stand_in(tmp_path):
    if built("lib/libsheaf-daos.so").exists():
        pytest.skip("this build would load the real DAOS module; configure one with -DSHEAF_WITH_DAOS=OFF")
    return StandIn(tmp_path / "daos")


@pytest.fixture
def daos(request):
    if "SHEAF_TEST_DAOS" not in os.environ:
        yield request.getfixturevalue("stand_in")
        return
    real = Daos(f"{os.environ['SHEAF_TEST_DAOS']}/{uuid.uuid4()}")
    yield real
    sheaf("cache", "clear", f"{real.base}/cache")
    for dataset in record("store", "list", real.base)["datasets"]:
        sheaf("store", "remove", dataset["url"])


def per_column(updates):
    """How many updates each pair of object and dkey got."""
    return Counter((update["object"], update["dkey"]) for update in updates)


def most(key, calls):
    return max(call[key] for call in calls)


def test_the_stand_ins_rules_and_the_module(tmp_path):
    google_test("sheaf-daos-tests", tmp_path=tmp_path, variables={"TEST_TMPDIR": tmp_path})


def test_the_contract_of_a_store(daos, tmp_path):
    daos.run(google_test, "sheaf-store-tests", tmp_path=tmp_path, variables={"SHEAF_TEST_STORE": daos.url})
    if isinstance(daos, StandIn):
        assert len(daos.objects()) == 1  # The record of the layout.


def test_by_default_a_column_of_a_cluster_is_one_value_and_all_is_copied_back(daos):
    updates = daos.write()
    if isinstance(daos, StandIn):
        assert set(per_column(updates).values()) == {1}
        assert {update["dkey"] for update in updates} == {"0", "1", "2"}
        assert {update["rank"] for update in updates} == {0, 1}
        assert most("iods", updates) == 1
        assert most("bytes", updates) > 8 * PAGE
        assert most("in_flight", updates) == 3
        assert {(update["copies"], update["groups"]) for update in updates} == {(1, 8)}
        # At most one for each thread and one for removing, and there are several times as many clusters.
        assert daos.count("daos_eq_create") <= 5 < len(daos.page_objects()) / 2

    daos.run(sheaf, "copy", daos.url, "-o", "back.root", "--keep-clusters", "--threads", 2, ranks=2)
    assert_each_event_once("back.root", ENTRIES)


def test_without_splicing_and_vector_writes(daos):
    updates = daos.write("--splice-size", 0, "--no-vector-writes")
    if isinstance(daos, StandIn):
        assert set(per_column(updates).values()) == {1}
        assert most("iods", updates) > 8
        assert all(update["bytes"] <= update["iods"] * (PAGE + CHECKSUM) for update in updates)
        assert most("in_flight", updates) == 1
    daos.assert_is_whole()


def test_without_coalescing_with_a_queue_per_call_and_a_class(daos):
    updates = daos.write("--splice-size", 2 * PAGE, "--no-coalesce", "--queue", "per-call", "--object-class", "RP_2G1")
    if isinstance(daos, StandIn):
        assert max(per_column(updates).values()) > 4
        assert most("iods", updates) == 1
        assert 2 * PAGE < most("bytes", updates) < 3 * PAGE
        assert daos.count("daos_eq_create") >= len(daos.page_objects()) > 8
        assert {(update["copies"], update["groups"]) for update in updates} == {(2, 1)}
    daos.assert_is_whole()


def test_an_object_per_page(daos):
    updates = daos.write("--mapping", "page")
    if isinstance(daos, StandIn):
        assert len(daos.page_objects()) == len(updates) > 200
        assert most("bytes", updates) == PAGE + CHECKSUM
        assert most("in_flight", updates) > 10
    daos.assert_is_whole()


def test_tiny_pages_that_are_not_spliced(daos):
    tiny = ("--page-size", 64, "--splice-size", 0, "--compression", "none")
    daos.run(sheaf, "write", "-o", daos.url, "--entries", 30000, *tiny)
    if isinstance(daos, StandIn):
        updates = daos.on_pages("daos_obj_update")
        assert most("iods", updates) == 256
        assert most("in_flight", updates) < 8 < len(updates)
    daos.run(sheaf, "copy", daos.url, "-o", "back.root")
    assert_each_event_once("back.root", 30000)


def test_a_file_is_copied_in_and_cached(daos):
    sheaf("write", "-o", "in.root", *SHAPE)
    cache = ("--cache", f"{daos.base}/cache", "--threads", 2)
    filling = daos.run(record, "read", "in.root", *cache, ranks=2)
    warm = daos.run(record, "read", "in.root", *cache, ranks=2)
    assert (warm["source_bytes"], warm["cache_bytes"]) == (0, filling["source_bytes"] + filling["cache_bytes"])

    daos.run(sheaf, "copy", "in.root", "-o", daos.url, "--keep-clusters", "--threads", 2, ranks=2)
    stored = daos.run(record, "read", daos.url, "--threads", 2, ranks=2)
    assert stored["digest"] == warm["digest"] == filling["digest"]
    if isinstance(daos, StandIn):
        assert most("in_flight", daos.on_pages("daos_obj_fetch")) > 1


def test_failed_and_killed_jobs_leave_the_old_dataset_and_can_be_recovered(stand_in):
    stand_in.write()
    old = stand_in.page_objects()
    again = ("write", "-o", stand_in.url, "--threads", 2, "--entries", 9000, *SHAPE[4:])

    # Each rank notes how it ended, and keeps the launcher from ending the other.
    noting = ("sh", "-c", 'sheaf "$@"; echo $? > status-$PMIX_RANK', "-")
    fault = "call=daos_obj_update do=DER_NOSPACE rank=1 after=14"
    stderr = stand_in.run(run, *noting, *again, ranks=2, fault=fault).stderr
    assert "DAOS pool 'pool', container 'box': daos_obj_update failed: a target is full (DER_NOSPACE)" in stderr
    assert [Path(f"status-{rank}").read_text() for rank in (0, 1)] == ["1\n", "1\n"]
    (unfinished,) = set(re.findall(r"saves the complete clusters in '(.*)'", stderr))
    assert (
        stand_in.run(record, "recover", unfinished, "-o", "saved.root")["entries"]
        == len(set(event_ids("saved.root")))
        > 0
    )
    stand_in.run(sheaf, "store", "remove", unfinished)
    assert stand_in.page_objects() == old

    fault = "call=daos_obj_update do=kill dkey=sheaf.anchor"
    assert stand_in.run(sheaf, *again, ranks=2, fault=fault, status=None).returncode != 0
    assert stand_in.page_objects() > old
    (listed,) = stand_in.run(record, "store", "list", "daos://pool/box")["datasets"]
    assert (listed["url"], listed["readable"], listed["unfinished"]) == (stand_in.url, True, 1)

    stand_in.assert_is_whole()
    assert stand_in.run(record, "recover", stand_in.url, "--replace")["entries"] == 2 * 2 * 9000
    assert not stand_in.page_objects() & old
    old = stand_in.page_objects()
    assert "daos_obj_fetch failed" in stand_in.run(
        error_of, "read", stand_in.url, fault="call=daos_obj_fetch do=DER_IO after=4"
    )

    stand_in.write()
    assert not stand_in.page_objects() & old
    stand_in.run(sheaf, "store", "remove", stand_in.url)
    assert len(stand_in.objects()) == 1  # The record of the layout.


def test_sigterm_ends_a_job_whose_pool_has_gone_silent(stand_in):
    stand_in.log.write_text("")
    variables = stand_in.variables | {"SHEAF_DAOS_STAND_IN_FAULT": "call=daos_obj_update do=silence after=2"}
    job = start("sheaf", "write", "-o", stand_in.url, *SHAPE, variables=variables)
    while job.poll() is None and '"silence"' not in stand_in.log.read_text():
        time.sleep(0.05)
    job.terminate()
    ended = finish(job, limit=50)
    assert ended.returncode == 1
    assert "DAOS pool 'pool', container 'box': stopped by SIGTERM after no answer" in ended.stderr


def test_what_cannot_be_opened_is_explained_in_one_line(daos):
    pool, container = daos.base.split("/")[2:4]
    for url, options, status, cause in [
        (daos.url, ("--object-class", "fast"), 2, "'fast' is not an object class"),
        (daos.url, ("--object-class", "EC_8P2G32"), 2, "needs more targets"),  # 320 of them.
        (f"daos://{pool}/{container} 2/name", (), 2, "is not a container's label"),
        (f"daos://{pool}/no-such-container/name", (), 1, f"daos container create {pool} no-such-container"),
        (f"daos://no-such-pool/{container}/name", (), 1, "daos pool list"),
    ]:
        failed = daos.run(sheaf, "write", "-o", url, "--entries", 1, *options, status=status)
        (line,) = (failed.stdout + failed.stderr).splitlines()
        assert cause in line
    assert daos.run(record, "store", "list", daos.base)["datasets"] == []


def test_a_container_of_layout_version_1_still_opens(stand_in):
    """The fixture never changes. It holds the objects and keys that the stand-in was given."""
    shutil.copytree(SOURCE / "tests/fixtures/daos-stand-in-v1/pool/box", stand_in.container, dirs_exist_ok=True)
    stand_in.run(sheaf, "copy", "daos://pool/box/events", "-o", "out.root")
    assert event_ids("out.root").tolist() == list(range(100))
