"""`sheaf write --seconds`, and a folder's settings under the command."""

import json
from pathlib import Path

import pytest

from .support import error_of, event_ids, record

TIMED = ("write", "-o", "out.root", "--seconds", "0.05")


def test_writers_fill_for_a_time_and_every_entry_is_in_the_file():
    result = record(*TIMED, "--threads", 2, ranks=2)
    ids = event_ids("out.root")
    assert len(set(map(int, ids))) == len(ids) == result["entries"] > 0
    assert result["seconds"] >= 0.05 + result["phases"]["sync"]
    assert result["settings"]["seconds"] == 0.05


@pytest.mark.parametrize(
    ("options", "name"), [(["--baseline", "root"], "out.root"), (["--separate-files", "--fill", "batch"], "out.0.root")]
)
def test_so_do_the_writers_that_are_compared(options, name):
    assert record(*TIMED, *options)["entries"] == len(event_ids(name)) > 0


def test_entries_end_a_timed_write_early_and_a_time_is_positive():
    assert record("write", "-o", "out.root", "--seconds", "1000 s", "--entries", 10)["entries"] == 10
    assert "not a number above 0" in error_of("write", "-o", "out.root", "--seconds", "nan", status=2)


def test_ranks_take_a_folders_settings_by_their_writers_and_the_record_names_each_source():
    tuned = {"strategy": "one-sided", "alignment": 8192, "stripe_count": 4, "direct_io": True}
    entries = [{"writers": 2, "settings": {}}, {"writers": 4, "settings": tuned}]
    (file := Path(".sheaf-settings.json").absolute()).write_text(json.dumps({"settings": {}, "by_writers": entries}))
    file.chmod(0o644)
    command = ("write", "-o", "out.root", "--entries", 100, "--no-direct-io")
    result = record(*command, "--threads", 2, ranks=2)
    assert [result["settings"][key] for key in tuned] == ["one-sided", 8192, None, False]
    assert [result["setting_sources"][key] for key in tuned] == [str(file), str(file), "default", "command line"]
    assert "cannot set stripes" in result["passed_over"]["stripe_count"]
    assert len(event_ids("out.root")) == 400
    off = record(*command, "--threads", 4, variables={"SHEAF_FOLDER_SETTINGS": "off"})
    assert off["settings"]["alignment"] == 4096
