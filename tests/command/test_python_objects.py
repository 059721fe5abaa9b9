"""Histograms, counts and strings that are no PyROOT objects, read back by uproot and by ROOT."""

import re
import sys

import boost_histogram as bh
import hist
import numpy as np
import pytest
import uproot

import sheaf
from tests.command.support import SOURCE, run

pytestmark = [pytest.mark.usefixtures("root"), pytest.mark.xdist_group("pyroot")]

AXES = {
    "regular": lambda: hist.axis.Regular(4, 0, 1, label="p_{T} [GeV]"),
    "variable": lambda: hist.axis.Variable([0, 1e-9, 0.3, 1], underflow=False),
    "logarithmic": lambda: hist.axis.Regular(3, 0.1, 1, transform=hist.axis.transform.log),
    "fixed": lambda: hist.axis.StrCategory(["a", "b", "none"]),
    "growing": lambda: hist.axis.StrCategory([], growth=True),
}


def add(*objects, name="h"):
    with sheaf.File("out.root") as file:
        for one in objects:
            file.add_object(name, one)
    return uproot.open("out.root")


def filled(axes, storage, seed, count=60):
    draw = np.random.default_rng(seed)
    histogram = hist.Hist(*(AXES[name]() for name in axes), storage=storage, label="Title")
    texts = [["b", "a"], ["µ", "a", "c"], ["c"]][seed % 3]
    columns = [draw.choice(texts, count) if n in ("fixed", "growing") else draw.normal(0.5, 1, count) for n in axes]
    extra = {"weight": draw.normal(1, 2, count)} if storage in ("weight", "weightedmean") else {}
    extra |= {"sample": draw.normal(5, 1, count)} if "mean" in storage else {}
    return histogram.fill(*columns, **extra) if count else histogram


@pytest.mark.parametrize(
    ("axes", "storage"),
    [
        (["regular"], "int64"),
        (["variable"], "weight"),
        (["fixed"], "weight"),
        (["growing"], "double"),
        (["growing", "regular"], "weight"),
        (["logarithmic", "fixed"], "unlimited"),
        (["variable", "growing", "regular"], "weight"),
        (["fixed", "regular", "growing"], "double"),
        (["regular"], "mean"),
        (["growing"], "weightedmean"),
    ],
)
def test_histograms_add_up_as_they_do_in_hist(root, axes, storage):
    storages = {name.lower(): getattr(hist.storage, name) for name in hist.storage.__all__}
    parts = [filled(axes, storage, seed, count) for seed, count in enumerate((0, 60, 60, 60, 0))]
    assert all(part.storage_type is storages[storage] for part in parts)
    wanted = sum(parts[1:], parts[0].copy())
    with add(*parts) as file:
        assert file.keys() == ["h;1"]
        found = file["h"]
    assert found.title == "Title"
    kept = []
    for ours, theirs in zip(found.axes, wanted.axes, strict=True):
        np.testing.assert_allclose(ours.edges(), theirs.edges, rtol=1e-14)
        assert ours.labels() == (list(theirs) if theirs.traits.discrete else None)
        assert ours.member("fTitle") == theirs.label
        kept.append(slice(0 if theirs.traits.underflow else 1, None if theirs.traits.overflow else -1))
    np.testing.assert_allclose(found.values(flow=True)[tuple(kept)], wanted.values(flow=True))
    if storage == "weight":
        np.testing.assert_allclose(found.variances(flow=True)[tuple(kept)], wanted.variances(flow=True))
    with root.TFile("out.root") as file:
        if "mean" in storage:
            assert file["h"].GetBinContent(2) == pytest.approx(wanted.values()[1])
        else:
            assert file["h"].Integral() == pytest.approx(wanted.values().sum())


def test_root_computes_the_statistics_and_adds_its_own_histogram(root):
    theirs = root.TH1D("theirs", "", 2, 0, 4)
    theirs.Fill(3)
    with add(bh.Histogram(bh.axis.Regular(2, 0, 4)).fill([1, 1]), theirs, np.histogram([3], 2, (0, 4))):
        pass
    with root.TFile("out.root") as file:
        assert (file["h"].GetEntries(), file["h"].GetMean(), file["h"].GetName()) == (4, 2, "h")


def test_labels_add_up_beside_an_axis_that_has_grown_and_with_a_term_that_has_no_variances():
    def one(label, x, growth=False, **weight):
        axes = hist.axis.StrCategory([], growth=True), hist.axis.Regular(1, 0, 1, growth=growth)
        return hist.Hist(*axes, storage="weight" if weight else "double").fill([label], [x], **weight)

    with add(one("a", 0.5), one("b", 0.5, weight=3), one("b", 0.5), one("c", 1.5, growth=True)) as file:
        assert file["h"].values().tolist() == [[1, 0], [4, 0], [0, 1]]
        assert file["h"].variances().tolist() == [[1, 0], [10, 0], [0, 1]]


