"""What a user gets on Lustre. SHEAF_TEST_LUSTRE names a folder on a real one; without it, the stand-in behaves so.

The real one needs `lfs`, four targets or more, and a pool `flash` of two.
"""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.command.lustre import ALL, EOF, EXTENSION, ON_MDT, StandIn, composite, plain
from tests.command.support import assert_each_event_once, error_of, listing, record, sheaf

KIB, MIB, GIB = 2**10, 2**20, 2**30
# A folder's default, for `lfs setstripe` and as the record that Lustre then reports.
WIDE = ("-c 2 -S 1m -p flash", plain(2, MIB, "flash"))
PROGRESSIVE = (
    "-E 64k -L mdt -E 8m -c 1 -S 1m -E eof -c 4 -S 2m",
    composite(
        (None, 0, 0, 64 * KIB, plain(0, 64 * KIB, pattern=ON_MDT)),
        (None, 0, 64 * KIB, 8 * MIB, plain(1, MIB)),
        (None, 0, 8 * MIB, EOF, plain(4, 2 * MIB)),
    ),
)
EXTENDING = (
    "-E eof -c 2 -S 1m -z 64m",
    composite((None, 0, 0, 64 * MIB, plain(2, MIB)), (None, EXTENSION, 64 * MIB, EOF, plain(0, 64 * KIB))),
)
MIRRORED = ("-N2 -c 1 -S 1m", composite(*[(None, 0, 0, EOF, plain(1, MIB))] * 2))
EVERYWHERE = ("-c -1 -S 1m", plain(ALL, MIB))


@dataclass
class Lustre:
    folder: Path
    stand_in: StandIn | None

    @property
    def variables(self):
        return self.stand_in.variables if self.stand_in else {}

    def set_default(self, default, folder="."):
        if self.stand_in:
            self.stand_in.set_default(default[1], folder)
        else:
            subprocess.run(["lfs", "setstripe", *default[0].split(), self.folder / folder], check=True)

    def command(self, *options):
        return ("write", "-o", self.folder / "out.root", "--entries=1000", *options)

    def write(self, *options):
        return record(*self.command(*options), variables=self.variables)["layout"]

    def refusal(self, *options, status=1):
        error = error_of(*self.command(*options), status=status, variables=self.variables)
        assert listing(self.folder) == []
        return error

    def probe(self):
        return record("probe", self.folder, variables=self.variables)

    def stored_layout(self, name):
        """As Lustre's own tool shows it, without the objects. Of the stand-in, the request."""
        if self.stand_in:
            return os.getxattr(self.folder / name, "user.lustre.lov")
        lines = subprocess.check_output(["lfs", "getstripe", self.folder / name], text=True).splitlines()
        return [line for line in lines if any(key in line for key in ("_count:", "_size:", "e_end:", "pool:"))]


@pytest.fixture
def lustre(tmp_path):
    if not (real := os.environ.get("SHEAF_TEST_LUSTRE")):
        stand_in = StandIn(tmp_path).serves(4, flash=2)
        yield Lustre(stand_in.mount, stand_in)
        return
    folder = Path(tempfile.mkdtemp(dir=real))
    yield Lustre(folder, None)
    shutil.rmtree(folder)


def ranges(layout):
    return [(part.get("end"), part["stripe_count"], part["stripe_size"]) for part in layout.get("components", [layout])]


def test_a_small_file_stays_small(lustre):
    lustre.set_default(EVERYWHERE)
    lustre.write()
    status = (lustre.folder / "out.root").stat()
    assert max(status.st_size, 512 * status.st_blocks) < 100 * KIB
    assert_each_event_once(lustre.folder / "out.root", 1000)


def test_a_pool_must_exist_and_is_used(lustre):
    assert "Lustre has no pool 'nosuch'; choose from flash" in lustre.refusal("--pool=nosuch")
    assert lustre.probe()["pools"]["flash"] == 2
    assert lustre.write("--pool=flash")["pool"] == "flash"


def test_more_stripes_than_targets_need_overstriping(lustre):
    targets = lustre.probe()["targets"]
    count = f"--stripe-count={2 * targets}"
    error = lustre.refusal(count)
    assert f"stripe count {targets}, " in error
    assert "add --overstripe" in error
    layout = lustre.write(count, "--overstripe")
    assert (layout["stripe_count"], layout["overstripe"]) == (2 * targets, True)


