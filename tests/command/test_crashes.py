"""Jobs that are killed, stopped or out of space, and what is left of them."""

import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest

from tests.command.root_checks import assert_map_walks_all_keys, assert_valid, update
from tests.command.support import (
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
    wait_until_released,
)

# Would run for hours. Each test also shows that the job ends.
ENDLESS = 10**11
WRITE = ("write", "-o", "out.root", "--entries", ENDLESS, "--cluster-size", "40k", "--compression", 501)
PARTIAL = Path("out.root.partial")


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


def test_sigint_stops_a_copy_and_publishes_nothing():
    sheaf("write", "-o", "in.root", "--entries", 200000, "--cluster-size", "10k")
    job = start("sheaf", "copy", "in.root", "-o", "out.root", variables=fault("pwrite stop 9 .partial"))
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

    rules = [f"pwrite kill {n} .partial" for n in range(8)] + ["fsync kill 1 .partial", "rename kill 0 .partial"]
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
