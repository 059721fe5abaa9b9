import json
import shutil
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import sheaf as routes
from tests.command.root_checks import assert_map_walks_all_keys, assert_valid
from tests.command.sample_files import BROKEN_CHAIN, EMPTY_BASKET, IMPORTED, NAMES, NANOAOD, PHYSLITE
from tests.command.support import SOURCE, STRATEGIES, arrays_of, error_of, ranks_for, record, run, sheaf
from tests.harness.sweeps import rows


def assert_equal_values(copy, *sources):
    """By uproot. NaNs are equal, and a tree's record names may differ."""
    parts = [source.arrays() for source in sources]
    theirs, ours = ak.concatenate(parts) if len(parts) > 1 else parts[0], copy.arrays()
    assert ours.fields == theirs.fields
    for name in theirs.fields:
        assert repr(ours[name].tolist()) == repr(theirs[name].tolist()), name


@pytest.mark.parametrize("name", NAMES)
def test_every_sample_copies_with_equal_values(root, samples, name):
    with uproot.open(samples / name) as source:
        kinds = source.classnames(cycle=False)
        ntuples = [key for key, kind in kinds.items() if kind == "ROOT::RNTuple"]
        trees = [key for key, kind in kinds.items() if kind in ("TTree", "TNtuple") and name != PHYSLITE]
        chosen = ("--dataset", ",".join(ntuples)) if name == PHYSLITE else ()
        sheaf(
            "copy", samples / name, "-o", "out.root", *chosen, "--keep-clusters", "--threads", 2, "--direct-io", ranks=2
        )
        assert_valid("out.root")
        assert_map_walks_all_keys(root, Path("out.root"))

        with uproot.open("out.root") as copy:
            assert set(copy.keys(cycle=False)) == set(ntuples if name == PHYSLITE else kinds)
            for key in ntuples + trees:
                assert_equal_values(copy[key], source[key])
            for key in set(copy.keys(cycle=False)) - {*ntuples, *trees}:
                np.testing.assert_array_equal(copy[key].values(flow=True), source[key].values(flow=True))

    for key in ntuples:
        with_classes = key != "EventData"  # ROOT cannot emulate the original's; uproot compared them above.
        expected = list(root.HashNTuple(str(samples / name), key, with_classes))
        assert expected
        assert list(root.HashNTuple("out.root", key, with_classes)) == expected
    for key in trees:
        expected = np.array(root.FlattenTree(str(samples / name), key))
        assert len(expected) > 1000
        np.testing.assert_array_equal(np.array(root.FlattenNTuple("out.root", key)), expected)
    key = (ntuples + trees)[-1]
    digests = {record("read", path, "--dataset", key)["digest"] for path in (samples / name, "out.root")}
    assert len(digests) == 1


def test_the_entry_after_a_basket_of_no_entries_keeps_its_own_values(root, samples):
    """ROOT's GetEntry gives it those of an earlier entry, so only uproot can judge the original."""
    sheaf("copy", samples / EMPTY_BASKET, "-o", "out.root", "--keep-clusters", "--threads", 2, ranks=2)
    with uproot.open("out.root") as copy, uproot.open(samples / EMPTY_BASKET) as source:
        assert_equal_values(copy["tout"], source["tout"])
    routed = routes.data_frame("tout", str(samples / EMPTY_BASKET))
    for frame in (root.RDataFrame("tout", "out.root"), routed):
        assert frame.AsNumpy(["Muon_pt"])["Muon_pt"][148] == pytest.approx(70.076, abs=1e-3)


def test_a_list_of_keys_that_does_not_know_its_offset_is_read(samples):
    sheaf("copy", samples / BROKEN_CHAIN, "-o", "out.root")
    with uproot.open("out.root") as copy:
        assert copy.classnames(cycle=False) == {"events": "ROOT::RNTuple"}
        assert copy["events"].num_entries == 0


def test_classes_without_a_dictionary_keep_their_streamer_info(samples):
    sheaf("copy", samples / PHYSLITE, "-o", "out.root", "--dataset", "DataHeader")
    with uproot.open("out.root") as copy:
        assert "DataHeader_p6" in copy.file.streamers


