"""Jobs against the real sheaf, fio and Open MPI."""

import json
import os
import shlex
import subprocess
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from analysis.findings import recommend
from analysis.records import results
from workflows.config.errors import CannotRunError, SweepError
from workflows.running import page_cache, preflight, scratch
from workflows.running.drivers import DRIVERS, Setting
from workflows.running.job import JobRun

from .faults import inject
from .made_up import plan_of, write
from .sweeps import ONE_POINT, SITE

FIXTURES = Path(__file__).with_name("fixtures")


def test_a_record_says_what_ran_where(sweep, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "4711")
    sweep.define(ONE_POINT)
    (record,) = sweep.measure()
    origin = record["provenance"]
    assert (record["entries"], record["verified"], origin["job_id"]) == (20000, True, "4711")
    assert record["bytes"] == record["result"]["payload_bytes"] == pytest.approx(36 * 20000, rel=0.02)
    assert record["seconds"] + record["verify_seconds"] < record["wall_seconds"]
    assert (origin["host"], origin["kernel"]) == (os.uname().nodename, os.uname().release)
    assert {"sheaf", "root", "mpi", "build"} <= origin["versions"].keys()
    assert "rw" in origin["mount_options"]
    assert origin["layout"]["file_system"] == origin["file_system"]
    assert {"commit", "dirty", "node_list", "storage_targets"} <= origin.keys()
    assert 0 < origin["fill_level"] < 1
    assert record["result"]["outputs"][0] in shlex.split(origin["command"])


def test_repeats_are_interleaved_and_recommendations_load(sweep):
    records = sorted(sweep.measure(repeats=2), key=lambda record: record["provenance"]["started"])
    assert [record["repeat"] for record in records] == [1, 1, 2, 2]

    loaded = results.load(sweep.store.root)
    recommend.write_recommendations(loaded, recommend.recommend(loaded))
    advice, used = sweep.store.root / "recommended/disk.json", sweep.folder / "used.json"
    command = ["sheaf", "write", "-o", sweep.disk / "a.root", "--entries", "10", "--settings", advice, "--json", used]
    subprocess.run(command, check=True, timeout=60)
    advised = json.loads(advice.read_text())["settings"]
    assert advised.keys() <= {"strategy"}
    assert advised.items() <= json.loads(used.read_text())["settings"].items()


@pytest.mark.parametrize(("precision", "expected"), [("1e-9", 3), ("0.999", 2)])
def test_repeats_go_on_until_precise_or_capped(sweep, monkeypatch, precision, expected):
    if expected == 2:
        inject(monkeypatch, "edit", " write ", r's/"seconds": *[0-9.e-]+/"seconds": 1.0/')
    sweep.define(ONE_POINT.replace("disk", "devnull") + f"repeats: {{min: 2, max: 3, precision: {precision}}}")
    assert len(sweep.measure()) == expected


@pytest.mark.parametrize(
    ("fault", "when", "edit", "reason"),
    [
        ("corrupt", " write ", "", "sheaf verify ended with status 1"),
        ("edit", " verify ", r's/"entries": *20000/"entries": 19999/', "holds 19999 entries instead of 20000"),
        ("edit", " write ", r's/"strategy": *"local"/"strategy": "one-sided"/', "strategy = one-sided instead of"),
        ("edit", " write ", r's/"build": *"/&other/', "sheaf changed after the sweep started"),
        ("edit", " probe ", r's/"free_bytes": *[0-9]+/"free_bytes": 1000/', "which has 1 kB free"),
        ("hang", " write ", "", "was stopped after 4 s"),
    ],
    ids=["damaged output", "lost entries", "other setting", "rebuilt", "no space", "hang"],
)
def test_a_doubtful_measurement_leaves_no_record_and_no_file(sweep, monkeypatch, fault, when, edit, reason):
    inject(monkeypatch, fault, when, edit)
    sweep.define(ONE_POINT, SITE + "timeout: 4s" * (fault == "hang"))
    assert sweep.measure() == []
    ((status, found),) = sweep.problems()
    assert status == "failed"
    assert reason in found
    assert list(sweep.disk.iterdir()) == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("programs:", "launcher: env RANKS={ranks}\nprograms:", "world of 1 rank(s) on 1 node(s) instead of 2 on 1"),
        ("programs:", "launcher: no-such-launcher {ranks}\nprograms:", "cannot start no-such-launcher"),
        ("kind: disk", "kind: lustre", "target disk is declared as Lustre, but"),
        ("my disk", "missing", "of target disk does not exist; create it"),
    ],
    ids=["separate worlds", "no launcher", "wrong kind", "no folder"],
)
def test_the_preflight_stops_a_wrong_site(sweep, old, new, reason):
    sweep.define(ONE_POINT.replace("local", "one-sided, ranks: 2").replace("t: disk", "t: all"), SITE.replace(old, new))
    assert [record for record in sweep.measure() if record["target"] == "disk"] == []
    assert any(status == "failed" and reason in found for status, found in sweep.problems())


