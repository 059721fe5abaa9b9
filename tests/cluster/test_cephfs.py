"""sheaf on CephFS, with a client on each node."""

import os
import signal
import subprocess
import time

import pytest
import uproot

from scripts.bench.soak.runs import wait_until_released
from tests.command import support
from tests.command.support import assert_each_event_once

from .login_node import TWO_NODES, osd_reads, record, run, wait_until_idle

KIB, MIB = 2**10, 2**20
STRATEGIES = [strategy for strategy in support.STRATEGIES if strategy != "local"]


def write(folder, *options, launcher=(), entries=1000):
    return record(folder, "write", "-o", folder / "out.root", "--entries", entries, *options, launcher=launcher)


@pytest.mark.parametrize("mode", [[], ["--direct-io"]], ids=["buffered", "direct"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_two_clients_write_one_correct_file(replicated, strategy, mode):
    # Without alignment, buffered neighbours on different nodes share pages of the kernel's cache.
    options = ["--strategy", strategy, "--threads=2", "--cluster-size=16k", *(mode or ["--alignment=1"])]
    written = write(replicated, *options, launcher=TWO_NODES, entries=20_000)
    assert (written["nodes"], written["layout"]["file_system"]) == (2, "cephfs")
    assert written["clusters"] >= 80
    run("srun", "-N1", "--nodelist=node2", "sheaf", "verify", replicated / "out.root")
    assert_each_event_once(replicated / "out.root", 80_000)
    assert sorted(path.name for path in replicated.iterdir()) == ["out.root", "record.json"]


def test_two_clients_list_the_pages_of_a_commit_and_of_a_recovery(replicated):
    write(replicated, "--page-size=64", "--cluster-size=100k", launcher=TWO_NODES, entries=40_000)
    names = ["out.root", "copied.root", "finished.root"]
    for source, result, how in zip(names, names[1:], ([], ["--in-place"]), strict=False):
        recovered = record(
            replicated, "recover", replicated / source, "-o", replicated / result, *how, launcher=TWO_NODES
        )
        assert recovered["entries"] == 80_000
    for name in ("out.root", "finished.root"):
        assert record(replicated, "verify", replicated / name)["entries"] == 80_000
        with uproot.open(replicated / name) as file:
            assert len(file["Events"].footer.cluster_group_records) == 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], (1, 4 * MIB, 4 * MIB, "replicated")),
        (
            ["--stripe-count=3", "--stripe-size=128k", "--object-size=1m", "--pool=erasure"],
            (3, 128 * KIB, MIB, "erasure"),
        ),
        (["--stripe-count=2"], (2, 4 * MIB, 4 * MIB, "replicated")),
        (["--stripe-size=3m"], (1, 3 * MIB, 6 * MIB, "replicated")),
        (["--object-size=1m"], (1, MIB, MIB, "replicated")),
        (["--object-size=32m"], (1, 4 * MIB, 32 * MIB, "replicated")),
    ],
)
def test_the_layout_is_set_and_recorded(replicated, options, expected):
    layout = write(replicated, *options, entries=30_000)["layout"]
    assert (layout["stripe_count"], layout["stripe_size"], layout["object_size"], layout["pool"]) == expected
    stored = os.getxattr(replicated / "out.root", "ceph.file.layout").decode()
    assert stored == "stripe_unit={1} stripe_count={0} object_size={2} pool={3}".format(*expected)
    assert_each_event_once(replicated / "out.root", 30_000)


def test_another_node_writes_with_the_layout_that_rank_0_set(replicated):
    options = ["--stripe-count=4", "--stripe-size=64k", "--pool=erasure", "--cluster-size=100k"]
    write(replicated, *options, launcher=TWO_NODES, entries=30_000)
    assert_each_event_once(replicated / "out.root", 60_000)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--pool=absent"], 1, "no such data pool"),
        (["--pool=metadata"], 1, "no such data pool"),
        (["--stripe-count=-1"], 2, "-1 is for Lustre"),
        (["--stripe-size=100k"], 2, "multiple of 64 KiB"),
        (["--stripe-size=192k", "--object-size=1m"], 2, "multiple of the stripe size, 192 KiB"),
    ],
)
def test_an_impossible_layout_is_refused_and_leaves_nothing(replicated, options, status, message):
    error = run("sheaf", "write", "-o", replicated / "out.root", "--entries=1", *options, status=status).stderr
    assert message in error
    assert error.count("\n") == 1
    assert not list(replicated.iterdir())


