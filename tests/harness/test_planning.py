"""Points, jobs, costs and commands, without running anything."""

import shutil

import pytest

from workflows.config import documents
from workflows.config.errors import SweepError
from workflows.planning.estimate import volume
from workflows.planning.jobs import HANDED_DOWN, Order, hand_down
from workflows.running.job import round_order
from workflows.steps.listing import describe

from .made_up import CLUSTER, EVERYTHING, commands, invent, own, plan_of

SMALL = """
settings: {target: lustre, entries: 1000, ranks_per_node: 2, compression: none}
axes: {strategy: [send-metadata, one-sided], nodes: [1, 2]}
ceilings: {tools: []}
"""
KEEP = {"other_builds": "keep"}  # The made-up records are of no real build.


def open_points(plan):
    return [task.point for job in plan.jobs for task in job.tasks]


def test_the_paper_scale_is_the_papers(tmp_path):
    points = own(plan_of(tmp_path, "aggregation-fig3"), "aggregation-fig3")
    largest = {p.labels["strategy"]: p.parameters for p in points if p.nodes == 16}
    assert len(points) == 25
    assert largest["one-sided"] == {
        **{"nodes": 16, "ranks": 2048, "threads": 1, "entries": 10_000_000, "strategy": "one-sided", "compression": 0},
        **{"stripe_count": 8, "stripe_size": 1 << 20, "alignment": 1 << 20, "buffer_size": 4 << 20},
        **{"page_size": 128 << 10, "codec": "stock", "fill": "entry", "direct_io": False, "preallocate": False},
        "write_behind": False,
    }
    volumes = {p.writers * p.parameters["entries"] * 36 for p in points if p.labels["strategy"] == "send-data"}
    assert volumes == {46_080_000_000}


@pytest.mark.parametrize("scale", ["smoke", "quick"])
def test_small_scales_give_each_writer_twenty_clusters(tmp_path, scale):
    plan = plan_of(tmp_path, "all", scale=scale)
    contending = [name for name in plan.points if name != "sheaf-speed"]  # That one measures the defaults.
    points = [point for name in contending for point in own(plan, name) if point.workload == "write"]
    assert set(plan.points) == set(documents.shipped("experiment"))
    assert min(volume(p, plan.site).stored / p.writers / p.parameters["cluster_size"] for p in points) >= 20


def test_stand_ins_on_the_local_site(tmp_path):
    plan = plan_of(tmp_path, "aggregation-fig3,threads-fig5", site="local", scale="quick")
    point = own(plan, "aggregation-fig3")[-1]
    assert (point.labels["nodes"], point.nodes, point.ranks) == (2, 1, 2)
    assert point.stand_ins == ["ranks stand in for nodes", "local disk stands in for Lustre"]
    assert "stripe_count" not in point.parameters
    assert {p.not_run for p in own(plan, "threads-fig5")} == {"site local has no hard disk target"}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("target: rados", "site cluster has no RADOS target"),
        ("target: lustre, nodes: 32", "site cluster has only 16 nodes"),
        ("target: ssd, nodes: 2", "SSD is not shared between nodes"),
        ("target: ssd, threads: 512", "too many writers"),
        ("target: lustre, nodes: 2, ranks: 3", "do not divide evenly"),
        ("target: null, direct_io: yes", "neither Direct I/O nor locks"),
        ("target: null, strategy: lock-output", "neither Direct I/O nor locks"),
        ("target: null, strategy: local, ranks: 2", "for one rank"),
        ("target: bucket, direct_io: yes", "direct_io does not apply to S3"),
    ],
)
def test_what_a_site_cannot_run_has_a_reason_and_no_job(tmp_path, settings, reason):
    site = CLUSTER + "  bucket: {kind: S3, url: 's3://bucket'}\n"
    plan = plan_of(tmp_path, f"settings: {{entries: 10, {settings}}}", site)
    (point,) = plan.points["mine"]
    assert reason in point.not_run
    assert plan.jobs == []
    assert reason in describe(plan)


