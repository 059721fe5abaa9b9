"""Stores, servers, caches and inputs in sites and plans."""

import pytest

from workflows.config.errors import SweepError
from workflows.planning.inputs import inputs_of
from workflows.steps.listing import describe

from .made_up import CLUSTER, STORES, commands, own, plan_of


def arguments_of(plan, verb):
    return [" ".join(words[words.index("sheaf") + 2 :]) for words in commands(plan) if verb in words]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("{kind: rados, url: 's3://pool'}", "is not of the form rados://POOL"),
        ("{kind: daos, url: 'daos://pool'}", "is not of the form daos://POOL/CONTAINER"),
        ("{kind: xrootd, url: 'root://server/one-slash'}", "is not of the form root://SERVER//FOLDER"),
        ("{kind: xrootd, url: 'root://server//a', path: /a}", "path: does not apply to kind xrootd"),
        ("{kind: dir, path: 'dir:///a'}", "is a URL, and must be a folder"),
        ("{kind: s3, url: 's3://b', latency: 20ms}", "latency: applies to kind xrootd only"),
        ("{kind: xrootd, path: /a, latency: 20}", "'20' is not a latency such as 20ms"),
    ],
)
def test_a_mistake_in_a_target(tmp_path, target, message):
    with pytest.raises(SweepError, match=message):
        plan_of(tmp_path, "daos-fig2", f"{CLUSTER}  mine: {target}")


@pytest.mark.parametrize(
    "line",
    [
        "  mine: {kind: s3, url: 's3://key:made-up-secret@bucket'}",
        "  mine: {kind: xrootd, url: 'root://server//a?authz=$MY_TOKEN'}",
        "inputs: {b2hhh: 'https://server/a.root?X-Amz-Signature=made-up-secret'}",
        "inputs: {b2hhh: 'https://made-up-secret@server/a.root'}",
        "inputs: {b2hhh: 'https://server/a.root?sv=1&sig=made-up-secret'}",
        "inputs: {b2hhh: 'https://server/$MY_TOKEN/a.root'}",
        "environment: {wrapper: env AWS_SECRET_ACCESS_KEY=made-up-secret}",
        "environment: {wrapper: 'env A=${MY_TOKEN}'}",
        "  mine: {kind: s3, url: 's3://bucket', drop_caches: 'curl https://server/drop?key=made-up-secret'}",
    ],
)
def test_a_secret_in_a_site_is_refused_without_being_repeated(tmp_path, monkeypatch, line):
    monkeypatch.setenv("MY_TOKEN", "made-up-secret")
    with pytest.raises(SweepError, match="would reach") as raised:
        plan_of(tmp_path, "daos-fig2", CLUSTER + line)
    assert "made-up-secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("target: s3, strategy: one-sided", "strategy does not apply to S3"),
        ("target: lustre, mapping: page", "mapping does not apply to Lustre"),
        ("target: rados, object_class: SX", "object_class does not apply to RADOS"),
        ("target: daos", "site cluster has no DAOS target"),  # Whatever a target is called.
        ("target: eos", "sheaf does not write to XRootD"),
        ("target: eos, workload: read, nodes: 2", "20 ms added is not shared between nodes"),
        ("target: s3, workload: read, input: b2hhh, format: ttree", "cannot hold a TTree"),
        ("target: ssd, workload: read, cache: warm, cache_kind: journal, cache_target: s3", "cannot hold a journal"),
        ("target: lustre, workload: read, cache: warm, cache_target: ssd, nodes: 2", "SSD is not shared"),
    ],
)
def test_what_a_target_cannot_take_has_a_reason(tmp_path, settings, reason):
    (point,) = plan_of(tmp_path, f"settings: {{entries: 10, {settings}}}", STORES).points["mine"]
    assert reason in point.not_run


def test_all_means_the_targets_that_the_options_apply_to(tmp_path):
    plan = plan_of(tmp_path, "settings: {entries: 10}\nvariants: {a: {alignment: 4k}, b: {mapping: page}}", STORES)
    assert [point.target for point in own(plan)] == ["devnull", "scratch", "objects", "ssd", "hdd", "daos", "bucket"]


def test_the_baseline_is_the_papers_and_inputs_are_shared(tmp_path):
    plan = plan_of(tmp_path, "daos-fig3", STORES.replace("  bucket", "#"))
    timed = [line for line in arguments_of(plan, "copy") if "--json" in line]
    assert sum("--queue per-call" in line and "--mapping page --no-vector-writes" in line for line in timed) == 2
    assert all(line.count("/0.root") == 10 and " -o rados://pool/sheaf-scratch-" in line for line in timed)
    assert sum("--queue per-call" in line for line in arguments_of(plan, "read")) == 2
    steps = inputs_of(own(plan, "daos-fig3"), plan.site).values()
    assert sorted((step.step, step.files) for step in steps) == [("generate", 1)] * 2 + [("place", 10)] * 4
    assert "Peak scratch space on daos (rados://pool): 66.5 GB" in describe(plan)


def test_a_cache_is_crossed_with_the_targets_that_can_hold_it(tmp_path):
    points = own(plan_of(tmp_path, "storage-cache", STORES), "storage-cache")
    of_one = [point.parameters for point in points if point.target == "eos"]
    assert not any(point.not_run for point in points)
    assert sum("cache" not in ran for ran in of_one) == 1
    assert len(of_one) == 1 + (6 + 4) * 2 * 2  # Pages in 6 places and journals in 4, two limits, filling and warm.


def test_inputs_on_shared_storage_stay_for_later_jobs(tmp_path):
    text = "workload: read\nsettings: {target: lustre, input: b2hhh, entries: 1e7}\naxes: {nodes: [1, 2, 4]}"
    plan = plan_of(tmp_path, text)
    assert [(job.preparing > 0, len(job.keep)) for job in plan.jobs] == [(True, 2), (False, 2), (False, 0)]
    assert len(arguments_of(plan, "generate")) == 1