def write_parts(sizes):
    """Trees with consecutive values, whose columns are not all in one order."""
    first = 0
    for index, size in enumerate(sizes):
        ids = np.arange(first, first + size)
        first += size
        columns = {"id": ids, "half": ids / 2} if index % 2 == 0 else {"half": ids / 2, "id": ids}
        with uproot.recreate(f"part {index}.root") as file:
            file.mktree("Events", {name: values.dtype for name, values in columns.items()})
            if size:
                file["Events"].extend(columns)
    return [f"part {index}.root" for index in range(len(sizes))]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_inputs_keep_their_order(strategy):
    parts = write_parts([3000, 0, 1, 5000])
    sheaf("copy", parts[3], "-o", "ntuple.root", "--cluster-size", "500")
    arguments = ("--strategy", strategy, "--threads", 3, "--cluster-size", "1k")
    sheaf("copy", *parts[:3], "ntuple.root", parts[0], "-o", "out.root", *arguments, ranks=ranks_for(strategy))
    events = arrays_of("out.root")
    np.testing.assert_array_equal(events["id"], [*range(8001), *range(3000)])
    np.testing.assert_array_equal(events["half"], events["id"] / 2)


def test_rntuple_pages_are_recompressed_only_if_needed():
    written = record("write", "-o", "a.root", "--entries", 50000, "--compression", 501, "--page-size", "16k")
    same = record("copy", "a.root", "-o", "b.root", "--compression", 501)
    raw = record("copy", "a.root", "-o", "c.root", "--compression", "none")
    assert same["payload_bytes"] == written["payload_bytes"]
    assert raw["payload_bytes"] == written["uncompressed_bytes"]
    assert len({record("read", name)["digest"] for name in ("a.root", "b.root", "c.root")}) == 1


@pytest.mark.parametrize("name", [NANOAOD, IMPORTED])
def test_columns(root, samples, name):
    sheaf("copy", samples / name, "-o", "out.root", "--columns", "run, nMuon", "--columns", "Jet_p*")
    wanted = ["run", "nMuon", "Jet_phi", "Jet_pt", "Jet_puIdDisc", "Jet_puId", "Jet_partonFlavour"]
    with uproot.open("out.root") as copy, uproot.open(samples / name) as source:
        fields = [field.name for field in copy["Events"].fields]
        assert sorted(field for field in fields if not field.startswith("_collection")) == sorted(wanted)
        assert len(copy["Events"].column_records) < 15
        for field in wanted:
            assert copy["Events"][field].array().tolist() == source["Events"][field].array().tolist()
    assert {str(line).split()[0] for line in root.HashNTuple("out.root", "Events")} == set(fields)


def test_every_kind_of_branch(root):
    run("root", "-l", "-b", "-q", SOURCE / "tests/command/write_branches.C")
    Path("branches.root").rename("$odd #name?.root")
    columns = "n,tiny,low,grid,pairs,flags,text,list,a.b,nested,words"
    sheaf(
        "copy", "$odd #name?.root", "-o", "out.root", "--threads", 2, "--dataset", "folder/tree", "--columns", columns
    )
    entries = json.loads(root.DumpNTuple("out.root", "folder/tree"))
    for n, entry in enumerate(entries):
        assert entry == {
            "n": n,
            "tiny": -n,
            "low": n + 0.5,
            "grid": [[n, 1, 2], [3, 4, 5]],
            "pairs": [[i, -i] for i in range(n)],
            "flags": [i % 2 == 0 for i in range(n)],
            "text": "abc"[:n],
            "list": {"d": n / 4, "k": [n, 7]},
            "a_b": n,
            "nested": [[1.5] * i for i in range(n)],
            "words": ["w"] * n,
        }
    assert len(entries) == 4

    sheaf("copy", "$odd #name?.root", "-o", "all.root")
    with uproot.open("all.root") as copy:
        assert copy["folder/tree"].arrays()["vector", "fP", "fX"].tolist() == [0, 1, 2, 3]
        assert copy["streamed"].arrays()["name"].tolist() == [f"entry {n}" for n in range(4)]
    file = root.TFile("all.root")
    assert [file.Get(f"folder/label;{cycle}").GetTitle() for cycle in (1, 2)] == ["old", "new"]


