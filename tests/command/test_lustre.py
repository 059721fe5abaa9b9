"""What sheaf asks of Lustre and makes of its answers, against a stand-in for the client."""

import errno
import os
import struct

import pytest

from tests.command.lustre import ALL, EOF, EXTENSION, FOREIGN, INSTANTIATED, ON_MDT, StandIn, composite, plain
from tests.command.support import assert_each_event_once, error_of, listing, record, sheaf

KIB, MIB, GIB = 2**10, 2**20, 2**30
SET_STRIPE = 0x4008669A  # LL_IOC_LOV_SETSTRIPE on x86-64 and AArch64
DELAY_CREATE = os.O_NOCTTY | os.O_ASYNC
WRITE = ("write", "-o", "mount/out.root", "--entries", 100)
PROGRESSIVE = composite(
    (0, INSTANTIATED, 0, 64 * KIB, plain(0, 64 * KIB, pattern=ON_MDT)),
    (0, 0, 64 * KIB, GIB, plain(4, MIB, "flash")),
    (0, 0, GIB, EOF, plain(ALL, 2 * MIB)),
)


@pytest.fixture
def lustre(tmp_path):
    return StandIn(tmp_path)


def stripes(layout):
    return layout["stripe_count"], layout["stripe_size"], layout["pool"]


@pytest.mark.parametrize(
    ("options", "asked", "given"),
    [
        (["--stripe-count=8", "--stripe-size=2m"], (8, 2 * MIB, None), (8, 2 * MIB, None)),
        (["--stripe-count=2000"], (2000, 0, None), (2000, MIB, None)),
        (["--stripe-size=64k"], (0, 64 * KIB, None), (1, 64 * KIB, None)),
        (["--stripe-count=-1"], (ALL, 0, None), (37, MIB, None)),
        (["--stripe-count=2", "--pool=fifteen-letters"], (2, 0, "fifteen-letters"), (2, MIB, "fifteen-letters")),
    ],
)
def test_the_layout_is_set_on_the_empty_file_and_read_back(lustre, options, asked, given):
    lustre.serves(37, **{"fifteen-letters": 2}).reports(plain(*given, objects=given[0]))
    result = record(*WRITE, *options, variables=lustre.variables)
    number, file_size, argument = lustre.request()
    assert (number, file_size) == (SET_STRIPE, 0)
    assert argument.startswith(plain(*asked))
    assert lustre.creation_flags() & DELAY_CREATE == DELAY_CREATE
    assert (result["layout"]["file_system"], stripes(result["layout"])) == ("lustre", given)
    assert_each_event_once("mount/out.root", 100)


def test_without_stripe_options_the_folder_decides(lustre):
    lustre.reports(PROGRESSIVE)
    result = record(*WRITE, variables=lustre.variables)
    assert lustre.request() is None
    assert lustre.creation_flags() & DELAY_CREATE == 0
    assert [(part["begin"], part["end"], *stripes(part)) for part in result["layout"]["components"]] == [
        (0, 64 * KIB, 0, 64 * KIB, None),
        (64 * KIB, GIB, 4, MIB, "flash"),
        (GIB, None, -1, 2 * MIB, None),
    ]
    assert stripes(result["layout"]) == (-1, 2 * MIB, None)


def test_no_pool_is_claimed_if_the_folders_is_gone(lustre):
    lustre.serves(4).set_default(plain(2, MIB, "gone"))
    assert stripes(record(*WRITE, variables=lustre.variables)["layout"]) == (2, MIB, None)


def test_extensions_and_further_mirrors_are_no_components(lustre):
    lustre.reports(
        composite(
            (1, INSTANTIATED, 0, 64 * MIB, plain(2, MIB, objects=2)),
            (1, EXTENSION, 64 * MIB, EOF, plain(0, 64 * KIB)),
            (2, INSTANTIATED, 0, EOF, plain(1, 4 * MIB, objects=1)),
        )
    )
    layout = record(*WRITE, variables=lustre.variables)["layout"]
    [component] = layout["components"]
    assert layout["mirrors"] == 2
    assert (component["begin"], component["end"], *stripes(component)) == (0, None, 2, MIB, None)


def test_probe_shows_each_component_and_needs_no_mount_table(lustre):
    lustre.reports(PROGRESSIVE)
    (lustre.folder / "mounts").write_text("")
    printed = sheaf("probe", "mount", variables=lustre.variables).stdout
    for part in ["lustre", "from 0: on the metadata server", "4 of 1 MiB, pool flash", "from 1 GiB: all of 2 MiB"]:
        assert part in printed


