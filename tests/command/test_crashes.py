"""Jobs that are killed, stopped or out of space, and what is left of them."""

import os
import re
import resource
import signal
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from scripts.bench.soak.runs import wait_until_released
from tests.command.root_checks import assert_map_walks_all_keys, assert_valid, update
from tests.command.support import (
    SOURCE,
    STRATEGIES,
    error_of,
    event_ids,
    fault,
    finish,
    listing,
    ranks_for,
    record,
    run,
    sheaf,
    start,
)

# Would run for hours. Each test also shows that the job ends.
ENDLESS = 10**11
WRITE = ("write", "-o", "out.root", "--entries", ENDLESS, "--cluster-size", "40k", "--compression", 501)
PARTIAL = Path("out.root.partial")


def wait_for_stopped_rank(job):
    while job.poll() is None:
        for rank in psutil.Process(job.pid).children():
            if rank.status() == psutil.STATUS_STOPPED:
                return rank
        time.sleep(0.02)
    raise AssertionError(finish(job))


def recover(*more):
    """Checks the events against the report, and returns it. Each writer's are its first, without a gap."""
    before = PARTIAL.read_bytes()
    report = record("recover", PARTIAL, "-o", "saved.root", *more)
    assert "--in-place" in more or PARTIAL.read_bytes() == before
    ids = event_ids("saved.root")
    writers, counts = np.unique(ids // ENDLESS, return_counts=True)
    assert sorted(counts) == sorted(writer["entries"] for writer in report["writers"])
    for writer, count in zip(writers, counts, strict=True):
        np.testing.assert_array_equal(ids[ids // ENDLESS == writer] % ENDLESS, np.arange(count))
    return report


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_killed_rank_loses_only_clusters_in_flight(strategy):
    Path("out.root").write_text("the old file")
    ranks = ranks_for(strategy)
    victim = 0 if strategy == "send-data" else ranks - 1
    variables = fault("pwrite kill 40 .partial", rank=victim, log="calls.log")
    assert sheaf(*WRITE, "--strategy", strategy, ranks=ranks, variables=variables, status=None).returncode != 0
    wait_until_released(PARTIAL)
    assert Path("out.root").read_text() == "the old file"

    # Each full cluster is one long write, and the last of each rank may not have happened. A rank that the launcher
    # tells to stop may add a short one.
    calls = [line.split() for line in Path("calls.log").read_text().splitlines()]
    started = sum(call[1] == "pwrite" and call[-1].endswith(".partial") and int(call[3]) > 8192 for call in calls)
    assert 10 < started - ranks <= recover()["clusters"] <= started + ranks - 1
    assert_valid("saved.root")

    rerun = sheaf("write", "-o", "out.root", "--entries", 10, "--strategy", strategy, ranks=ranks)
    assert "it is now 'out.root.partial.1'" in rerun.stderr
    assert listing() == ["calls.log", "out.root", "out.root.partial.1", "saved.root"]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_io_error_on_one_rank_ends_the_job(strategy):
    ranks = ranks_for(strategy)
    victim = 0 if strategy == "send-data" else ranks - 1
    variables = fault("pwrite 5 20 .partial", rank=victim)
    error = error_of(*WRITE, "--strategy", strategy, "--threads", 2, ranks=ranks, variables=variables)
    assert "Input/output error" in error
    assert ranks == 1 or f"rank {victim}: " in error
    assert "'sheaf recover' saves the complete clusters in 'out.root.partial'" in error
    assert listing() == [PARTIAL.name]
    assert recover("--in-place")["clusters"] >= 8


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_sigterm_writes_out_what_was_filled(strategy):
    # The signal comes with the schema, and no cluster would fill up for a long time.
    ranks = ranks_for(strategy)
    arguments = (*WRITE, "--strategy", strategy, "--cluster-size", "60g", "--threads", 2)
    assert "stopped by SIGTERM" in error_of(*arguments, ranks=ranks, variables=fault("pwrite term 1 .partial", rank=0))
    assert [writer["clusters"] for writer in recover()["writers"]] == [1] * 2 * ranks


def test_a_file_size_limit_is_an_error_like_any_other():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    assert "File too large" in error_of(*WRITE, preexec_fn=limit)
    assert recover()["clusters"] >= 20


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_full_disk(strategy):
    if run("unshare", "--mount", "--map-root-user", "true", status=None).returncode != 0:
        pytest.skip("a small file system needs a mount namespace")
    Path("disk").mkdir()
    script = 'mount -t tmpfs -o size=2m none disk && cd disk && { "$@"; status=$?; cp *.partial ..; exit $status; }'
    job = start(
        "sheaf",
        *WRITE,
        "--strategy",
        strategy,
        ranks=ranks_for(strategy),
        wrapper=("unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"),
    )
    result = finish(job)
    assert result.returncode == 1
    assert "No space left on device" in result.stderr
    assert recover()["clusters"] >= 40


def test_a_second_job_is_refused_until_the_first_is_gone():
    first = start("sheaf", *WRITE, variables=fault("pwrite stop 5 .partial"))
    try:
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        assert "another job is writing 'out.root.partial'" in error_of(
            "write", "-o", "out.root", "--entries", 1, ranks=2
        )
        assert "still writing" in error_of("recover", PARTIAL, "-o", "saved.root")
    finally:
        first.kill()
        finish(first)
    assert recover()["clusters"] == 3


def test_a_file_is_live_while_any_rank_is():
    """The launcher is suspended, so that it lets the other rank live, as Slurm does by default."""
    finite = ("write", "-o", "out.root", "--entries", 20_000, *WRITE[5:])
    job = start("sheaf", *finite, ranks=2, variables=fault("pwrite stop 3 .partial", rank=1))
    launcher = psutil.Process(job.pid)
    ranks = []
    try:
        survivor = wait_for_stopped_rank(job)
        ranks = launcher.children()
        launcher.suspend()
        (first,) = (rank for rank in ranks if rank != survivor)
        first.kill()
        while first.status() != psutil.STATUS_ZOMBIE or first.num_threads() > 1:
            time.sleep(0.01)
        assert "still writing" in error_of("recover", PARTIAL, "-o", "saved.root", "--in-place")
        assert "another job is writing" in error_of("write", "-o", "out.root", "--entries", 1)
    finally:
        for rank in ranks:
            rank.kill()
        launcher.resume()
        job.terminate()
        finish(job)


@pytest.mark.parametrize("harm", ["cut", "remove"])
def test_ranks_notice_what_happens_to_their_file(harm):
    arguments = ("write", "-o", "out.root", "--entries", ENDLESS if harm == "remove" else 20_000, *WRITE[5:])
    job = start("sheaf", *arguments, ranks=2, variables=fault("pwrite stop 3 .partial", rank=1))
    stopped = wait_for_stopped_rank(job)
    if harm == "cut":
        os.truncate(PARTIAL, 10_000)
    else:
        PARTIAL.unlink()
    stopped.resume()
    ended = finish(job)
    assert ended.returncode == 1
    assert not Path("out.root").exists()
    if harm == "cut":
        assert "was changed while it was being written" in ended.stderr
    else:
        Path(re.search(r"was removed .* clusters in '(.*)'", ended.stderr)[1]).rename(PARTIAL)
        assert recover()["clusters"] >= 4


@pytest.mark.parametrize("harm", ["cut", "remove"])
def test_roots_own_writer_is_watched_too(harm):
    arguments = ("write", "-o", "out.root", "--entries", 20_000, "--baseline", "root")
    job = start("sheaf", *arguments, variables=fault("fsync stop 0 .partial"))
    os.waitid(os.P_PID, job.pid, os.WSTOPPED)
    if harm == "cut":
        size = PARTIAL.stat().st_size
        os.truncate(PARTIAL, size // 2)
        os.truncate(PARTIAL, size)
    else:
        PARTIAL.unlink()
    job.send_signal(signal.SIGCONT)
    ended = finish(job)
    assert ended.returncode == 1
    assert listing() == ([] if harm == "cut" else ["out.root.partial.saved.1"])
    assert (
        "was changed while ROOT wrote it" in ended.stderr if harm == "cut" else len(event_ids(listing()[0])) == 20_000
    )


def test_readers_refuse_a_partial_file_at_once():
    sheaf(*WRITE, variables=fault("pwrite kill 30 .partial"), status=-signal.SIGKILL)
    assert "no RNTuple named 'Events'" in run("sheaf-plain-reader", PARTIAL, status=1, limit=30).stderr
    program = "import sheaf, sys; sheaf.open_reader('Events', sys.argv[1])"
    released = SOURCE / "tests/fixtures/record-v1.root.partial"
    assert "was never committed" in run(sys.executable, "-c", program, released, status=1, limit=60).stderr


def test_sigint_stops_a_copy_and_publishes_nothing():
    sheaf("write", "-o", "in.root", "--entries", 200000, "--cluster-size", "10k")
    job = start(
        "sheaf", "copy", "in.root", "-o", "out.root", "--keep-clusters", variables=fault("pwrite stop 9 .partial")
    )
    os.waitid(os.P_PID, job.pid, os.WSTOPPED)
    job.send_signal(signal.SIGINT)
    job.send_signal(signal.SIGCONT)
    assert "stopped by SIGINT" in finish(job).stderr
    assert listing() == ["in.root", PARTIAL.name]


def test_recovery_in_place_can_be_killed_at_any_step(root):
    sheaf(*WRITE, variables=fault("pwrite kill 7 .partial"), status=-signal.SIGKILL)
    damaged = bytearray(PARTIAL.read_bytes())
    damaged[60000:70000] = bytes(10000)
    PARTIAL.write_bytes(damaged)
    sheaf("recover", PARTIAL, "-o", "saved.root")
    expected = event_ids("saved.root")

    rules = [f"pwrite kill {n} .partial" for n in range(7)] + ["fsync kill 1 .partial", "rename kill 0 .partial"]
    for rule in rules:
        sheaf("recover", PARTIAL, "-o", "out.root", "--in-place", variables=fault(rule), status=-signal.SIGKILL)
        assert not Path("out.root").exists()
    sheaf("recover", PARTIAL, "-o", "out.root", "--in-place")
    assert_map_walks_all_keys(root, Path("out.root"))
    update(root, Path("out.root"))
    assert_valid("out.root")
    np.testing.assert_array_equal(event_ids("out.root"), expected)
    assert len(expected) > 0


@pytest.mark.parametrize("how", [("--strategy", "send-metadata"), ("--strategy", "one-sided", "--direct-io")])
def test_a_rank_that_is_killed_while_it_writes_behind(how):
    large = ("write", "-o", "out.root", "--entries", ENDLESS, "--cluster-size", "400k", *how)
    assert sheaf(*large, ranks=2, variables=fault("pwrite kill 5 .partial", rank=1), status=None).returncode != 0
    wait_until_released(PARTIAL)
    assert [writer["clusters"] for writer in recover()["writers"] if writer["rank"] == 1] == [5]
