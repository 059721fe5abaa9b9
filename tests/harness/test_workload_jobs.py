"""What the drivers of the skim, the simulation and the futex count add to the smoke run of the demo."""

import json
import re
import shutil

import pytest

from analysis.records import results
from analysis.render import histograms

from .faults import inject
from .made_up import invent, plan_of, write
from .sweeps import EXPERIMENT, SITE


def test_a_skim_that_keeps_other_events_than_the_rest_fails(sweep, monkeypatch):
    inject(monkeypatch, "edit", "--mode separate", r's/"entries": [0-9]+/"entries": 1/')
    settings = "target: disk, input: nanoaod, entries: 100, files: 2, discard: yes"
    sweep.define(
        f"workload: skim\nsettings: {{{settings}}}\naxes: {{skim_mode: [parallel, separate]}}\nceilings: {{tools: []}}"
    )
    (record,) = sweep.measure()
    assert record["entries"] == 200 > record["result"]["entries"]
    ((status, reason),) = sweep.problems()
    assert (status, reason.partition(":")[0]) == ("failed", "entries kept of 2 files")


def test_a_site_can_name_its_own_simulation(sweep):
    script = write(sweep.folder / "framework", '#!/bin/sh\necho "$@" >>"$0.calls"\nexec sheaf simulate "$@"\n')
    script.chmod(0o755)
    text = "workload: simulate\nsettings: {target: disk, entries: 3, steps: digitise}\nceilings: {tools: []}"
    (usual,) = plan_of(sweep.folder / "usual", text, "local").points["mine"]
    assert usual.stand_ins == ["sheaf simulate stands in for CMSSW"]

    sweep.define(text, SITE.replace("ior:", f"simulate: {json.dumps(str(script))}, ior:"))
    (record,) = sweep.measure()
    assert (record["entries"], record["verified"]) == (3, True)
    assert results.load(sweep.store.root).experiments[0].stand_ins == []
    calls = script.with_suffix(".calls").read_text()
    assert re.findall(r"--steps (\w+)", calls) == ["generate", "digitise"]


def test_analyses_that_disagree_are_seen_in_the_report(tmp_path):
    def filled(labels, _record):
        histogram = {"x_label": "mass", "low": 0, "high": 2, "counts": [1, int(labels["format"] == "ttree")]}
        return {"result": {"histogram": histogram}}

    folder = invent(plan_of(tmp_path, "eos-fig4", "local", scale="smoke"), lambda _: 1e6, details=filled)
    (found,) = histograms.collect(results.load(folder))
    assert (found.runs, len(found.distinct)) == (10, 2)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_futex_calls_are_counted_once_and_outside_the_timing(sweep):
    sweep.define(EXPERIMENT.replace("[local, send-metadata]", "local, count_futex: yes, threads: 2"))
    first, second = sweep.measure(repeats=2)
    assert first["futex_calls"] > 0
    assert "futex_calls" not in second
    assert "strace" not in first["provenance"]["command"]
