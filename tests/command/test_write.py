"""The synthetic workload, its record, and that each option takes effect."""

import json
import os
import pty
import stat
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from tests.command.support import (
    STRATEGIES,
    assert_each_event_once,
    error_of,
    event_ids,
    fault,
    listing,
    ranks_for,
    record,
    sheaf,
    traced,
)

WRITE = ("write", "-o", "out.root", "--entries", 40000, "--cluster-size", "64k")
PARTIAL = "out.root.partial"


def pages(path="out.root"):
    """For each cluster, for each column, its pages."""
    with uproot.open(path) as file:
        return [[column.pages for column in cluster] for cluster in file["Events"].page_link_list]


def writes(calls):
    found = [call for call in calls if call.name == "pwrite" and call.path == PARTIAL]
    assert found
    return found


def test_the_workload_and_its_record():
    result = record("write", "-o", "out.root", "--entries", "5e5", "--threads", 2, ranks=2)
    with uproot.open("out.root") as file:
        events = file["Events"].arrays()
        assert file["Events"].typenames()["eventId"] == "std::uint64_t"
    np.testing.assert_array_equal(np.sort(events.eventId), np.arange(2_000_000))
    sizes, values = ak.to_numpy(ak.num(events.particles)), ak.to_numpy(ak.flatten(events.particles))
    assert sizes.mean() == pytest.approx(5, rel=0.01)
    assert sizes.var() == pytest.approx(5, rel=0.02)
    assert values.dtype == np.float32
    assert 0 <= values.min() < values.max() < 100
    assert values.mean() == pytest.approx(50, rel=0.01)

    stored = {page.locator.offset: page.locator.num_bytes for c in pages() for column in c for page in column}
    assert result["schema_version"] == 1
    assert (result["entries"], result["ranks"], result["threads"], result["nodes"]) == (2_000_000, 2, 2, 1)
    assert result["payload_bytes"] == sum(stored.values())
    assert result["uncompressed_bytes"] == 16 * len(sizes) + 4 * len(values)
    assert 16.2 < result["payload_bytes"] / result["entries"] < 16.5
    assert result["file_bytes"] == Path("out.root").stat().st_size
    assert result["settings"]["strategy"] == "send-length"
    assert result["settings"]["alignment"] == result["layout"]["block_size"] == os.statvfs(".").f_bsize
    assert 0 < sum(result["phases"][phase] for phase in ("open", "fill", "commit")) < 1.5 * result["seconds"]
    assert result["peak_rss_bytes"] > 10**7
    assert set(result["versions"]) >= {"sheaf", "root", "mpi", "zstd", "build"}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_direct_io_preallocation_and_who_writes(strategy):
    arguments = ("--strategy", strategy, "--direct-io", "--preallocate", "--buffer-size", "16k", "--threads", 2)
    result, calls = traced(*WRITE, *arguments, ranks=ranks_for(strategy))
    assert_each_event_once("out.root", result["entries"])
    assert listing() == ["out.root"]
    assert all(call.direct and call.offset % 4096 == call.length % 4096 == 0 for call in writes(calls))
    assert max(call.length for call in writes(calls)) == 16384
    assert sum(call.length for call in writes(calls)) >= result["file_bytes"]
    assert sum(call.length for call in calls if call.name == "fallocate") > result["payload_bytes"]

    with Path("out.root").open("rb") as file:
        key_writers = {call.rank for call in writes(calls) if os.pread(file.fileno(), 5, call.offset + 35) == b"RBlob"}
    everyone = set(range(result["ranks"]))
    assert {call.rank for call in writes(calls)} == ({0} if strategy == "send-data" else everyone)
    assert key_writers == ({0} if strategy in ("send-data", "aggregator-key") else everyone)
    locked = {call.path for call in calls if call.name == "lock" and call.rank == 1}
    assert locked == {"lock-file": {PARTIAL, PARTIAL + ".lock"}, "local": set()}.get(strategy, {PARTIAL})


def test_by_default_writes_are_buffered_and_synced_before_the_rename():
    _, calls = traced(*WRITE, ranks=2)
    assert not any(call.direct or call.name == "fallocate" for call in calls)
    steps = [(call.rank, call.name, call.path) for call in calls]
    assert steps[-3:] == [(0, "fsync", PARTIAL), (0, "rename", PARTIAL), (0, "fsync", Path.cwd().name)]
    assert [step for step in steps if step[0] == 1][-1] == (1, "fsync", PARTIAL)
    assert sum(name == "fsync" for _, name, _ in steps) < 8


