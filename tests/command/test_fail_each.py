"""One rank fails once at each place where sheaf allocates, starts a thread or calls the system, until Commit."""

import os
import re
from pathlib import Path

import pytest

from tests.command.support import STRATEGIES, error_of, listing, preloading, ranks_for, run

CAUSE = "out of memory|std::bad_alloc|Input/output error|Resource temporarily unavailable"
# Allocations of fewer bytes are left out. With 1 it tries some thousand more places, and takes many minutes.
SMALLEST = os.environ.get("SHEAF_TEST_SMALLEST_ALLOCATION", "2000")


# What differs between the strategies is little, so the quick runs take one that sends, one that locks, and one alone.
@pytest.mark.parametrize(
    "strategy",
    [
        s if s in ("send-length", "lock-output", "local") else pytest.param(s, marks=pytest.mark.lengthy)
        for s in STRATEGIES
    ],
)
def test_all_ranks_end_within_ten_seconds_and_name_the_cause(strategy):
    ranks = ranks_for(strategy)
    options = ("strategy", strategy, "sync_interval", 60, "preallocate", "on")
    while True:
        result = run("sheaf-fail-each", "folder", SMALLEST, *options, ranks=ranks, status=None, limit=1800)
        # A failure that the ranks could agree on is an error on each. Any other ends the job.
        assert [line for line in result.stdout.splitlines() if not re.match(f"failed: .*({CAUSE})", line)] == []
        if result.returncode == 0:
            break
        assert "Alarm clock" not in result.stderr, Path("tried.0").read_text()
        assert re.search(rf"sheaf: rank \d: .*({CAUSE}).*; ending the job|what\(\):  std::bad_alloc", result.stderr)
    for rank in range(ranks):
        calls = {line.split()[1] for line in Path(f"tried.{rank}").read_text().splitlines()}
        assert calls >= {"new", "aligned_alloc", "pthread_create", "open", "close"}


def test_a_buffer_that_rank_0_cannot_get_fails_every_rank():
    limited = ("bash", "-c", 'ulimit -v 3500000 && exec "$@"', "bash")
    options = ("--strategy", "send-data", "--buffer-size", "4GiB")
    error = error_of("write", "-o", "out.root", "--entries", 10, *options, ranks=2, wrapper=limited, limit=60)
    assert error == "sheaf: rank 0: out of memory"
    assert listing() == []


@pytest.mark.parametrize("rule", ["1 1", "3 0"], ids=["before the file", "while the workers fill"])
def test_the_command_ends_when_one_rank_drops_out_of_its_own_meetings(rule):
    variables = preloading("libsheaf-mpi-faults.so") | {"SHEAF_FAULT_REDUCTION": rule}
    error = error_of("write", "-o", "/dev/null", "--entries", 10**11, ranks=2, variables=variables, limit=60)
    assert re.fullmatch("sheaf: rank 1: MPI failed .*out of memory; ending the job, .*", error)