def test_stripes_are_not_compared_on_a_disk_without_them(tmp_path):
    plan = plan_of(tmp_path, "settings: {entries: 10, target: ssd}\naxes: {stripe_count: [default, 4]}")
    unstriped, striped = own(plan)
    assert (unstriped.not_run, striped.not_run) == ("", "SSD has no stripes")
    assert unstriped.id != striped.id


def test_oversubscription_is_marked(tmp_path):
    site = "extends: local\nnodes: {cores: 2}"
    points = own(plan_of(tmp_path, "settings: {entries: 10, target: null}\naxes: {threads: [2, 8, 16]}", site))
    assert [(p.oversubscribed, bool(p.not_run)) for p in points] == [(False, False), (True, False), (True, True)]


def test_exclusions_and_other_options_reach_the_command(tmp_path):
    text = """
settings: {target: lustre, entries: 10, stripe_count: -1, --no-progress: yes, --progress: no}
axes: {--pool: [locality, "a b; $(c)"], direct_io: [no, yes]}
exclude: {--pool: locality, direct_io: yes}
ceilings: {tools: []}
"""
    found = commands(plan_of(tmp_path, text))
    assert [(c[c.index("--pool") + 1], "--direct-io" in c) for c in found] == [
        ("locality", False),
        ("a b; $(c)", False),
        ("a b; $(c)", True),
    ]
    assert all({"--no-progress", "--stripe-count=-1"} <= set(c) and "--progress" not in c for c in found)


def test_the_lock_file_of_dev_null_lies_on_shared_storage(tmp_path):
    (command,) = commands(plan_of(tmp_path, "settings: {target: null, entries: 10, nodes: 2, strategy: lock-file}"))
    assert command[:7] == ["srun", "-N", "2", "-n", "2", "-c", "256"]
    assert command[command.index("--lock-dir") + 1].startswith("/lustre/scratch/sheaf-scratch-")


def test_ceilings_match_ranks_and_layout(tmp_path):
    plan = plan_of(tmp_path, "aggregation-fig3")
    ceilings = [point for point in plan.points["aggregation-fig3"] if point.tool != "sheaf"]
    assert [c.labels["mode"] for c in ceilings if c.tool == "fio"] == ["buffered", "direct", "preallocated"]
    assert {(c.nodes, c.ranks, c.labels["mode"]) for c in ceilings if c.tool == "ior"} == {
        (nodes, 128 * nodes, mode) for nodes in (1, 2, 4, 8, 16) for mode in ("shared-file", "file-per-process")
    }
    assert describe(plan).count("lfs setstripe -c 8 -S 1048576 /lustre/scratch/") == len(ceilings)


def test_the_whole_paper_scale_is_tens_of_jobs_within_the_time_limit(tmp_path):
    plan = plan_of(tmp_path, "all", EVERYTHING)
    assert 5 <= len(plan.jobs) < 100
    assert all(job.seconds(at_most=True) <= job.time_limit(plan.site) <= 12 * 3600 for job in plan.jobs)
    assert all(task.point.nodes == job.nodes for job in plan.jobs for task in job.tasks)
    assert {point.id for point in open_points(plan)} == {p.id for v in plan.points.values() for p in v}
    assert len(plan_of(tmp_path, "all", EVERYTHING.replace("12h", "1h")).jobs) > len(plan.jobs)


def test_the_plan_counts_bytes_and_scratch_space(tmp_path):
    listing = describe(plan_of(tmp_path, SMALL.replace("1000,", "1e6, alignment: 1,")))
    # 36 MB a rank; two strategies at 2 and 4 ranks; 5 to 15 repeats.
    assert "Bytes to be written: 2.16 GB, at most 6.48 GB" in listing
    assert "Peak scratch space on scratch (/lustre/scratch): 144 MB" in listing


def test_records_calibrate_the_estimates_of_other_points(tmp_path):
    earlier = invent(plan_of(tmp_path / "a", SMALL.replace("1000,", "1e8,")), lambda _: 1e7, noise=0)
    larger = SMALL.replace("1000,", "1e9,").replace("[1, 2]", "2")
    guessed = plan_of(tmp_path / "b", larger).jobs[0].tasks[0].estimate
    calibrated = plan_of(tmp_path / "b", larger, calibration=earlier).jobs[0].tasks[0].estimate
    assert (guessed.calibrated, calibrated.calibrated) == (False, True)
    assert guessed.seconds < 1000
    assert calibrated.seconds == pytest.approx(4 * 36e9 / 1e7, rel=0.05)


