"""Stores, servers, caches and inputs in sites, plans, claims and figures. All records here are made up."""

import json
import shlex

import matplotlib as mpl
import pytest

from analysis import claims, figures, recommend, results, style
from analysis.recommend_reading import recommend_reading
from workflows.errors import SweepError
from workflows.planning.inputs import inputs_of
from workflows.planning.listing import describe
from workflows.running import trace

from .made_up import CLUSTER, invent, plan_of, write

STORES = (
    CLUSTER
    + """\
  daos: {kind: rados, url: "rados://pool/"}
  bucket: {kind: s3, url: "s3://bucket/me"}
  eos: {kind: xrootd, url: "root://server//eos/me", latency: 20ms}
"""
)


def own(plan, name="mine"):
    return [point for point in plan.points[name] if point.tool == "sheaf"]


def commands(plan, verb):
    lines = [shlex.split(line) for line in describe(plan).splitlines() if line.startswith("srun")]
    return [" ".join(words[words.index("sheaf") + 2 :]) for words in lines if verb in words]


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
        "environment: {variables: {AWS_SECRET_ACCESS_KEY: made-up-secret}}",
    ],
)
def test_a_secret_in_a_site_is_refused_without_being_repeated(tmp_path, monkeypatch, line):
    monkeypatch.setenv("MY_TOKEN", "made-up-secret")
    with pytest.raises(SweepError, match=r"would (reach|be written)") as raised:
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
    timed = [line for line in commands(plan, "copy") if "--json" in line]
    assert sum("--queue per-call" in line and "--mapping page --no-vector-writes" in line for line in timed) == 2
    assert all(line.count("/0.root") == 10 and " -o rados://pool/sheaf-scratch-" in line for line in timed)
    assert sum("--queue per-call" in line for line in commands(plan, "read")) == 2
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
    assert len(commands(plan, "generate")) == 1


def test_one_store_is_never_shown_as_another(tmp_path):
    loaded = results.load(invent(plan_of(tmp_path, "daos-fig3", STORES, scale="quick"), lambda _: 1e8))
    assert {(v.target, v.verdict, v.reason) for v in claims.judge(loaded)} == {
        ("daos", "not-testable", "the claim is about DAOS, and this is RADOS daos"),
        ("bucket", "not-testable", "the claim is about DAOS, and this is S3 bucket"),
    }
    with mpl.rc_context(style.theme()):
        figure = figures.draw(loaded.experiments[0])
    assert {"RADOS daos, sheaf copy", "S3 bucket, sheaf read"} < {axes.get_title() for axes in figure.axes}
    assert "Input: a generated stand-in for B2HHH" in figure.get_suptitle()
    widths = [bar.get_width() for axes in figure.axes if "S3 bucket" in axes.get_title() for bar in axes.patches]
    assert widths == pytest.approx([100] * 8, rel=0.03)


def test_a_claim_about_real_data_needs_them(tmp_path):
    loaded = results.load(invent(plan_of(tmp_path, "eos-fig6", STORES), lambda _: 1e8))
    verdicts = {verdict.claim: verdict.reason for verdict in claims.judge(loaded)}
    assert verdicts["sparse"] == "the claim is about the real data, and this is a generated stand-in for NanoAOD"


def test_a_store_gets_its_mapping_recommended(tmp_path):
    folder = invent(plan_of(tmp_path, "storage-write", STORES), lambda to: 2e9 if to.get("mapping") == "page" else 1e9)
    assert recommend.recommend(results.load(folder))["bucket"]["settings"] == {"compression": 0, "mapping": "page"}


def test_a_cache_is_recommended_only_where_it_helps(tmp_path):
    def rate(labels):
        if labels["cache"] == "warm":
            return 4e8 if (labels["cache_kind"], labels["cache_target"]) == ("journal", "ssd") else 2e8
        return {"eos": 1e8}.get(labels["target"], 1e9) / (3 if labels["cache"] == "filling" else 1)

    advice = recommend_reading(results.load(invent(plan_of(tmp_path, "storage-cache", STORES), rate)))
    far, near = (advice[name]["cases"][0]["cache"] for name in ("eos", "scratch"))
    assert (far["kind"], far["target"], far["helps"], far["pays_after_reads"]) == ("journal", "ssd", True, 3)
    assert (far["speed_up"], near["helps"]) == (pytest.approx(4, rel=0.03), False)


def test_a_trace_is_condensed_by_request_and_file(tmp_path):
    rows = """version,time,seconds,rank,source,from,request,offset,size
1,0.3,0.1,0,a,origin,3,100,20
1,0.1,0.1,0,a,origin,1,900,10
1,0.2,0.1,0,"b,c",origin,2,0,5
1,0.3,0.1,0,a,origin,3,50,30
1,0.4,0.1,0,a,cache,4,0,1000
1,0.5,0.1,0,a,origin,5,60,7
"""
    found = json.loads(json.dumps(trace.condense(write(tmp_path / "trace.csv", rows))))
    assert [found[key] for key in ("requests", "parts", "bytes", "forward_bytes")] == [4, 5, 72, 22]
    assert (found["shown"]["file"], found["shown"]["offset"]) == ([0, 1, 0, 0, 0], [900, 0, 100, 50, 60])
    with pytest.raises(SweepError, match="the trace has version 2"):
        trace.condense(write(tmp_path / "trace.csv", rows.replace("\n1,", "\n2,")))