def test_a_progressive_layout_is_asked_for_and_filled(lustre):
    options = ("--components=128 KiB:1, 1m:2:128k, EOF:4", "--stripe-size=64k", "--compression=none", "--entries=40000")
    command = [word for word in lustre.command(*options) if word != "--entries=1000"]
    layout = record(*command, variables=lustre.variables)["layout"]
    assert ranges(layout) == [(128 * KIB, 1, 64 * KIB), (MIB, 2, 128 * KIB), (None, 4, 64 * KIB)]
    assert (lustre.folder / "out.root").stat().st_size > MIB
    assert_each_event_once(lustre.folder / "out.root", 40000)


def test_a_late_component_cannot_have_more_stripes_than_targets(lustre):
    options = ("--components=1g:1,eof:3", "--pool=flash")
    assert "3 stripes need as many targets, and the pool 'flash' has 2" in lustre.refusal(*options)
    assert ranges(lustre.write(*options, "--overstripe"))[-1][:2] == (None, 3)


@pytest.mark.parametrize(
    ("default", "option", "expected", "more"),
    [
        (WIDE, "--stripe-size=2m", [(None, 2, 2 * MIB)], {"pool": "flash"}),
        (WIDE, "--stripe-count=1", [(None, 1, MIB)], {"pool": "flash"}),
        (WIDE, "--components=1g:1,eof:2", [(GIB, 1, MIB), (None, 2, MIB)], {"pool": "flash"}),
        (PROGRESSIVE, "--stripe-size=4m", [(64 * KIB, 0, 64 * KIB), (8 * MIB, 1, 4 * MIB), (None, 4, 4 * MIB)], {}),
        (PROGRESSIVE, "--stripe-count=3", [(None, 3, 2 * MIB)], {}),
        (EXTENDING, "--stripe-size=2m", [(None, 2, 2 * MIB)], {}),
        (MIRRORED, "--stripe-count=2", [(None, 2, MIB)], {"mirrors": 2}),
    ],
    ids=["size", "count", "components", "progressive size", "progressive count", "extending", "mirrored"],
)
def test_what_an_option_leaves_open_stays_as_the_folder_has_it(lustre, default, option, expected, more):
    lustre.set_default(default)
    layout = lustre.write(option)
    assert ranges(layout) == expected
    assert {key: layout.get(key) for key in more} == more


def test_a_stripe_size_that_does_not_fit_the_folders_components_is_refused(lustre):
    lustre.set_default(PROGRESSIVE)
    assert "ends at 8 MiB, which is no multiple of 16 MiB" in lustre.refusal("--stripe-size=16m", status=2)


def test_probe_shows_mirrors_and_pools(lustre):
    lustre.set_default(MIRRORED)
    printed = sheaf("probe", lustre.folder, variables=lustre.variables).stdout
    assert "2; a write leaves all but one stale" in printed
    assert "flash, 2 targets" in printed


@pytest.mark.parametrize(
    "options", [["--stripe-count=2", "--stripe-size=128k", "--pool=flash"], ["--components=1g:1:1m,eof:3:2m"]]
)
def test_a_recovered_copy_keeps_the_layout(lustre, options):
    lustre.write(*options)
    sheaf("recover", lustre.folder / "out.root", "-o", lustre.folder / "copy.root", variables=lustre.variables)
    assert lustre.stored_layout("copy.root") == lustre.stored_layout("out.root")
    assert_each_event_once(lustre.folder / "copy.root", 1000)


def test_a_folder_with_a_layout_of_its_own_decides_that_of_a_recovered_copy(lustre):
    (lustre.folder / "other").mkdir()
    lustre.set_default(WIDE, "other")
    lustre.write("--stripe-count=3")
    sheaf("recover", lustre.folder / "out.root", "-o", lustre.folder / "other/copy.root", variables=lustre.variables)
    if lustre.stand_in:
        assert os.listxattr(lustre.folder / "other/copy.root") == []
    else:
        assert "flash" in str(lustre.stored_layout("other/copy.root"))
