"""Damaged and foreign input gets one clear line, never a crash."""

import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot

from tests.command.root_checks import assert_valid
from tests.command.sample_files import BROKEN_CHAIN, EMPTY_BASKET, NAMES, PHYSLITE, WITHOUT_DICTIONARIES
from tests.command.support import SOURCE, error_of, event_ids, listing, record, sheaf

FIXTURES = SOURCE / "tests/fixtures"
COMMANDS = [("verify",), ("read",), ("copy", "-o", "out.root"), ("recover", "-o", "out.root")]


@pytest.fixture
def good():
    sheaf("write", "-o", "good.root", "--entries", 3000, "--cluster-size", "10k", "--alignment", 1)
    return Path("good.root").read_bytes()


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_what_is_no_root_file(command):
    Path("empty").touch()
    Path("text").write_text("not a ROOT file\n" * 100)
    Path("stub").write_bytes(b"root\0\0")
    Path("folder").mkdir()
    os.mkfifo("pipe")
    before = listing()
    for name, cause in {
        "missing": "No such file or directory",
        "empty": "the file is empty",
        "text": "not a ROOT file",
        "stub": "header is cut short",
        "folder": "it is a folder",
        "pipe": "not a regular file",
    }.items():
        error = error_of(*command, name)
        assert cause in error
        assert f"'{name}'" in error
    assert listing() == before


@pytest.mark.parametrize("command", COMMANDS[:3], ids=lambda command: command[0])
def test_truncated_unfinished_and_damaged_files(command, good):
    Path("cut.root").write_bytes(good[:-1])
    assert f"truncated: it has {len(good) - 1} of its {len(good)} bytes" in error_of(*command, "cut.root")
    assert "never committed; 'sheaf recover'" in error_of(*command, FIXTURES / "record-v1.root.partial")
    with uproot.open("good.root") as file:
        offset = file["Events"].page_link_list[-1][2].pages[0].locator.offset
    Path("flipped.root").write_bytes(good[:offset] + bytes([good[offset] ^ 1]) + good[offset + 1 :])
    assert f"checksum of the page at offset {offset} is wrong" in error_of(*command, "flipped.root", ranks=2)
    assert not Path("out.root").exists()


def test_unknown_names_list_those_that_exist(good):
    for command in COMMANDS[1:3]:
        assert "the datasets are Events" in error_of(*command, "good.root", "--dataset", "events")
        assert "its columns are eventId, particles" in error_of(*command, "good.root", "--columns", "pt")


def test_the_names_in_files_of_other_writers_are_listed(samples):
    assert "its columns are NJet, Jet_Px" in error_of("read", samples / "uproot-HZZ.root", "--columns", "pt")
    assert "EventData, EventTag" in error_of("read", samples / PHYSLITE, status=2)


def test_recover_refuses_a_file_of_another_writer(samples):
    assert "sheaf did not write it" in error_of("recover", samples / "uproot-HZZ.root", "-o", "out.root")
    assert listing() == []


def test_recover_refuses_what_it_cannot_help(good):
    assert "is also the input" in error_of("recover", "good.root", "-o", "./good.root", status=2)
    Path("head.root").write_bytes(good[: good.index(b"SHEAFREC") + 50])
    assert "no intact schema" in error_of("recover", "head.root", "-o", "out.root")
    assert listing() == ["good.root", "head.root"]


def test_verify_finds_a_broken_key_chain_and_a_damaged_record(good):
    record_at = good.rindex(b"SHEAFREC")
    for offset, cause in {
        record_at - 39: "key",
        record_at + 60: "checksum of a record",
        record_at: "its records",
    }.items():
        Path("bad.root").write_bytes(good[:offset] + bytes([good[offset] ^ 4]) + good[offset + 1 :])
        assert cause in error_of("verify", "bad.root")


def test_files_of_other_writers_verify(samples):
    for name in (*NAMES, *WITHOUT_DICTIONARIES, EMPTY_BASKET):
        assert_valid(samples / name)
    assert "the key at offset 10048 is damaged" in error_of("verify", samples / BROKEN_CHAIN)


def test_a_damaged_tree(samples):
    whole = (samples / "uproot-HZZ.root").read_bytes()
    with uproot.open(samples / "uproot-HZZ.root") as file:
        places = [int(file["events/Jet_Px"].member("fBasketSeek")[0]) + 200, file.key("events").fSeekKey + 200]
    for offset, cause in zip(
        places, ("of branch 'Jet_Px': its data is damaged", "'events' in 'bad.root'"), strict=True
    ):
        Path("bad.root").write_bytes(whole[:offset] + bytes(50) + whole[offset + 50 :])
        for command in COMMANDS[1:3]:
            assert cause in error_of(*command, "bad.root")
    assert not Path("out.root").exists()


def test_damage_that_would_crash_root_is_named():
    with uproot.recreate("tree.root", compression=None) as file:
        file.mktree("T", {"x": "float32"}).extend({"x": np.arange(100, dtype="f4")})
    whole = Path("tree.root").read_bytes()
    # ROOT would use a plain object as a branch.
    Path("bad.root").write_bytes(whole.replace(b"\xffTBranch\0", b"\xffTObject\0", 1))
    for command in COMMANDS[1:3]:
        assert "is damaged: a TObject stands for a branch" in error_of(*command, "bad.root")
    assert not Path("out.root").exists()


def test_random_damage_never_gives_wrong_values(good):
    digest = record("read", "good.root")["digest"]
    generator = random.Random(1)
    for _ in range(20):
        # Mostly the header and the tail, where lengths and offsets are.
        offset = generator.choice([generator.randrange(400), len(good) - generator.randrange(1, 1800)])
        Path("bad.root").write_bytes(good[:offset] + generator.randbytes(4) + good[offset + 4 :])
        result = sheaf("read", "bad.root", status=None)
        assert digest in result.stdout or (result.returncode, result.stderr.count("\n")) == (1, 1), offset


def test_the_first_format_version_still_opens():
    """The fixtures never change. Every later version must pass this."""
    assert record("read", FIXTURES / "record-v1.root")["digest"] == "82bba938404341cd"
    assert_valid(FIXTURES / "record-v1.root")
    shutil.copyfile(FIXTURES / "record-v1.root.partial", "in-place.partial")
    for arguments in ((FIXTURES / "record-v1.root.partial",), ("in-place.partial", "--in-place")):
        assert record("recover", *arguments, "-o", "out.root")["clusters"] == 2
        np.testing.assert_array_equal(event_ids("out.root"), np.arange(996))
        assert record("read", "out.root")["digest"] == "09395625b13578c7"
        assert_valid("out.root")


def test_what_uproot_leaves_of_deleted_keys_is_no_damage():
    with uproot.recreate("in.root") as file:
        file.mktree("T", {"x": "f4"})
        for name in "abc":
            file[name] = "text"
        del file["c"]
    assert record("read", "in.root")["entries"] == 0
