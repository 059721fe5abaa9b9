import json
import sys
from pathlib import Path

import pytest

from tests.command.support import error_of, listing, record, run, sheaf

WRITE = ("write", "-o", "out.root", "--entries", 10)


@pytest.mark.parametrize(
    "command",
    ["write", "copy", "read", "verify", "recover", "probe", "generate", "skim", "simulate", "analyze", "describe"],
)
def test_help_has_examples(command):
    assert f"sheaf {command} " in sheaf(command, "--help").stdout.split("Examples:")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "name a command"),
        (("wirte",), "the commands are write, copy"),
        (("write", "-o", "out.root"), "--entries is required"),
        ((*WRITE, "--threads", 0), "not in range [1 - 4096]"),
        (("write", "-o", "out.root", "--entries", "-1"), "not a whole number from 0"),
        ((*WRITE, "--alignment", 0), "alignment: 0 is outside the allowed range, 1 to 512 MiB"),
        ((*WRITE, "--page-size", "large"), "page-size: 'large' is not a size"),
        ((*WRITE, "--codec", "other"), "codec: 'other' is not one of auto, stock, adaptive"),
        ((*WRITE, "--stripe-size", "1m"), "stripe"),
        ((*WRITE, "--settings", "missing.json"), "settings file 'missing.json'"),
        ((*WRITE, "--settings", "two\nlines"), "No such file or directory"),
        ((*WRITE, "--json", "./out.root"), "--json would overwrite"),
        (
            ("write", "-o", "ftp://name", "--entries", 1),
            "a path, or of the form root://HOST//PATH, dir://PATH, daos://POOL/CONTAINER/NAME, ",
        ),
        (
            ("read", "ftp://name"),
            "a path, or starts with root://, http(s)://, dav(s)://, dir://, daos://, rados:// or s3://",
        ),
        (("read", "in.root", "--cache-kind", "journal"), "cache-kind needs the option cache"),
        (("read", "in.root", "--trace", "in.root"), "--trace would overwrite"),
        (("cache", "prune", "cache"), "needs --limit"),
    ],
)
def test_wrong_usage(arguments, cause):
    assert cause in error_of(*arguments, status=2)
    assert listing() == []


def test_ranks_give_one_error_and_one_status():
    assert "is for one process" in error_of(*WRITE, "--strategy", "local", ranks=2, status=2)
    assert "No such file or directory" in error_of("write", "-o", "missing/out.root", "--entries", 1, ranks=2)
    assert listing() == []


def test_an_unwritable_record_fails_before_the_work():
    assert "cannot write the record" in error_of(*WRITE, "--json", "missing/result.json")
    assert listing() == []


def test_a_folder_is_no_output():
    Path("out.root").mkdir()
    assert "it is a folder" in error_of(*WRITE)


def test_tasks_that_mpi_does_not_join_write_nothing():
    assert "started 2 tasks, but MPI sees 1" in error_of(*WRITE, variables={"SLURM_STEP_NUM_TASKS": 2})
    assert listing() == []


def test_one_sided_starts_mpi_by_itself():
    assert record(*WRITE, "--strategy", "one-sided")["entries"] == 10


def test_probe():
    found = record("probe", ".", ranks=2)
    assert [found[key] for key in ("direct_io", "locks", "preallocate", "shared", "ranks")] == [True] * 4 + [2]
    assert found["free_bytes"] > 0
    assert listing() == []
    in_memory = record("probe", "/dev/shm")
    assert (in_memory["file_system"], in_memory["direct_io"]) == ("tmpfs", False)
    assert "No such file or directory" in error_of("probe", "missing")


def test_an_mpi_without_windows_fails_at_open():
    without = {"OMPI_MCA_osc": "monitoring"}  # Open MPI's one component that cannot serve a window by itself.
    error = error_of(*WRITE, "--strategy", "one-sided", ranks=2, variables=without)
    assert "the window that the strategy one-sided needs" in error
    assert listing() == []


@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
def test_an_answer_that_cannot_be_printed_is_a_failure(events, redirection):
    for words in (["read", events.path, "--trace", "trace.csv"], ["verify", events.path], ["describe"], ["--help"]):
        result = run("sh", "-c", f'exec sheaf "$@" {redirection}', "sh", *words, status=1)
        assert "standard output is full or closed" in result.stderr
    assert "digest" not in Path("trace.csv").read_text()


def test_the_peak_memory_is_not_the_parents(events):
    parent = "import os, sys; held = b'x' * 600_000_000; os.execvp('sheaf', ['sheaf', *sys.argv[1:]])"
    run(sys.executable, "-c", parent, "verify", events.path, "--json", "record.json")
    assert 10e6 < json.loads(Path("record.json").read_text())["peak_rss_bytes"] < 500e6


def test_a_name_in_the_trace_is_no_formula(events):
    Path("=cmd.root").symlink_to(events.path)
    sheaf("read", "=cmd.root", "--trace", "trace.csv")
    assert {line.split(",")[4] for line in Path("trace.csv").read_text().splitlines()[1:]} == {"./=cmd.root"}
