"""The tuner on simulated storage, its budget, and one real tuning of the test's folder."""

import json
import os
import subprocess
import sys
import time

import pytest

from analysis.findings.tuned import INSTALLED, Gain
from analysis.records import ownership
from analysis.records.description import WRITING
from analysis.records.store import Json, read_document
from workflows.config.errors import SweepError
from workflows.config.options import parse_options
from workflows.planning.jobs import Order
from workflows.running import account
from workflows.tuning.conclusion import conclude
from workflows.tuning.job import TuningRun
from workflows.tuning.plan import TuningPlan
from workflows.tuning.space import spaces

from . import simulated_storage as simulated
from .made_up import CLUSTER, write
from .simulated_storage import GRID, POINT, PROBED, Storage, tune
from .sweeps import CHECKOUT, SECONDS

# A sweep runs each point of the grid at least five times.
A_TENTH_OF_THE_GRID = 5 * len(GRID) // 10


@pytest.mark.parametrize("kind", ["like_lustre", "like_erasure_coding", "drawn"])
def test_it_comes_within_five_percent_of_the_optimum_for_a_tenth_of_the_grid(kind):
    shares, holds = [], []
    for seed in range(20):
        rate = simulated.drawn(seed) if kind == "drawn" else getattr(simulated, kind)
        settings, gain = tune(Storage(rate, A_TENTH_OF_THE_GRID, seed), seed)
        shares.append(rate(settings) / max(map(rate, GRID)))
        holds.append(gain.low <= rate(settings) / rate({}) <= gain.high)
    assert sorted(shares)[1] >= 0.95
    assert sum(holds) >= 17


@pytest.mark.parametrize(("runs", "noise"), [(40, 0.15), (200, 0.04)])
def test_flat_storage_gives_a_gain_in_at_most_five_of_a_hundred(runs, noise):
    assert sum(bool(tune(Storage(simulated.flat, runs, seed, noise), seed)[1]) for seed in range(100)) <= 5


def test_a_clear_loser_runs_once_or_twice_and_the_winner_is_confirmed_in_fresh_pairs():
    tune(storage := Storage(simulated.like_lustre, 200, 0), 0)
    assert max(number for settings, _, number in storage.runs if "aggregator-key" in settings) <= 2
    confirming = [(settings, number) for settings, stage, number in storage.runs if stage == "confirm"]
    assert [number for _, number in confirming] == sorted([*range(1, 13)] * 2)
    assert len({settings for settings, _ in confirming[::2]}) == 2  # Neither always goes first.


def test_every_option_is_tried_that_the_probe_allows_but_never_the_compression():
    installed, further = spaces(POINT, "lustre", PROBED | {"pools": {"flash": 4}}, [{"strategy": "send-data"}])
    tried = {
        key for space in (installed, further) for choices in space.values() for choice in choices for key in choice
    }
    for_files = {key for key, option in WRITING.items() if option.for_files}
    assert (set(installed), tried) == (set(INSTALLED), for_files - {"compression", "codec", "local_lock"} | {"--pool"})
    assert {"strategy": "send-data"} not in installed["strategy"]
    poor, _ = spaces(POINT, "lustre", PROBED | {"locks": False, "direct_io": False, "own_layout": True}, [])
    assert (set(poor), "lock" in str(poor)) == ({"strategy", "alignment"}, False)


def test_a_gain_reads_as_promised():
    assert str(Gain(1.38, 1.30, 1.45, 1.02)) == "+38 % (30 to 45), 2 % more space"


def tuning_plan(folder, budget, site=CLUSTER, places="scratch", **options):
    site = write(
        folder / "cluster.yaml", site.replace("count: 16", "count: 128").replace("/lustre/scratch", str(folder))
    )
    plan = TuningPlan(
        parse_options({"site": site, "budget": budget, "places": places, "outdir": folder / "out"} | options)
    )
    plan.build = "made-up"
    return plan


