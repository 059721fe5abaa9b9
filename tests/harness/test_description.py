"""A strategy, a store and an option that only data/description.json knows are planned, measured, drawn and advised."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from analysis.records.description import STORES

from .made_up import STORES as SITE_WITH_STORES
from .made_up import own, plan_of, write
from .sweeps import CHECKOUT, SECONDS, rows

SITE = """
extends: local
programs: {sheaf: ./sheaf}
targets:
  disk: {kind: disk, path: .}
  archive: {kind: tape, url: "tape://shelf"}
"""
EXPERIMENT = """
settings: {entries: 1000, strategy: relay, burst-size: 64k}
overrides: {where: {kind: stores}, set: {strategy: default}}
ceilings: {tools: []}
"""
# What the rules of the Snakefile would run, and what the other users of the description make of it.
SWEEP = """
import json
from pathlib import Path
from analysis.render.style import looks
from workflows.__main__ import main
from workflows.check.checks import NAMES
from workflows.config.options import parse_options
from workflows.nightly.plan import NightlyPlan
from workflows.planning.jobs import Order
from workflows.planning.plan import Plan
from workflows.running.job import JobRun

config = {"site": "site.yaml", "experiments": "mine.yaml", "scale": "smoke", "outdir": "out"}
words = [f"{key}={value}" for key, value in config.items()]
assert main(["plan", *words]) == 0
plan = Plan(parse_options(config))
plan.adopt()
for job in plan.jobs:
    JobRun(Order(job, plan.site, plan.store.root, 0, plan.build)).run()
assert main(["conclude", *words]) == 0
nightly = NightlyPlan(plan.site, Path())
drawn = looks([(name,) for name in nightly.strategies], ["strategy"])
found = {"checks": NAMES, "looks": {name: [look.colour, str(look.marker)] for (name,), look in drawn.items()}}
found["nightly"] = [p.not_run for p in nightly.correctness("archive") + nightly.bandwidth("archive")]
Path("found.json").write_text(json.dumps(found))
"""


def harness_with_one_more_of_each(home):
    for name in ("analysis", "workflows", "paper"):
        shutil.copytree(CHECKOUT / name, home / name)
    described = json.loads((CHECKOUT / "data/description.json").read_text())
    options = {option["key"]: option for option in described["write_options"]}
    options["strategy"]["choices"].append("relay")
    described["write_options"].append(options["memory_budget"] | {"key": "burst_size", "least": 4096})
    described["strategies"].insert(1, described["strategies"][2] | {"name": "relay"})
    described["stores"].append({"scheme": "tape", "title": "Tape", "form": "tape://SHELF/NAME", "is_folder": False})
    write(home / "data/description.json", json.dumps(described))
    return home


@pytest.mark.usefixtures("own_node_lock")
def test_one_more_of_each_needs_no_edit(tmp_path):
    renaming = Path(__file__).with_name("renaming_sheaf.py").read_text()
    write(tmp_path / "sheaf", f"#!{sys.executable} -S\n{renaming}").chmod(0o755)
    write(tmp_path / "site.yaml", SITE)
    write(tmp_path / "mine.yaml", EXPERIMENT)
    (tmp_path / "shelf").mkdir()
    variables = {"PYTHONPATH": str(harness_with_one_more_of_each(tmp_path / "home")), "SHELF": str(tmp_path / "shelf")}
    subprocess.run([sys.executable, "-c", SWEEP], cwd=tmp_path, env=os.environ | variables, timeout=SECONDS, check=True)

    out = tmp_path / "out"
    on_disk, on_tape = (line for line in (out / "plan.txt").read_text().splitlines() if " write " in line)
    assert ("--strategy relay" in on_disk, "--burst-size 65536" in on_disk, "-o tape://shelf/" in on_tape) == (
        True,
    ) * 3
    measured = [(row["storage"], row["verified"]) for row in rows(out / "results.csv")]
    assert measured == [("local disk", "True"), ("Tape archive", "True")]

    found = json.loads((tmp_path / "found.json").read_text())
    assert "strategy-relay" in found["checks"]
    assert set(found["nightly"]) == {""}
    further = found["looks"].pop("relay")
    assert not set(further) & {part for look in found["looks"].values() for part in look}
    assert (found["looks"]["send-data"], found["looks"]["lock-output"]) == (["#D55E00", "X"], ["#000000", "P"])


def test_stripes_at_auto_are_the_point_that_names_none(tmp_path):
    experiment = "settings: {target: lustre, entries: 10}\naxes: {stripe_count: [auto, default], stripe_size: auto}"
    first, second = own(plan_of(tmp_path, experiment))
    assert (first.id, first.not_run) == (second.id, "")


def test_the_kind_stores_is_every_store(tmp_path):
    plan = plan_of(tmp_path, "settings: {entries: 10}\nexclude: {kind: [Stores, null]}", SITE_WITH_STORES)
    assert {point.labels["kind"] for point in own(plan)} == {"lustre", "cephfs", "disk"}
    assert plan.experiments[0].exclude == [{"kind": [*STORES, "null"]}]
