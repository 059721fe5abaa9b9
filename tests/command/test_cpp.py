"""Runs the GoogleTest programs."""

import re

import pytest

from tests.command.support import STRATEGIES, google_test, run


def test_one_process(tmp_path):
    google_test("sheaf-tests", tmp_path=tmp_path)


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_three_ranks(strategy, tmp_path):
    google_test("sheaf-mpi-tests", f"--gtest_filter=*/{strategy.replace('-', '_')}", ranks=3, tmp_path=tmp_path)


def test_random_round_trips(tmp_path):
    google_test("sheaf-mpi-tests", "--gtest_filter=RoundTrip.*", ranks=3, tmp_path=tmp_path)


def test_objects_tasks_page_lists_and_recovery_on_several_ranks(tmp_path):
    google_test("sheaf-mpi-tests", "--gtest_filter=Objects.*:Tasks.*:Shared*.*", ranks=3, tmp_path=tmp_path)


def test_ranks_that_drop_a_file_over_a_disagreement_say_what_it_was(tmp_path):
    arguments = ("--gtest_also_run_disabled_tests", "--gtest_filter=*ADisagreementIsPrinted*")
    result = run("sheaf-mpi-tests", *arguments, ranks=2, variables={"SHEAF_TEST_DIR": tmp_path}, status=None, limit=60)
    assert result.returncode != 0
    assert "has 'Other' where rank 0 has 'Events'" in result.stderr


def test_thread_levels(tmp_path):
    arguments = ("--gtest_also_run_disabled_tests", "--gtest_filter=*ThreadLevel*")
    google_test("sheaf-mpi-tests", *arguments, ranks=2, variables={"SHEAF_TEST_FUNNELED": 1}, tmp_path=tmp_path)


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_an_abandoned_file_ends_the_job(strategy, tmp_path):
    arguments = ("--gtest_also_run_disabled_tests", f"--gtest_filter=*Abandoned*/{strategy.replace('-', '_')}")
    result = run("sheaf-mpi-tests", *arguments, ranks=2, variables={"SHEAF_TEST_DIR": tmp_path}, status=None, limit=60)
    assert result.returncode != 0
    assert re.search("rank 1 dropped .* without Commit or Abort while an exception was thrown", result.stderr)
    assert "not caught in time" in result.stderr
    assert list(tmp_path.glob("*/out.root.partial"))
    assert not list(tmp_path.glob("*/out.root"))