@pytest.mark.parametrize(("budget", "most_nodes"), [(1000, 128), (20, 16), (0.1, 1)])
def test_even_slurms_limits_keep_the_budget_and_the_largest_size_is_what_it_affords(tmp_path, budget, most_nodes):
    plan = tuning_plan(tmp_path, budget)
    assert sum(job.nodes * job.time_limit(plan.site) for job in plan.jobs) <= 3600 * budget
    assert most_nodes / 2 <= plan.jobs[-1].nodes <= most_nodes * 2
    assert [point.writers for point in plan.points][:2] == [1, 128]
    account.Account(plan.store.root, plan.jobs[0].name, 1).note(ahead=0.9 * 3600 * budget)
    assert sum(job.nodes * job.tuning["seconds"] for job in tuning_plan(tmp_path, budget).jobs) <= 360.1 * budget


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": "soon"}, "neither node-hours, such as 50, nor a duration"),
        ({"budget": "0"}, "neither node-hours"),
        ({"places": "nowhere"}, "nowhere is no folder, nor one of the targets"),
        ({"given": "compresion=lz4"}, "did you mean 'compression'"),
        ({"given": "nodes=4"}, "nodes is no option of writing"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, message):
    with pytest.raises(SweepError, match=message):
        tuning_plan(tmp_path, **{"budget": 1} | options)


class SimulatedRun(TuningRun):
    """The job with all its files, on simulated storage. It is killed after `runs` runs."""

    runs = 10**6

    def preflight(self):
        self.probes = {"scratch": PROBED}
        return self.order.job.tasks

    def _measure(self, point, repeat, shell) -> Json:
        if self.made == self.runs:
            raise KeyboardInterrupt
        if point.parameters.get("strategy") == "lock-file":
            raise SweepError("it has failed")
        rate = round(1e6 * simulated.like_lustre(point.parameters) * (1 + repeat % 3 / 200))
        times = {"seconds": 1, "wall_seconds": 1, "verify_seconds": 0}
        return times | {"entries": rate, "bytes": rate, "result": {"file_bytes": rate}}


def test_a_killed_tuning_resumes_and_installs_by_writers(tmp_path, own_node_lock, monkeypatch, capsys):
    monkeypatch.setattr(os, "fsync", lambda _: None)

    def run(runs):
        plan = tuning_plan(tmp_path, 0.1)
        ownership.claim(plan.store.root)
        jobs = [SimulatedRun(Order(job, plan.site, plan.store.root, 0, "")) for job in plan.jobs]
        for job in jobs:
            job.runs = runs
            job.run()
        return sum(job.made for job in jobs)

    theirs = write(tmp_path / ".sheaf-settings.json", "theirs")
    with pytest.raises(KeyboardInterrupt):
        run(runs=30)
    assert (conclude(tuning_plan(tmp_path, 0.1), installs=True), theirs.read_text()) == (1, "theirs")
    assert run(runs=10**6) + 30 == len(list(tmp_path.glob("out/records/*/*.json")))
    assert run(runs=0) == 0
    assert conclude(tuning_plan(tmp_path, 0.1), installs=True) == 0
    alone, several = read_document(theirs)["by_writers"]
    best = {"stripe_count": 16, "direct_io": True, "stripe_size": 4 << 20}
    assert (alone["settings"], several["writers"], several["settings"]) == (best, 128, best)
    assert [path.read_text() for path in tmp_path.glob("out/superseded/*")] == ["theirs"]
    gain = round(100 * (simulated.like_lustre(best) / simulated.like_lustre({}) - 1))
    assert capsys.readouterr().out.endswith(f"+{gain} % ({gain} to {gain}), no more space\n")


def test_a_bare_folder_is_tuned_within_its_budget(tmp_path, own_node_lock):
    """Too short a time to decide much, so either ending is right."""
    (folder := tmp_path / "my disk, $(x)").mkdir()
    command = [
        sys.executable,
        "-m",
        "workflows.command",
        "tune",
        folder,
        "--budget",
        "12s",
        "--site",
        "local",
        "--install",
    ]
    start, env = time.monotonic(), os.environ | {"PYTHONPATH": str(CHECKOUT)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=SECONDS)
    outdir, elapsed = tmp_path / "results/local-tune", time.monotonic() - start
    assert done.stdout == (outdir / "tuning.txt").read_text(), done.stderr
    assert done.stdout.rstrip().endswith(("keep the defaults", "space", "is left"))
    assert sum(attempt["seconds"] for attempt in account.attempts(outdir)) < min(12, elapsed)
    assert [path.name for path in folder.iterdir()] == [".sheaf-settings.json"] * ("Installed" in done.stdout)
    assert json.loads(next(outdir.glob("recommended/*")).read_text())["settings"].keys() <= set(INSTALLED)
    assert [word for word in ("Building DAG", "Traceback", "rule ") if word in done.stderr] == []