def test_only_missing_and_imprecise_points_are_open(tmp_path):
    plan = plan_of(tmp_path, SMALL)
    invent(plan, lambda _: 1e9)
    assert plan_of(tmp_path, SMALL, **KEEP).jobs == []

    first = own(plan)[0]
    plan.store.record_path(first.id, 3).unlink()
    assert open_points(plan_of(tmp_path, SMALL, **KEEP)) == [first]

    invent(plan, lambda _: 1e9, noise=0.5)
    assert len(open_points(plan_of(tmp_path, SMALL, **KEEP))) == 4
    invent(plan, lambda _: 1e9, noise=0.5, repeats=15)
    assert plan_of(tmp_path, SMALL, **KEEP).jobs == []


def test_a_new_axis_or_value_opens_only_the_new_points(tmp_path):
    invent(plan_of(tmp_path, SMALL), lambda _: 1e9)
    wider = plan_of(tmp_path, SMALL.replace("[1, 2]", "[1, 2, 4]"), **KEEP)
    assert [point.nodes for point in open_points(wider)] == [4, 4]
    deeper = plan_of(tmp_path, SMALL.replace("[1, 2]", "[1, 2], direct_io: [no, yes]"), **KEEP)
    assert [point.parameters["direct_io"] for point in open_points(deeper)] == [True] * 4


@pytest.mark.parametrize(
    "site",
    [
        CLUSTER.replace("/lustre/scratch", "/lustre/other"),
        CLUSTER.replace("srun", "srun --cpu-bind=none"),
        CLUSTER.replace("partition: cpu", "partition: large"),
        CLUSTER + "environment: {variables: {UCX_TLS: tcp}}",
    ],
    ids=["path", "launcher", "partition", "variable"],
)
def test_records_of_another_site_setting_do_not_count(tmp_path, site):
    invent(plan_of(tmp_path, SMALL), lambda _: 1e9)
    assert len(open_points(plan_of(tmp_path, SMALL, site, **KEEP))) == 4


def test_a_moved_result_folder_is_still_complete(tmp_path):
    outdir = invent(plan_of(tmp_path, "threads-fig4", "local", scale="quick"), lambda _: 1e9)
    shutil.move(outdir, tmp_path / "moved")
    assert plan_of(tmp_path, "threads-fig4", "local", scale="quick", outdir=tmp_path / "moved", **KEEP).jobs == []


def test_a_result_folder_belongs_to_one_site_and_scale(tmp_path):
    plan_of(tmp_path, SMALL).adopt()
    with pytest.raises(SweepError, match="holds site cluster at scale paper, not site cluster at scale smoke"):
        plan_of(tmp_path, SMALL, scale="smoke")


def test_rounds_are_shuffled_by_the_seed_alone(tmp_path):
    tasks = plan_of(tmp_path, "aggregation-fig3").jobs[0].tasks
    order = round_order(tasks, 0, 1)
    assert sorted(order, key=tasks.index) == tasks
    assert order == round_order(tasks[::-1], 0, 1)
    assert round_order(tasks, 0, 2) != order != round_order(tasks, 1, 1)


def test_a_job_file_holds_the_whole_job_and_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "made-up-secret")
    plan = plan_of(tmp_path, SMALL, CLUSTER + "environment: {variables: {A: $MY_TOKEN, B: made-up-secret}}")
    order = Order(plan.jobs[0], plan.site, plan.store.root, 3, "a build")
    order.write(tmp_path / "job.json")
    monkeypatch.setenv(HANDED_DOWN, "")  # So that it is removed afterwards.
    hand_down(plan.site)
    assert Order.read(tmp_path / "job.json") == order
    assert "made-up-secret" not in (tmp_path / "job.json").read_text()
