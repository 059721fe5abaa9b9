"""A killed copy or skim goes on with other ranks, and gives what an undisturbed one does."""

import os
import shutil
import signal
from pathlib import Path

import awkward as ak
import pytest

from scripts.bench.soak.runs import wait_until_released
from tests.command import independent
from tests.command.root_checks import assert_valid
from tests.command.support import SOURCE, arrays_of, error_of, event_ids, fault, listing, record, sheaf

PARTIAL = Path("out.root.partial")


def killed(*arguments, rule, **options):
    result = sheaf(*arguments, variables=fault(f"{rule} .partial", rank=0), status=None, **options)
    assert result.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL), result.stderr
    for partial in Path().glob("*.partial"):
        wait_until_released(partial)


def test_a_copy_of_trees_and_rntuples_is_resumed_three_times(generated):
    inputs = [generated("b2hhh", "ttree"), generated("b2hhh")]
    copy = ("copy", *inputs, "-o", "out.root", "--cluster-size", "1MB", "--compression", "zstd:1")
    killed(*copy, "--threads", 3, "--no-write-behind", rule="pwrite kill 6")
    killed(*copy, "--resume", "--strategy", "lock-output", "--direct-io", ranks=2, rule="pwrite kill 7")
    killed(*copy, "--resume", rule="rename kill 0")
    assert record(*copy, "--resume", "--threads", 2)["resumed_entries"] == 120_000
    assert listing() == ["out.root"]
    wanted = ak.concatenate([arrays_of(path, "DecayTree") for path in inputs])
    assert ak.array_equal(arrays_of("out.root", "DecayTree"), wanted)
    assert_valid("out.root")


def test_what_a_resume_left_out_does_not_come_back_and_other_jobs_are_refused(events):
    source = Path(shutil.copy(events.path, "in.root"))
    copy = ("copy", source, "-o", "out.root", "--resume", "--keep-clusters")
    killed(*copy, rule="pwrite kill 9")
    intact = PARTIAL.read_bytes()
    for more, message in (
        (("--compression", "lz4"), "option compression was the default, and is now 404"),
        (("--columns", "eventId"), "other datasets or columns"),
        (("--", source), "number of inputs was 1, and is now 2"),
    ):
        assert message in error_of(
            "copy", "-o", "out.root", "--resume", source, *(word for word in more if word != "--")
        )
    written = source.stat()
    source.touch()
    assert "'in.root' has changed" in error_of(*copy)
    assert PARTIAL.read_bytes() == intact
    assert b"in.root" not in intact
    os.utime(source, ns=(written.st_atime_ns, written.st_mtime_ns))

    # The end of a cluster arrives late, as from a node that was thought dead.
    late = intact.index(b"SHEAFREC", 40_000) + 5000
    PARTIAL.write_bytes(intact[:late] + bytes(100) + intact[late + 100 :])
    assert 0 < record(*copy)["resumed_entries"] < events.entries
    with Path("out.root").open("r+b") as file:
        file.seek(late)
        file.write(intact[late : late + 100])
    sheaf("recover", "out.root", "-o", "again.root")
    for path in ("out.root", "again.root"):
        assert event_ids(path).tolist() == list(range(events.entries))
        assert_valid(path)


def test_a_file_of_version_1_is_left_for_recover(events):
    shutil.copy(SOURCE / "tests/fixtures/record-v1.root.partial", PARTIAL)
    assert "does not say which job wrote it" in error_of("copy", events.path, "-o", "out.root", "--resume")
    assert "only a file" in error_of("copy", events.path, "-o", "dir://store", "--resume", status=2)
    assert listing() == [PARTIAL.name]


@pytest.mark.parametrize(("mode", "outputs"), [("parallel", ["out.root"]), ("separate", ["out.0.root", "out.1.root"])])
def test_a_skim_is_resumed_after_the_last_event_that_it_kept(generated, mode, outputs):
    inputs = [generated("nanoaod"), generated("nanoaod", "ttree")]
    skim = ("skim", *inputs, "-o", "out.root", "--cluster-size", "8k", "--mode", mode, "--resume")
    killed(*skim, "--threads", 2, rule="pwrite kill 8")
    assert 0 < record(*skim, ranks=2 if mode == "parallel" else 1)["resumed_entries"] < 3000
    assert independent.events_of(*outputs) == independent.skim(*inputs)
