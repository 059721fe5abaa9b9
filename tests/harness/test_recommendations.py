"""Which settings and caches are recommended, from made-up records."""

import pytest

from analysis.findings import recommend
from analysis.findings.recommend_reading import recommend_reading
from analysis.records import results

from .made_up import STORES, invent, plan_of


def test_only_like_is_ranked_against_like(tmp_path):
    """Neither skipping compression nor writing separate files may win against a compressed shared file."""
    speeds = {"unbuffered": 1e8, "buffered": 2e8, "separate writers": 9e8, "uncompressed": 9e9}
    folder = invent(plan_of(tmp_path, "threads-fig3"), lambda labels: speeds[labels["variant"]])
    advice = recommend.recommend(results.load(folder))["devnull"]
    assert (advice["settings"]["local_lock"], advice["settings"]["compression"], advice["ties"]) == ("cluster", 505, [])


def test_volumes_do_not_compete(tmp_path):
    text = "settings: {target: ssd}\naxes: {entries: [1e3, 1e6], direct_io: [no, yes]}\nceilings: {tools: []}"
    speeds = {(1000, False): 9e9, (1000, True): 1e8, (10**6, False): 5e8, (10**6, True): 1e9}
    folder = invent(plan_of(tmp_path, text), lambda labels: speeds[labels["entries"], labels["direct_io"]])
    advice = recommend.recommend(results.load(folder))["ssd"]
    assert (advice["measured_at"]["entries"], advice["settings"]["direct_io"]) == (10**6, True)


def test_a_site_with_a_caveat_labels_every_point_and_advises_nothing(tmp_path):
    plan = plan_of(tmp_path, "storage-write,storage-cache", f"{STORES}\ncaveat: it is emulated", scale="smoke")
    loaded = results.load(invent(plan, lambda _: 1e9))
    assert all("it is emulated" in point.stand_ins for point in loaded.points.values())
    assert (recommend.recommend(loaded), recommend_reading(loaded)) == ({}, {})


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