def test_sync_interval():
    result, calls = traced(*WRITE, "--sync-interval", "cluster")
    assert sum(call.name == "fsync" for call in calls) > result["clusters"] > 8
    _, calls = traced(*WRITE, "--sync-interval", "0.001", "--buffer-size", "8k", rule="pwrite slow 0 .partial")
    assert sum(call.name == "fsync" for call in calls) > 10


@pytest.mark.parametrize("alignment", [1, 1000, 65536])
def test_alignment(alignment):
    result, calls = traced(*WRITE, "--alignment", alignment, "--threads", 2)
    assert all(call.offset % alignment == 0 for call in writes(calls))
    assert result["padding_bytes"] == record("verify", "out.root")["padding_bytes"]
    assert alignment - 1 <= result["padding_bytes"] <= (alignment - 1) * (result["clusters"] + 2)


def test_local_lock():
    seen = {}
    for lock in ("none", "cluster", "page"):
        arguments = ("--local-lock", lock, "--threads", 4, "--page-size", "8k", "--compression", "none")
        result, calls = traced(*WRITE, *arguments, rule="pwrite slow 0 .partial")
        seen[lock] = (max(call.concurrent for call in writes(calls)) > 1, len(writes(calls)) > 5 * result["clusters"])
    assert seen == {"none": (True, False), "cluster": (False, False), "page": (False, True)}


@pytest.mark.parametrize(("setting", "magic"), [("zstd:1", b"ZS"), ("404", b"L4"), ("zlib", b"ZL"), ("lzma:1", b"XZ")])
def test_compression(setting, magic):
    sheaf(*WRITE, "--compression", setting)
    assert Path("out.root").read_bytes()[pages()[0][0][0].locator.offset :][:2] == magic
    np.testing.assert_array_equal(event_ids("out.root"), np.arange(40000))


def test_cluster_page_and_key_size():
    arguments = ("--cluster-size", "200 kB", "--page-size", "4KiB", "--compression", "none", "--max-key-size", "16k")
    result = record(*WRITE, *arguments)
    assert result["payload_bytes"] == result["uncompressed_bytes"]
    sizes = [[page.locator.num_bytes for column in cluster for page in column] for cluster in pages()]
    assert max(map(max, sizes)) == 4096
    assert [sum(cluster) for cluster in sizes[:-1]] == pytest.approx([200_000] * 7, rel=0.01)
    assert record("verify", "out.root")["keys"] > result["payload_bytes"] / 16384
    np.testing.assert_array_equal(event_ids("out.root"), np.arange(40000))


def test_lock_dir():
    Path("locks").mkdir()
    _, calls = traced(*WRITE, "--strategy", "lock-file", "--lock-dir", "locks", ranks=2)
    assert any(call.name == "lock" and call.path.startswith("sheaf-") for call in calls)
    assert listing("locks") == []
    assert "missing/sheaf-" in error_of(*WRITE, "--strategy", "lock-file", "--lock-dir", "missing")


def test_the_command_line_wins_over_a_settings_file():
    settings = {"compression": 404, "alignment": "8k", "preallocate": True, "same_page_merging": False}
    Path("settings.json").write_text(json.dumps({"schema_version": 1, "settings": settings}))
    used = record(*WRITE, "--alignment", 512, "--settings", "settings.json", "--no-preallocate")["settings"]
    assert [used[key] for key in settings] == [404, 512, False, False]


def test_separate_files():
    result = record(*WRITE, "--separate-files", "--threads", 2, ranks=2)
    assert listing() == result["outputs"] == [f"out.{writer}.root" for writer in range(4)]
    np.testing.assert_array_equal(np.concatenate([event_ids(name) for name in listing()]), np.arange(160000))
    assert result["file_bytes"] == sum(Path(name).stat().st_size for name in listing())


def test_the_root_baseline_writes_the_same_events():
    ours = record(*WRITE, "--threads", 2)
    digest = record("read", "out.root")["digest"]
    theirs = record(*WRITE, "--threads", 2, "--baseline", "root")
    assert b"SHEAFREC" not in Path("out.root").read_bytes()
    assert record("read", "out.root")["digest"] == digest
    assert theirs["uncompressed_bytes"] == ours["uncompressed_bytes"]
    assert theirs["payload_bytes"] == record("verify", "out.root")["payload_bytes"]
    assert "no option alignment" in error_of(*WRITE, "--baseline", "root", "--alignment", "1m", status=2)


