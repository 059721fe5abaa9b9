"""The RDataFrame action, against RDataFrame's own Snapshot."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import sheaf
from tests.command.sample_files import IMPORTED, NANOAOD
from tests.command.support import SOURCE, arrays_of, built, listing, run

pytestmark = pytest.mark.xdist_group("pyroot")


def test_ranks_and_threads_write_their_frames_into_one_file():
    assert run("example-snapshot", ranks=2).stdout == "1500 events were selected\n"
    events = arrays_of("selected.root")
    assert sorted(events.event.tolist()) == [event for event in range(2000) if event % 4]
    assert ak.all(ak.num(events.pt) == events.event % 4)


def test_it_writes_what_snapshot_writes(root, samples):
    if root.gROOT.GetVersionInt() < 63800:
        pytest.skip("needs ROOT 6.38, whose own Snapshot can turn a tree into an RNTuple")
    frame = (
        root.RDataFrame("Events", str(samples / NANOAOD))
        .Filter("nJet > 2")
        .Define("hard", "Jet_pt > 50")
        .Define("name", "std::to_string(nJet)")
        .Define("pairs", "std::vector<std::pair<int, float>>(nJet, {nJet, MET_pt})")
    )
    options = root.RDF.RSnapshotOptions()
    options.fOutputFormat = root.RDF.ESnapshotOutputFormat.kRNTuple
    columns = ["hard", "name", "pairs", "HLT_IsoMu20", "Jet_pt", "Muon_tightId", "Muon_genPartFlav"]
    if root.gROOT.GetVersionInt() < 64000:  # Its own Snapshot has no name for that type.
        columns.remove("pairs")
    frame.Snapshot("Events", "theirs.root", columns, options)
    with sheaf.File("ours.root") as file:
        entries = sheaf.snapshot(frame, file, "Events", columns)
    with uproot.open("ours.root") as ours, uproot.open("theirs.root") as theirs:
        found, wanted = ours["Events"].arrays(), theirs["Events"].arrays()
    assert (entries, found.type) == (len(wanted), wanted.type)
    assert {"nJet", "nMuon"} < set(found.fields)
    assert entries > 50
    for name in wanted.fields:
        assert found[name].tolist() == wanted[name].tolist(), name


def test_members_are_written_once_and_dots_become_underscores(root):
    events = {"n": ak.Array([1, 2]), "jets": ak.Array([[{"pt": 1.5}], []])}
    with sheaf.File("in.root") as file:
        file.add_dataset("Events", events).extend(events)
    with sheaf.File("out.root") as file:
        sheaf.snapshot(root.RDataFrame("Events", "in.root"), file, "Events")
    with uproot.open("out.root") as written:
        assert written["Events"].arrays().tolist() == [{"n": 1, "jets_pt": [1.5]}, {"n": 2, "jets_pt": []}]


def names_of(path="out.root"):
    with uproot.open(path) as file:
        return [field.name for field in file["Events"].fields]


@pytest.mark.parametrize("sample", [NANOAOD, IMPORTED])
def test_each_column_is_written_once_in_the_inputs_order_and_patterns_bring_counters(root, samples, sample):
    frame = root.RDataFrame("Events", str(samples / sample))
    with uproot.open(samples / sample) as file:
        names = [name for name in file["Events"].keys(recursive=False) if not name.startswith("_collection")]
        counts = file["Events"]["nJet"].array().tolist()
    sheaf.snapshot(frame.Range(2), "out.root", "Events")
    assert sorted(names_of()) == sorted(names)
    assert [name for name in names_of() if name[0] != "n"] == [name for name in names if name[0] != "n"]

    sheaf.snapshot(frame, "out.root", "Events", ["run", "Jet_p?", "(Muon|Jet)_(pt|eta)"])
    assert names_of() == ["run", "nJet", "Jet_pt", "Jet_eta", "nMuon", "Muon_eta", "Muon_pt"]
    assert arrays_of("out.root").nJet.tolist() == counts
    sheaf.snapshot(
        frame.Alias("pt", "Muon_pt").Redefine("Jet_pt", "Jet_pt[Jet_pt > 50]"), "out.root", "Events", "(pt|Jet_pt)"
    )
    assert sorted(names_of()) == ["Jet_pt", "nMuon", "pt"]
    with pytest.raises(sheaf.SheafError, match=r"no column that matches 'Jets_\*'"):
        sheaf.snapshot(frame, "out.root", "Events", ["run", "Jets_*"])


def test_a_trees_packed_floats_are_written_as_root_reads_them(root):
    assert root.gInterpreter.Declare("""
        void WritePackedFloats() {
          TFile file("packed.root", "RECREATE");
          TTree tree("Events", "");
          Float16_t halves[2] = {0.3, 0.7};
          Double32_t narrow = 0.1;
          tree.Branch("halves", halves, "halves[2]/f[0,1,8]");
          tree.Branch("narrow", &narrow, "narrow/d[0,1,30]");
          tree.Fill();
          file.Write();
        }""")
    root.WritePackedFloats()
    sheaf.snapshot(root.RDataFrame("Events", "packed.root"), "out.root", "Events")
    assert arrays_of("out.root").tolist() == [{"halves": [77 / 256, 179 / 256], "narrow": round(0.1 * 2**30) / 2**30}]


def test_lazy_snapshots_share_one_loop_and_a_path_is_committed_after_it(root):
    frame = root.RDF.FromNumpy({"x": np.arange(6.0)})
    low, high = frame.Filter("x < 2"), frame.Range(2, 0)
    with sheaf.File("both.root") as file:
        results = [sheaf.snapshot(low, file, "Low", lazy=True), sheaf.snapshot(high, "high.root", "Events", lazy=True)]
        assert (frame.GetNRuns(), "high.root" in listing()) == (0, False)
        assert frame.Count().GetValue() == 6
    assert ([result.GetValue() for result in results], frame.GetNRuns()) == ([2, 4], 1)
    assert (arrays_of("both.root", "Low").x.tolist(), arrays_of("high.root").x.tolist()) == ([0, 1], [2, 3, 4, 5])


def test_no_snapshot_of_a_loop_that_has_thrown_is_published(root):
    frame = root.RDataFrame(9).Define("x", "std::vector<int>(5).at(rdfentry_)")
    file = sheaf.File("open.root")
    results = [sheaf.snapshot(frame, target, "Events", lazy=True) for target in (file, "lazy.root")]
    with pytest.raises(Exception, match="out_of_range"):
        frame.Count().GetValue()
    for result in results:
        with pytest.raises(Exception, match="the event loop of this snapshot has failed"):
            result.GetValue()
    with pytest.raises(sheaf.SheafError, match="has not run to its end"):
        file.commit()
    assert listing() == ["lazy.root.partial", "open.root.partial"]


def test_a_lazy_snapshot_whose_commit_fails_raises(root):
    result = sheaf.snapshot(root.RDF.FromNumpy({"x": np.arange(6.0)}), "out.root", "Events", lazy=True)
    Path("out.root").mkdir()
    with pytest.raises(Exception, match=r"out\.root"):
        result.GetValue()


def test_variations_hold_what_roots_varied_actions_see(root):
    frame = (
        root.RDataFrame(8)
        .Define("pt", "ROOT::RVecD(1, rdfentry_)")
        .Define("w", "rdfentry_ + 1.")
        .Vary("pt", "ROOT::RVec<ROOT::RVecD>{pt - 2, pt + 2}", ["down", "up"], "scale")
        .Vary("w", "ROOT::RVecD{2 * w}", ["twice"])
        .Define("hard", "pt[pt > 4]")
        .Filter("!hard.empty()")
        .Define("first", "hard.at(0)")  # Throws for an entry that fails.
    )
    take = root.RDF.Experimental.VariationsFor
    wanted = {name: take(frame.Take["double"](name)) for name in ("first", "w")}
    assert sheaf.snapshot(frame, "out.root", "Events", ["first", "w"], variations=True) == 5
    found = arrays_of("out.root")
    cases = ["nominal", "scale_down", "scale_up", "w_twice"]
    assert found.fields == ["first", "first__scale_down", "first__scale_up", "w", "w__w_twice"] + [
        f"selected__{case}" for case in cases
    ]
    for name, results in wanted.items():
        for case in map(str, results.GetKeys()):
            suffix = "__" + case.replace(":", "_")
            column = name + suffix if name + suffix in found.fields else name
            assert found[column][found["selected" + suffix]].tolist() == list(results[case]), (name, case)
    assert found.first.tolist() == [0, 0, 5, 6, 7]


def test_a_commit_before_the_booked_loop_has_run_fails(root):
    root.gInterpreter.AddIncludePath(str(SOURCE / "src/include"))
    root.gSystem.Load(str(built("lib/libsheaf.so")))
    assert root.gInterpreter.Declare("""
        #include <sheaf/snapshot.hpp>
        std::string BookAndCommit(int entries, bool runs) try {
          auto frame = ROOT::RDataFrame(entries).Define("x", [] { return 1; });
          auto file = sheaf::File::Create("out.root");
          auto result = sheaf::BookSnapshot(frame, file, "Events");
          const std::string counted = runs ? std::to_string(*result) : "";
          return counted + " " + std::to_string(file.Commit().entries);
        } catch (const sheaf::Error& error) {
          return error.what();
        }""")
    assert "the event loop of the snapshot 'Events' has not run" in str(root.BookAndCommit(5, False))
    assert listing() == []
    assert [str(root.BookAndCommit(entries, True)) for entries in (0, 5)] == ["0 0", "5 5"]


def test_a_column_that_cannot_be_stored_is_named(root):
    frame = root.RDataFrame(1).Define("address", "(int*)nullptr")
    with (
        pytest.raises(sheaf.SheafError, match=r"column 'address' of type int ?\* cannot"),
        sheaf.File("out.root") as file,
    ):
        sheaf.snapshot(frame, file, "Events")
    assert listing() == []