@pytest.mark.parametrize(
    ("setting", "lacking"),
    [("direct_io: yes", "direct_io"), ("preallocate: yes", "preallocate"), ("strategy: lock-file", "locks")],
)
def test_a_missing_feature_is_not_run_rather_than_failed(sweep, setting, lacking):
    sweep.define(f"settings: {{target: disk, entries: 10, {setting}}}\nceilings: {{tools: []}}")
    (order,) = sweep.orders()
    found = dict.fromkeys(["direct_io", "preallocate", "locks", "shared"], True) | {
        "file_system": "x",
        "free_bytes": 1e9,
    }
    preflight.check_point(order.job.tasks[0].point, order, found)
    with pytest.raises(CannotRunError):
        preflight.check_point(order.job.tasks[0].point, order, found | {lacking: False})


def test_a_job_stops_before_its_time_limit_and_the_next_goes_on(sweep):
    sweep.define(ONE_POINT.replace("disk", "devnull"), SITE + "scheduler: {time_limit: 0.01s}")
    *_, last = sweep.orders(repeats=2)
    runs = [JobRun(last), JobRun(last)]
    assert [(run.run(), run.made, run.is_unfinished) for run in runs] == [(0, 1, True), (0, 1, False)]
    assert sweep.problems() == []


def test_records_of_another_build_are_refused_replaced_or_kept(sweep):
    sweep.define(ONE_POINT.replace("disk", "devnull"))
    sweep.measure()
    ((path, text),) = sweep.record_files().items()
    path.write_bytes(text.replace(b'"build": "', b'"build": "older'))
    with pytest.raises(SweepError, match=r"1 record\(s\) of another build \(build older.*other_builds=replace"):
        sweep.orders()
    assert sweep.orders(other_builds="keep") == []
    (record,) = sweep.measure(other_builds="replace")
    assert "older" not in record["provenance"]["versions"]["build"]
    assert [b"older" in aside.read_bytes() for aside in sweep.store.root.glob("superseded/*/*")] == [True]


def test_a_job_waits_for_another_measurement(sweep):
    sweep.define(ONE_POINT.replace("disk", "devnull"))
    (order,) = sweep.orders()
    job = threading.Thread(target=JobRun(order).run)
    # Another target: the node alone is enough to keep the two apart.
    with scratch.exclusive(replace(order.site.targets["disk"], path=str(sweep.folder))):
        job.start()
        job.join(2)
        assert job.is_alive()
        assert not (sweep.store.root / "logs").exists()
    job.join(120)
    assert len(sweep.record_files()) == 1


def test_only_folders_of_a_sweep_are_removed(tmp_path):
    precious = write(tmp_path / "theirs/data.root", "precious")
    (tmp_path / "link").symlink_to(precious.parent)
    for name in ("theirs", "link"):
        with pytest.raises(SweepError, match="was not made by a sweep"), scratch.temporary(tmp_path / name):
            pass
    with scratch.temporary(tmp_path / "ours"):
        (tmp_path / "ours/link").symlink_to(precious.parent)
    assert not (tmp_path / "ours").exists()
    assert precious.read_text() == "precious"


def test_reads_are_cold_only_if_eviction_is_confirmed(sweep, monkeypatch):
    sweep.define("workload: read\nsettings: {target: disk, entries: 20000}\naxes: {page_cache: [cold, warm]}")
    records = sweep.measure()
    on_disk = records[0]["provenance"]["file_system"] != "tmpfs"
    states = {record["parameters"]["page_cache"]: record["page_cache"] for record in records}
    assert states == {"cold": "cold" if on_disk else "warm", "warm": "warm"}
    assert all(record["entries"] == 20000 and record["bytes"] > 0 for record in records)

    monkeypatch.setattr(page_cache, "evict", lambda _: False)
    sweep.define("workload: read\nsettings: {target: disk, entries: 100}")
    sweep.measure()
    (point,) = results.load(sweep.store.root).experiments[0].points
    assert point.labels["page_cache"] == "warm (eviction not confirmed)"