def test_histograms_of_several_inputs_are_added(samples):
    source = samples / "uproot-hepdata-example.root"
    assert record("copy", source, source, "-o", "out.root", ranks=2)["entries"] == 150000
    with uproot.open("out.root") as copy, uproot.open(source) as original:
        np.testing.assert_array_equal(copy["hpx"].values(), 2 * original["hpx"].values())


def test_inputs_whose_schemas_differ_are_refused():
    for name, columns in {"a": {"x": "f4", "y": "f4"}, "b": {"x": "f8", "y": "f4"}, "c": {"y": "f4"}}.items():
        with uproot.recreate(f"{name}.root") as file:
            file.mktree("Events", columns)
    error = error_of("copy", "a.root", "b.root", "-o", "out.root", ranks=2)
    assert "only 'a.root' has field 'x' (float" in error
    assert "only 'b.root' has field 'x' (double" in error
    assert "only 'a.root' has field 'x'" in error_of("copy", "c.root", "a.root", "-o", "out.root")
    assert not Path("out.root").exists()
    assert record("copy", "a.root", "b.root", "c.root", "-o", "out.root", "--columns", "y")["entries"] == 0


def test_an_output_that_is_an_input_is_refused():
    (part,) = write_parts([5])
    before = Path(part).read_bytes()
    Path("link.root").symlink_to(part)
    for output in (part, f"./{part}", "link.root"):
        assert "would replace the input" in error_of("copy", part, "-o", output, status=2)
    assert Path(part).read_bytes() == before


def test_the_digest_follows_the_values_only():
    def digest(**columns):
        with uproot.recreate("in.root") as file:
            file.mkrntuple("Events", ak.Array(columns))
        return record("read", "in.root")["digest"]

    base = digest(a=[1, 2], b=[[1.0, 2.0], [3.0]])
    assert digest(b=[[3.0], [1.0, 2.0]], a=[2, 1]) == base
    others = [
        digest(a=[2, 1], b=[[1.0, 2.0], [3.0]]),
        digest(a=[1, 2], b=[[2.0, 1.0], [3.0]]),
        digest(a=[1, 2], b=[[1.0], [2.0, 3.0]]),
    ]
    assert len({base, *others}) == 4


def test_reading_is_shared_and_takes_only_the_columns_asked_for():
    written = record("write", "-o", "a.root", "--entries", 50000, "--cluster-size", "50k")
    alone = record("read", "a.root", "a.root")
    shared = record("read", "a.root", "a.root", "--threads", 2, ranks=3)
    assert (shared["entries"], shared["digest"]) == (100000, alone["digest"])
    assert shared["source_bytes"] == pytest.approx(2 * written["payload_bytes"], rel=0.01)
    assert record("read", "a.root", "--columns", "eventId")["source_bytes"] < written["payload_bytes"] / 10


def test_many_datasets_in_many_inputs_read_each_list_of_keys_once_a_pass():
    with uproot.recreate("in.root") as file:
        for index in range(10):
            file.mktree(f"tree{index}", {"x": "i4"}).extend({"x": np.array([index], "i4")})
            file.mkrntuple(f"ntuple{index}", {"x": np.array([index])})
    with uproot.open("in.root") as file:
        keys = str(file.file.root_directory._fSeekKeys)
    inputs = [shutil.copy("in.root", f"{index}.root") for index in range(10)]
    assert record("copy", *inputs, "-o", "out.root", "--trace", "trace.csv")["entries"] == 200
    reads = [line for line in rows(Path("trace.csv")) if line["offset"] == keys]
    assert len(inputs) <= len(reads) <= 8 * len(inputs)


def test_hadd_can_do_the_copy_to_compare():
    Path("a$b").mkdir()
    sheaf("write", "-o", "a$b/in.root", "--entries", 100)
    merged = record("copy", "a$b/in.root", "a$b/in.root", "-o", "out.root", "--baseline", "hadd")
    assert (merged["entries"], merged["settings"]["baseline"]) == (200, "hadd")
    with uproot.open("out.root") as file:
        assert file["Events"].header.writer_identifier.startswith("ROOT")
        assert file["Events"]["eventId"].array().tolist() == [*range(100)] * 2
    refused = error_of("copy", "out.root", "-o", "other.root", "--baseline", "hadd", "--columns", "eventId", status=2)
    assert "hadd merges whole local files" in refused