@pytest.mark.parametrize(
    ("events", "fields"), [("nanoaod", 891), pytest.param("particles", 2, marks=pytest.mark.lengthy)]
)
def test_the_root_baseline_writes_the_same_events_of_an_experiment(events, fields):
    write = ("write", "--events", events, "--entries", 30)
    sheaf(*write, "-o", "out.root")
    sheaf(*write, "-o", "root.root", "--baseline", "root")
    assert record("read", "out.root")["digest"] == record("read", "root.root")["digest"]
    with uproot.open("out.root:Events") as ours, uproot.open("root.root:Events") as theirs:
        assert (len(ours.fields), ours.num_entries) == (fields, 30)
        assert [column.type for column in ours.column_records] == [column.type for column in theirs.column_records]


def test_a_device_is_written_in_place():
    try:
        os.mknod("null", 0o600 | stat.S_IFCHR, os.makedev(1, 3))
        Path("null").write_text("")
    except PermissionError:
        pytest.skip("making a device node needs root rights")
    write = ("write", "-o", "null", "--entries", 1000)
    result, calls = traced(*write, "--strategy", "lock-file", "--preallocate", "--sync-interval", "cluster", ranks=2)
    assert result["entries"] == 2000
    assert {call.name for call in calls if call.path == "null"} == {"pwrite"}
    for more in (("--separate-files", "--threads", 2), ("--baseline", "root")):
        sheaf(*write, *more)
    for refused in (("--direct-io",), ("--strategy", "lock-output"), ("--stripe-count", 2)):
        assert "is not a regular file" in error_of(*write, *refused, status=2)
    assert Path("null").is_char_device()
    assert listing() == ["null"]


def test_a_fifo_is_refused_and_left_alone():
    os.mkfifo("pipe")
    assert "needs seeking" in error_of("write", "-o", "pipe", "--entries", 10)
    assert Path("pipe").is_fifo()
    assert listing() == ["pipe"]


def test_direct_io_never_falls_back(tmp_path):
    in_memory = Path("/dev/shm") / f"{tmp_path.name}-{os.getpid()}.root"
    assert "does not offer Direct I/O" in error_of("write", "-o", in_memory, "--entries", 10, "--direct-io")
    assert not list(in_memory.parent.glob(in_memory.name + "*"))


def test_the_progress_bar_shows_on_a_terminal_only():
    assert sheaf(*WRITE).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run(["sheaf", *map(str, WRITE)], stderr=theirs, check=True, timeout=60)
    os.close(theirs)
    shown = os.read(ours, 65536)
    os.close(ours)
    assert b"100 %  40000 of 40000 entries" in shown
    assert shown.endswith(b"\r\x1b[K")


def test_adaptive_batches_are_the_same_events_for_uproot():
    common = ("write", "--entries", 300_000, "--cluster-size", "2m")
    stock = record(*common, "-o", "stock.root", "--codec", "stock")
    fast = record(*common, "-o", "fast.root", "--fill", "batch")
    assert (fast["settings"]["fill"], fast["settings"]["codec"]) == ("batch", "adaptive")
    assert fast["payload_bytes"] / 300_000 < 16.5 < stock["payload_bytes"] / 300_000 < 16.9
    with uproot.open("stock.root") as theirs, uproot.open("fast.root") as ours:
        assert ak.array_equal(ours["Events"].arrays(), theirs["Events"].arrays())


@pytest.mark.parametrize("strategy", ["local", "send-data"])
def test_a_long_output_leaves_the_page_cache_and_an_error_on_the_way_is_not_lost(strategy):
    long = ("write", "-o", "out.root", "--entries", 2_500_000, "--fill", "batch", "--compression", "none")
    long += ("--cluster-size", "8MiB", "--strategy", strategy)
    ranks = ranks_for(strategy)
    failure = error_of(*long, ranks=ranks, variables=fault("wait 5 0 .partial"))
    assert "cannot write 'out.root.partial': Input/output error" in failure
    assert not Path("out.root").exists()
    assert not [call for call in traced(*long, "--no-write-behind", ranks=ranks)[1] if call.name == "wait"]