def test_eviction_is_not_confirmed_for_pages_that_stay(tmp_path):
    path = write(tmp_path / "file", "x" * 100_000)
    with path.open("r+b") as file, page_cache.mmap.mmap(file.fileno(), 0) as mapped:
        assert mapped[50_000] == ord("x")  # A mapped page cannot be dropped.
        assert not page_cache.evict([str(path)])
    assert not page_cache.evict(["root://server//file"])


def test_copy_takes_its_input_from_the_site(sweep):
    source = sweep.folder / "in put.root"
    subprocess.run(["sheaf", "write", "-o", source, "--entries", "500"], check=True, timeout=60)
    text = "workload: copy\nsettings: {target: disk}\naxes: {input: [mine, absent]}\nceilings: {tools: []}"
    sweep.define(text, SITE + "inputs: {mine: in put.root}")
    assert [(record["entries"], record["verified"]) for record in sweep.measure()] == [(500, True)]
    absent = results.load(sweep.store.root).experiments[0].points[1]
    assert (absent.state, absent.reason) == ("not-run", "site my site has no input 'absent'")
    assert source.exists()


def test_fio_measures_three_ceilings_and_ior_is_said_to_be_missing(sweep):
    sweep.define(ONE_POINT.replace("{tools: []}", "{block_size: 64k, fio_jobs: 2}").replace("20000", "200000"))
    sweep.measure()
    ceilings = results.load(sweep.store.root).experiments[0].ceilings
    measured = {c.labels["mode"]: c.records[0]["bytes"] for c in ceilings if c.tool == "fio"}
    assert measured == dict.fromkeys(["buffered", "direct", "preallocated"], 2 * 55 * 65536)
    assert {(c.state, c.reason) for c in ceilings if c.tool == "ior"} == {("not-run", "IOR is not installed")}


def test_a_point_and_its_ceilings_are_sized_by_time_and_ignore_the_folders_settings(sweep, capsys):
    write(sweep.disk / ".sheaf-settings.json", '{"settings": {"alignment": 65536}}').chmod(0o644)
    sweep.define("settings: {target: disk, seconds: 0.05}\naxes: {page_size: [64k, 1m]}\nceilings: {tools: fio}")
    (order,) = sweep.orders()
    tasks = [task for task in order.job.tasks if task.point.labels.get("mode", "direct") == "direct"]
    assert JobRun(replace(order, job=replace(order.job, tasks=tasks))).run() == 0
    ceiling, record, _ = sorted(sweep.store.records(), key=lambda record: record["tool"])
    assert (record["seconds"] >= 0.05, record["verified"], record["result"]["settings"]["alignment"]) == (
        True,
        True,
        4096,
    )
    assert ceiling["seconds"] >= ceiling["parameters"]["seconds"] * 0.99 == 0.99
    assert "page size 64 KiB" in capsys.readouterr().err  # What varies is in the progress line.


def test_the_ior_driver_against_the_real_programs_output(tmp_path):
    """The fixture is what IOR 4.1.0+dev wrote for this driver's command, with its usual data."""
    report = json.loads((FIXTURES / "ior-shared-file.json").read_text())
    text = (
        "settings: {target: ssd, ranks: 2, entries: 466034, compression: none}\nceilings: {tools: ior, block_size: 1m}"
    )
    plan = plan_of(tmp_path, text)
    point = next(point for point in plan.points["mine"] if point.labels.get("mode") == "shared-file")
    driver = DRIVERS["ior"](Setting(point, plan.site, tmp_path, tmp_path))
    assert [word for word in driver.command()[8:] if word not in ("-l", "random")] == report["Command line"].split()[1:]

    outcome = driver.parse(report)
    assert (outcome.bytes, outcome.versions) == (32 << 20, {"ior": "4.1.0+dev"})
    assert outcome.seconds == pytest.approx(report["tests"][0]["Results"][0]["totalTime"], abs=1e-4)
    report["summary"][0]["numTasks"] = 1
    with pytest.raises(SweepError, match="IOR saw 1 rank"):
        driver.parse(report)


def test_a_sites_environment_surrounds_every_command(sweep):
    trace = sweep.folder / "trace"
    environment = {
        "variables": {"TRACE": str(trace)},
        "setup": ["export FROM_SETUP=yes"],
        "wrapper": ["bash", "-c", 'echo "$$FROM_SETUP $$1" >>"$$TRACE"; exec "$$0" "$$@"'],
    }
    sweep.define(ONE_POINT, SITE + f"environment: {json.dumps(environment)}")
    assert len(sweep.measure()) == 1
    assert trace.read_text().splitlines() == ["yes --version", "yes probe", "yes write", "yes verify"]
