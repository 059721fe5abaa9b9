"""The RDataFrame action, against RDataFrame's own Snapshot."""

import awkward as ak
import pytest
import uproot

import sheaf
from tests.command.sample_files import NANOAOD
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
    columns = ["hard", "name", "pairs", "nJet", "nMuon", "HLT_IsoMu20", "Jet_pt", "Muon_tightId", "Muon_genPartFlav"]
    if root.gROOT.GetVersionInt() < 64000:  # Its own Snapshot has no name for that type.
        columns.remove("pairs")
    frame.Snapshot("Events", "theirs.root", columns, options)
    with sheaf.File("ours.root") as file:
        entries = sheaf.snapshot(frame, file, "Events", columns)
    with uproot.open("ours.root") as ours, uproot.open("theirs.root") as theirs:
        found, wanted = ours["Events"].arrays(), theirs["Events"].arrays()
    assert (entries, sorted(found.fields)) == (len(wanted), sorted(wanted.fields))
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
        assert written["Events"].arrays().tolist() == [{"jets_pt": [1.5], "n": 1}, {"jets_pt": [], "n": 2}]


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
