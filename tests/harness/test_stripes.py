"""Sweeps of layouts, on the stand-in for Lustre."""

import fcntl
import json
import os
import sys
import threading

import pytest

from analysis.records import results
from tests.command.lustre import StandIn, plain
from workflows.config.errors import SweepError
from workflows.config.values import components
from workflows.running import scratch
from workflows.steps.listing import describe

from .made_up import own, plan_of, write
from .sweeps import CHECKOUT

# As the real one, it takes any count without a word.
LFS = f"""#!{sys.executable}
import os, sys
sys.path.insert(0, {str(CHECKOUT)!r})
from tests.command.lustre import OVERSTRIPED, RAID0, plain
_, _, flag, count, _, size, folder = sys.argv
os.setxattr(folder, "user.lustre.lov", plain(int(count), int(size), pattern=OVERSTRIPED if flag == "-C" else RAID0))
"""
SMALL = "settings: {target: lustre, entries: 20000, compression: none, strategy: local}\n"


@pytest.fixture
def lustre(sweep, monkeypatch):
    stand_in = StandIn(sweep.folder / "lustre").serves(4, flash=2)
    write(sweep.folder / "bin/lfs", LFS).chmod(0o755)
    monkeypatch.setenv("PATH", f"{sweep.folder / 'bin'}:{os.environ['PATH']}")
    wrapper = ["env", *(f"{name}={value}" for name, value in stand_in.variables.items())]
    site = {"environment": {"wrapper": wrapper}, "targets": {"lustre": {"kind": "lustre", "path": str(stand_in.mount)}}}
    stand_in.site = json.dumps({"extends": "local", **site})
    return stand_in


def test_layouts_are_swept_and_what_the_targets_cannot_give_is_left_out_beforehand(sweep, lustre):
    variants = """
variants:
  too wide: {stripe_count: 8}
  overstriped: {stripe_count: 8, overstripe: yes}
  progressive: {components: "1m:1, EOF:4"}
  too wide later: {components: "1m:1,eof:5"}
  too wide for its pool: {stripe_count: 3, --pool: flash}
  mistyped pool: {stripe_count: 1, --pool: flush}
ceilings: {tools: []}
"""
    sweep.define(SMALL + variants, lustre.site)
    layouts = [record["provenance"]["layout"] for record in sweep.measure()]
    assert {(layout["stripe_count"], "components" in layout) for layout in layouts} == {(8, False), (4, True)}
    assert sorted(sweep.problems()) == [
        ("not-run", "3 stripes need overstripe, as the pool flash has 2 targets"),
        ("not-run", "5 stripes need overstripe, as Lustre has 4 targets"),
        ("not-run", "8 stripes need overstripe, as Lustre has 4 targets"),
        ("not-run", "Lustre has no target in a pool 'flush'"),
    ]
    assert list(lustre.mount.iterdir()) == []


def ceilings_of(sweep, lustre, layout):
    sweep.define(f"{SMALL}axes: {layout}\nceilings: {{tools: fio, block_size: 64k}}", lustre.site)
    sweep.measure()
    return results.load(sweep.store.root).experiments[0].ceilings


def test_a_ceiling_has_the_stripes_of_its_points_also_where_the_folder_gives_some(sweep, lustre):
    lustre.set_default(plain(3, 1 << 20))
    layouts = [
        ceiling.records[0]["provenance"]["layout"] for ceiling in ceilings_of(sweep, lustre, "{stripe_size: 2m}")
    ]
    assert [(layout["stripe_count"], layout["stripe_size"]) for layout in layouts] == [(3, 2 << 20)] * 3


def test_a_ceiling_whose_stripes_are_capped_is_not_measured(sweep, lustre):
    (sweep.folder / "bin/lfs").write_text(LFS.replace("OVERSTRIPED if", "RAID0 if"))
    ceilings = ceilings_of(sweep, lustre, "{stripe_count: 8, stripe_size: 64k, overstripe: yes}")
    reason = "new files in the ceiling's folder get 4 stripes of 65536 bytes instead of 8 stripes of 65536 bytes"
    assert {(ceiling.state, ceiling.reason) for ceiling in ceilings} == {("failed", reason)}


def test_the_plan_shows_the_ceilings_layouts(tmp_path):
    text = "settings: {target: lustre, entries: 10, components: '64m:1:1m,eof:32', overstripe: yes}"
    assert "lfs setstripe -E 67108864 -C 1 -S 1048576 -E eof -C 32 /lustre/" in describe(plan_of(tmp_path, text))
    (point,) = own(plan_of(tmp_path, text.replace("lustre", "cephfs")))
    assert point.not_run == "overstripe does not apply to CephFS"


def test_a_progressive_layout_has_one_spelling():
    assert components("64 m : 1, 1GiB:4:1024k,-1:-1") == "64MiB:1,1GiB:4:1MiB,eof:-1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("axes: {components: [1m:1,eof:4]}", "put it in quotes"),
        ("axes: {components: '2m:1,1m:2,eof:4'}", "rising ends"),
        ("axes: {components: '1m:1:2:3,eof:4'}", "is not a list of END:COUNT"),
        ("axes: {components: 'eof:0'}", "stripe counts of 1 or more"),
        ("axes: {components: 'eof:4', stripe_count: 2}", "cannot go with stripe_count"),
        ("axes: {overstripe: yes}", "needs a stripe_count or components"),
    ],
)
def test_a_wrong_layout_is_refused_in_the_plan(tmp_path, text, message):
    with pytest.raises(SweepError, match=message):
        plan_of(tmp_path, SMALL + text)


def test_a_target_is_locked_through_a_file_which_another_node_would_see(sweep):
    (order,) = sweep.orders()
    target, entered = order.site.targets["disk"], threading.Event()

    def measure():
        with scratch.exclusive(target):
            entered.set()

    with scratch.exclusive(target):
        (path,) = sweep.disk.iterdir()
    assert not path.exists()
    with path.open("w") as of_another_node:
        fcntl.flock(of_another_node, fcntl.LOCK_EX)
        waiting = threading.Thread(target=measure)
        waiting.start()
        assert not entered.wait(1)
        path.unlink()
    waiting.join(60)
    assert entered.is_set()
    assert list(sweep.disk.iterdir()) == []