def test_alignment_is_the_stripe_width_of_an_erasure_coded_pool(erasure, replicated, monkeypatch):
    monkeypatch.setenv("CEPH_ARGS", "--client-mount-timeout=100 --rados-mon-op-timeout=100")
    assert write(erasure)["settings"]["alignment"] == 8 * KIB
    assert write(replicated)["settings"]["alignment"] == 64 * KIB
    assert write(replicated, "--pool=erasure")["settings"]["alignment"] == 8 * KIB
    assert "alignment      8 KiB" in run("sheaf", "probe", erasure).stdout


@pytest.mark.parametrize(
    "variables",
    [
        {"CEPH_CONF": "/run/local/absent.conf"},
        {"CEPH_ARGS": "--mon-host=[v2:127.0.0.1:3301]"},
        {"CEPH_ARGS": "--auth-client-required=cephx --keyring=/run/local/absent.keyring"},
    ],
    ids=["no configuration", "no answer", "no key"],
)
def test_alignment_is_64_kib_without_the_monitors(erasure, variables):
    done = run("sheaf", "probe", erasure, env=os.environ | variables)
    assert "alignment      64 KiB" in done.stdout
    assert done.stderr == ""


def wait_until_longer(path, size, writer):
    deadline = time.monotonic() + 90
    while not (path.exists() and path.stat().st_size > size):
        assert writer.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.1)


def reads_during_100_clusters(folder, *options, tries):
    """Counts from the middle of a run, because commit rewrites the header and cuts the file within a stripe.

    The counters cover all pools, and Ceph's own work adds a few reads now and then. The writer's would be in every
    stretch, so the quietest of up to `tries` counts.
    """
    command = ["sheaf", "write", "-o", folder / "out.root", "--entries=100000000", "--cluster-size=64k", "--direct-io"]
    partial = folder / "out.root.partial"
    with subprocess.Popen([*TWO_NODES, *command, *options]) as writer:
        try:
            wait_until_longer(partial, MIB, writer)
            stretches = []
            while len(stretches) < tries and 0 not in stretches:
                before = osd_reads()
                wait_until_longer(partial, partial.stat().st_size + 100 * 72 * KIB, writer)
                stretches.append(osd_reads() - before)
            print(f"OSD reads with {' '.join(options) or 'the defaults'}: {stretches}")
            return min(stretches)
        finally:
            writer.terminate()
            wait_until_idle()


@pytest.mark.parametrize("options", [[], ["--alignment=64k", "--strategy=one-sided"]], ids=["auto", "64 KiB"])
def test_aligned_writing_causes_no_read_modify_write(erasure, options):
    assert reads_during_100_clusters(erasure, *options, tries=20) == 0


def test_writing_half_stripes_causes_read_modify_write(erasure):
    assert reads_during_100_clusters(erasure, "--alignment=4k", tries=2) >= 50


def test_a_live_file_is_safe_from_other_nodes_until_its_writer_dies(replicated):
    output, partial = replicated / "out.root", replicated / "out.root.partial"
    command = ["sheaf", "write", "-o", output, "--cluster-size=64k", "--sync-interval=cluster"]
    recover = ["srun", "-N1", "sheaf", "recover", partial, "-o", replicated / "saved.root"]
    with subprocess.Popen([*command, "--entries=100000000"]) as writer:
        try:
            wait_until_longer(partial, MIB, writer)
            writer.send_signal(signal.SIGSTOP)
            assert "another job is writing" in run("srun", "-N1", *command, "--entries=1", status=1).stderr
            assert "still writing" in run(*recover, status=1).stderr
        finally:
            writer.kill()
    wait_until_released(partial)
    run(*recover)
    with uproot.open(replicated / "saved.root") as file:
        saved = file["Events"].num_entries
    assert saved > 0
    assert_each_event_once(replicated / "saved.root", saved)
