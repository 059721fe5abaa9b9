"""daos:// on the stand-in for libdaos, which tests/cpp/daos/stand_in.hpp describes. Nothing here has met DAOS."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.command.support import (
    SOURCE,
    assert_each_event_once,
    built,
    error_of,
    event_ids,
    google_test,
    library_path,
    record,
    run,
    sheaf,
)

URL = "daos://pool/box/runs/first"
PAGE = 4096
CHECKSUM = 8
# Each writer has a few clusters, and each of their three columns several pages.
SHAPE = ("--threads", 2, "--entries", 8000, "--compression", "none", "--page-size", PAGE, "--cluster-size", "96KiB")
ENTRIES = 2 * 2 * 8000
PAGE_OBJECT = 4  # DAOS_OT_MULTI_UINT64


class StandIn:
    def __init__(self, folder):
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
        """Runs a program by one of the support functions, and keeps its calls, which must break no rule."""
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
        """Writes from two ranks of two threads, and returns the updates that carried pages."""
        result = self.run(record, "write", "-o", URL, *SHAPE, *options, ranks=2)
        assert result["entries"] == ENTRIES
        assert result["layout"]["file_system"] == "daos stand-in"
        assert self.count("daos_fini") == self.count("daos_init") == 2
        return self.on_pages("daos_obj_update")

    def assert_is_whole(self):
        assert self.run(record, "verify", URL)["entries"] == ENTRIES

    def objects(self):
        return {path.name for path in self.container.glob("objects/*") if any(path.iterdir())}

    def page_objects(self):
        return {name for name in self.objects() if int(name.partition(".")[0]) >> 56 == PAGE_OBJECT}


@pytest.fixture
def daos(tmp_path):
    if built("lib/libsheaf-daos.so").exists():
        pytest.skip("this build would load the real DAOS module; configure one with -DSHEAF_WITH_DAOS=OFF")
    return StandIn(tmp_path / "daos")


def per_column(updates):
    """How many updates each pair of object and dkey got."""
    return Counter((update["object"], update["dkey"]) for update in updates)


def most(key, calls):
    return max(call[key] for call in calls)


def test_the_stand_ins_rules_and_the_module(tmp_path):
    google_test("sheaf-daos-tests", tmp_path=tmp_path, variables={"TEST_TMPDIR": tmp_path})


def test_the_contract_of_a_store(daos, tmp_path):
    daos.run(google_test, "sheaf-store-tests", tmp_path=tmp_path, variables={"SHEAF_TEST_STORE": URL})
    assert len(daos.objects()) == 1  # The record of the layout.


def test_by_default_a_column_of_a_cluster_is_one_value_and_all_is_copied_back(daos):
    updates = daos.write()
    assert set(per_column(updates).values()) == {1}
    assert {update["dkey"] for update in updates} == {"0", "1", "2"}
    assert {update["rank"] for update in updates} == {0, 1}
    assert most("iods", updates) == 1
    assert most("bytes", updates) > 8 * PAGE
    assert most("in_flight", updates) == 3
    assert {(update["copies"], update["groups"]) for update in updates} == {(1, 8)}
    # At most one for each thread, and there are several times as many clusters.
    assert daos.count("daos_eq_create") <= 4 < len(daos.page_objects()) / 2

    daos.run(sheaf, "copy", URL, "-o", "back.root", "--threads", 2, ranks=2)
    assert_each_event_once("back.root", ENTRIES)


def test_without_splicing_and_vector_writes(daos):
    updates = daos.write("--splice-size", 0, "--no-vector-writes")
    assert set(per_column(updates).values()) == {1}
    assert most("iods", updates) > 8
    assert all(update["bytes"] <= update["iods"] * (PAGE + CHECKSUM) for update in updates)
    assert most("in_flight", updates) == 1
    daos.assert_is_whole()


def test_without_coalescing_with_a_queue_per_call_and_a_class(daos):
    updates = daos.write("--splice-size", 2 * PAGE, "--no-coalesce", "--queue", "per-call", "--object-class", "RP_2G1")
    assert max(per_column(updates).values()) > 4
    assert most("iods", updates) == 1
    assert 2 * PAGE < most("bytes", updates) < 3 * PAGE
    assert daos.count("daos_eq_create") >= len(daos.page_objects()) > 8
    assert {(update["copies"], update["groups"]) for update in updates} == {(2, 1)}
    daos.assert_is_whole()


def test_an_object_per_page(daos):
    updates = daos.write("--mapping", "page")
    assert len(daos.page_objects()) == len(updates) > 200
    assert most("bytes", updates) == PAGE + CHECKSUM
    assert most("in_flight", updates) > 10
    daos.assert_is_whole()


def test_a_file_is_copied_in_and_cached(daos):
    sheaf("write", "-o", "in.root", *SHAPE)
    cache = ("--cache", "daos://pool/box/cache", "--threads", 2)
    filling = daos.run(record, "read", "in.root", *cache, ranks=2)
    warm = daos.run(record, "read", "in.root", *cache, ranks=2)
    assert (warm["source_bytes"], warm["cache_bytes"]) == (0, filling["source_bytes"] + filling["cache_bytes"])

    daos.run(sheaf, "copy", "in.root", "-o", URL, "--threads", 2, ranks=2)
    stored = daos.run(record, "read", URL, "--threads", 2, ranks=2)
    assert stored["digest"] == warm["digest"] == filling["digest"]
    assert most("in_flight", daos.on_pages("daos_obj_fetch")) > 1


def test_failed_and_killed_jobs_leave_the_old_dataset_and_nothing_that_stays(daos):
    daos.write()
    old = daos.page_objects()
    again = ("write", "-o", URL, "--threads", 2, "--entries", 9000, *SHAPE[4:])

    # Each rank notes how it ended, and keeps the launcher from ending the other.
    noting = ("sh", "-c", 'sheaf "$@"; echo $? > status-$PMIX_RANK', "-")
    fault = "call=daos_obj_update do=DER_NOSPACE rank=1 after=6"
    stderr = daos.run(run, *noting, *again, ranks=2, fault=fault).stderr
    assert "DAOS pool 'pool', container 'box': daos_obj_update failed: a target is full (DER_NOSPACE)" in stderr
    assert [Path(f"status-{rank}").read_text() for rank in (0, 1)] == ["1\n", "1\n"]
    assert daos.page_objects() == old

    fault = "call=daos_obj_update do=kill dkey=sheaf.anchor"
    assert daos.run(sheaf, *again, ranks=2, fault=fault, status=None).returncode != 0
    assert daos.page_objects() > old
    (listed,) = daos.run(record, "store", "list", "daos://pool/box")["datasets"]
    assert (listed["url"], listed["readable"], listed["unfinished"]) == (URL, True, 1)

    daos.run(sheaf, "store", "remove", "--unfinished", URL)
    assert daos.page_objects() == old
    daos.assert_is_whole()
    assert "daos_obj_fetch failed" in daos.run(error_of, "read", URL, fault="call=daos_obj_fetch do=DER_IO after=4")

    daos.write()
    assert not daos.page_objects() & old
    daos.run(sheaf, "store", "remove", URL)
    assert len(daos.objects()) == 1  # The record of the layout.


def test_an_unknown_class_is_wrong_usage(daos):
    line = daos.run(error_of, "write", "-o", URL, "--entries", 1, "--object-class", "fast", status=2, ranks=2)
    assert "'fast' is not an object class" in line
    assert daos.objects() == set()


def test_a_container_of_layout_version_1_still_opens(daos):
    """The fixture never changes. It holds the objects and keys that the stand-in was given."""
    shutil.copytree(SOURCE / "tests/fixtures/daos-stand-in-v1/pool/box", daos.container, dirs_exist_ok=True)
    daos.run(sheaf, "copy", "daos://pool/box/events", "-o", "out.root")
    assert event_ids("out.root").tolist() == list(range(100))