def test_weights_that_cancel_keep_their_variance():
    cancelled = hist.Hist.new.Reg(1, 0, 1).Weight().fill([0.5, 0.5], weight=[1, -1])
    with add(cancelled, cancelled) as file:
        assert file["h"].variances().tolist() == [4]


def test_numpys_histograms():
    points = np.random.default_rng(0).random((50, 3))
    made = {
        "one": np.histogram(points[:, 0], [0, 0.1, 1]),
        "two": np.histogram2d(points[:, 0], points[:, 1], (2, 3)),
        **{f"dd{count}": np.histogramdd(points[:, :count], (2, 3, 4)[:count]) for count in (1, 2, 3)},
    }
    with add(made, made) as file:
        for name, (values, *edges) in made.items():
            found, found_edges = file["h"][name].to_numpy(dd=True)
            np.testing.assert_array_equal(found, 2 * values)
            np.testing.assert_allclose(np.concatenate(found_edges), np.concatenate(edges[0] if "dd" in name else edges))


def test_counts_add_up_by_name_and_other_dicts_become_folders():
    first = {"ttbar": {"cuts": {"all": 2**40, "trigger": 0}, "sumw": 0.5, "era": "2018"}, "empty": {}}
    second = {"/ttbar": {"cuts": {"jets": np.array(3), "all": 1}, "sumw": 2, "era": "2018"}, 7: {"all": 1}}
    with add(first, second) as file:
        cuts = file["h/ttbar/cuts"]
        assert dict(zip(cuts.axis().labels(), cuts.values(), strict=True)) == {
            "all": 2**40 + 1,
            "trigger": 0,
            "jets": 3,
        }
        assert cuts.axis().labels() == ["all", "trigger", "jets"]
        assert (file["h/ttbar/sumw"].values().tolist(), file["h/ttbar/era"]) == ([2.5], "2018")
        assert file["h"].keys(recursive=False, cycle=False) == ["7", "ttbar"]


def test_a_histogram_that_uproot_has_read(samples):
    with uproot.open(samples / "uproot-hepdata-example.root") as source:
        read = {name: source[name] for name in ("hpxpy", "hprof")}
    with add(read, read) as file:
        np.testing.assert_array_equal(file["h/hpxpy"].values(flow=True), 2 * read["hpxpy"].values(flow=True))
        np.testing.assert_allclose(file["h/hprof"].values(), read["hprof"].values())


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (bh.Histogram(*[bh.axis.Regular(1, 0, 1)] * 4), "it has 4 axes"),
        (bh.Histogram(), "it has 0 axes"),
        (bh.Histogram(bh.axis.Variable([0, 1, np.inf])), "ROOT needs bin edges that are finite"),
        (bh.Histogram(*[bh.axis.Regular(1, 0, 1)] * 2, storage=bh.storage.Mean()), "it holds means on 2 axes"),
        ((np.zeros(3), np.arange(3)), r"its values have the shape \(3,\)"),
        ((np.zeros((2, 2)), np.arange(3)), "a tuple must hold values and the bin edges"),
        ({1: 1, "1": 2}, "ROOT needs labels that differ"),
        (np.zeros(3), "it is a ndarray, and the file takes"),
        (None, "it is a NoneType"),
    ],
)
def test_what_root_cannot_hold_is_named_and_none_of_its_dict_is_added(refused, message):
    with sheaf.File("out.root") as file, pytest.raises(sheaf.SheafError, match=f"'h/bad' cannot be stored: {message}"):
        file.add_object("h", {"good": "text", "bad": refused})
    with uproot.open("out.root") as file:
        assert file.keys() == []


WITHOUT_PYROOT = """
import sys, numpy as np, sheaf
sys.modules["ROOT"] = None
with sheaf.File("out.root") as file:
    file.add_dataset("Events", {"x": np.arange(0)}).extend({"x": np.arange(3)})
    for name in "ab":
        file.add_object("cuts", {name: 1})
"""


def test_arrays_and_counts_need_no_pyroot():
    assert run(sys.executable, "-c", WITHOUT_PYROOT).stderr == ""
    with uproot.open("out.root") as file:
        assert (file["Events"].num_entries, file["cuts"].axis().labels()) == (3, ["a", "b"])


def test_the_version_is_the_projects():
    assert sheaf.__version__ == re.search(r"project\(sheaf VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