def test_a_foreign_layout_is_written_with_the_block_size(lustre):
    lustre.reports(struct.pack("=IIII", FOREIGN, 0, 0, 0))
    result = record(*WRITE, variables=lustre.variables)
    assert stripes(result["layout"]) == (None, None, None)
    assert result["settings"]["alignment"] == result["layout"]["block_size"]


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        (["--stripe-count=8"], plain(6, MIB), "stripe count 6, stripe size 1 MiB instead of stripe count 8"),
        (["--stripe-size=4m"], plain(1, MIB), "stripe size 1 MiB instead of stripe size 4 MiB"),
        (["--pool=flash"], plain(1, MIB, "disk"), "pool 'disk' instead of pool 'flash'"),
        (["--stripe-count=-1"], None, "no layout instead of stripe count -1"),
        (["--stripe-size=2m"], PROGRESSIVE, "1 GiB:4:1 MiB, eof:-1:2 MiB instead of stripe size 2 MiB"),
        (["--components=1g:4,eof:8"], plain(4, MIB), "stripe count 4, stripe size 1 MiB instead of components 1g:4"),
        ([], PROGRESSIVE[:-8], "cut short"),
        ([], plain(1, MIB, "flash")[:40], "cut short"),
    ],
    ids=["count", "size", "pool", "ignored", "progressive", "not progressive", "short composite", "short plain"],
)
def test_another_layout_than_asked_fails_and_leaves_nothing(lustre, options, given, message):
    if given:
        lustre.serves(8, flash=2, disk=6).reports(given)
    assert message in error_of(*WRITE, *options, variables=lustre.variables)
    assert listing("mount") == []


@pytest.mark.parametrize("code", [errno.EINVAL, errno.EEXIST])
def test_a_refusal_is_reported_and_leaves_nothing(lustre, code):
    lustre.refuses(code)
    error = error_of(*WRITE, "--stripe-count=2", variables=lustre.variables)
    assert f"Lustre refuses the stripes of 'mount/out.root.partial': {os.strerror(code)}" in error
    assert listing("mount") == []


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--stripe-size=100k", "multiple of 64 KiB"),
        ("--stripe-size=4g", "below 4 GiB"),
        ("--object-size=4m", "is for CephFS"),
        ("--pool=sixteen--letters", "15 letters"),
        ("--overstripe", "needs stripe-count or components"),
        ("--components=eof", "'eof' is not END:COUNT"),
        ("--components=1m:1", "must end at eof"),
        ("--components=1m:1,", "'' is not END:COUNT"),
        ("--components=2m:1,1m:2,eof:4", "'1m:2' must end after 2 MiB"),
        ("--components=eof:1,eof:2", "nothing can follow"),
        ("--components=eof:0", "must be 1 to 2000"),
        ("--components=1MB:1,eof:2", "end 1000000 to be a multiple of 64 KiB"),
        ("--components=1m:1:4m,eof:2", "end 1 MiB to be a multiple of 4 MiB"),
        ("--components=eof:2:0", "multiple of 64 KiB"),
    ],
)
def test_what_lustre_cannot_hold_is_wrong_usage(lustre, option, message):
    assert message in error_of(*WRITE, option, status=2, variables=lustre.variables)
    assert listing("mount") == []


@pytest.mark.parametrize(
    "option", ["--stripe-count=2", "--stripe-size=1m", "--object-size=4m", "--pool=flash", "--components=eof:2"]
)
def test_stripes_on_another_file_system_are_an_error(option):
    assert "cannot set stripes" in error_of("write", "-o", "out.root", "--entries=1", option, status=2)
    assert listing() == []


def test_localflock_suffices_on_one_node(tmp_path):
    lustre = StandIn(tmp_path, "localflock")
    assert record(*WRITE, "--strategy=lock-file", ranks=2, variables=lustre.variables)["entries"] == 200


def test_reads_wait_for_a_group_lock(lustre):
    sheaf(*WRITE, variables=lustre.variables)
    read = ("read", "mount/out.root", "--json", "read.json")
    caches = [("--cache", "mount/cache", "--cache-kind", kind) for kind in ("journal", "pages")]
    for cache in caches:
        sheaf(*read, *cache, variables=lustre.variables)
    lustre.take_group_lock()
    assert "valid" in sheaf("verify", "mount/out.root", variables=lustre.variables).stdout
    for cache in caches:
        assert record(*read[:2], *cache, variables=lustre.variables)["source_bytes"] == 0
