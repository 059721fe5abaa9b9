"""Crosses the limits themselves, once. The quick tests cross lowered ones."""

import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
import uproot

from tests.command.root_checks import assert_map_walks_all_keys, assert_valid, update
from tests.command.support import record

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("large")]
OUT = Path("out.root")


@pytest.fixture(autouse=True)
def _room(_in_own_folder):
    if psutil.virtual_memory().available < 14e9 or shutil.disk_usage(".").free < 6e9:
        pytest.skip("needs 14 GB of free memory and 6 GB of disk")
    yield
    OUT.unlink(missing_ok=True)


def assert_ids_run_on(root, first, count=1000):
    with uproot.open(OUT) as file:
        events = file["Events"].arrays(entry_start=first, entry_stop=first + count)
    np.testing.assert_array_equal(np.diff(events.eventId), 1)
    flat = [
        number
        for event in events.tolist()
        for number in (event["eventId"], len(event["particles"]), *event["particles"])
    ]
    assert list(root.FlattenEvents(str(OUT), "Events", "eventId", "particles", first, first + count)) == flat


@pytest.mark.parametrize(("alignment", "limit"), [(499_990_000, 2 * 10**9), (536_860_000, 2**31)])
def test_root_appends_across_a_limit(root, alignment, limit):
    """The header, the schema and two clusters are padded to just below it."""
    written = record("write", "-o", OUT, "--entries", 1000, "--threads", 2, "--alignment", alignment, limit=300)
    assert limit - 50000 < written["file_bytes"] < limit
    assert_map_walks_all_keys(root, OUT)
    update(root, OUT, size=100000)
    assert OUT.stat().st_size > limit
    assert_valid(OUT)
    assert_ids_run_on(root, 1000)


@pytest.mark.lengthy
def test_clusters_and_messages_of_over_2_gib_in_a_file_of_over_4(root):
    arguments = ("--strategy", "send-data", "--compression", "none", "--cluster-size", "3g", "--direct-io")
    limits = ("--buffer-size", "2100m", "--max-message-size", 2**31 - 1)
    written = record("write", "-o", OUT, "--entries", 61_000_000, *arguments, *limits, ranks=2, limit=600)
    assert written["clusters"] == 2
    assert written["payload_bytes"] > 2**32
    assert_map_walks_all_keys(root, OUT)
    update(root, OUT)
    assert_valid(OUT, ranks=2)
    assert_ids_run_on(root, 122_000_000 - 1000)
