"""sheaf.to_rntuple, on Dask's own threads and on workers that die."""

import os
import sys
from pathlib import Path

import awkward as ak
import dask
import dask.bag
import numpy as np
import pytest
import uproot

import sheaf
from tests.command.conftest import skip_outside_ci
from tests.command.sample_files import NANOAOD
from tests.command.support import SOURCE, arrays_of, listing, record, run

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(autouse=True)
def _on_threads():
    with dask.config.set(scheduler="threads", num_workers=3):
        yield


def chunk(number):
    if Path(f"broken-{number}").exists():
        raise OSError(f"no chunk {number}")
    with Path("calls").open("a") as calls:
        calls.write(f"{number} ")
    return {"Events": {"id": np.arange(10) + 10 * number}, "cuts": {"all": 10, f"chunk{number % 2}": 1}}


def write(numbers=range(6), size=1, **options):
    chunks = dask.bag.from_sequence(numbers, partition_size=size).map(chunk)
    runs = dask.bag.from_sequence([{"run": np.array([7])}])
    objects = {"cuts": chunks.pluck("cuts"), "lazy": dask.delayed(int)(5), "era": "2018"}
    return sheaf.to_rntuple({"Events": chunks.pluck("Events"), "Runs": runs}, "out.root", objects=objects, **options)


def assert_whole():
    assert sorted(Path("calls").read_text().split()) == list("012345")
    assert arrays_of("out.root").id.tolist() == list(range(60))
    assert arrays_of("out.root", "Runs").run.tolist() == [7]
    with uproot.open("out.root") as file:
        assert (file["cuts"].values().tolist(), file["lazy"].values().tolist(), file["era"]) == (
            [60, 3, 3],
            [5],
            "2018",
        )


@pytest.mark.parametrize("size", [1, 4])
def test_datasets_and_objects_are_computed_once_and_written_in_order(size):
    assert write(size=size, compression="lz4").entries == 61
    assert_whole()


def test_without_compute_nothing_runs_yet():
    lazy = write(compute=False)
    assert listing() == ["out.root.partial"]
    assert lazy.compute().entries == 61
    assert_whole()


def test_a_resume_does_what_is_left_and_refuses_other_work():
    Path("broken-3").touch()
    with (
        pytest.raises(OSError, match=r"no chunk 3\n.*repeat the call with resume=True"),
        dask.config.set(scheduler="sync"),
    ):
        write(resume=True)
    Path("broken-3").unlink()
    for other in ({"numbers": range(1, 7)}, {"size": 2}, {"identity": "mine"}):
        with pytest.raises(sheaf.SheafError, match="begun for other work"):
            write(resume=True, **other)
    done = record("status", "out.root")["done"]
    assert 0 < len(done) < 6
    Path("calls").write_text("".join(f"{key} " for key in done if key > 0))  # The first gives the types again.
    write(resume=True)
    assert_whole()


def test_a_resume_refuses_an_input_that_has_changed_under_its_name():
    Path("in.root").write_text("old")
    bag = dask.bag.from_sequence(["in.root"]).map(lambda _: {"id": np.arange(3)})
    for _ in range(2):
        sheaf.to_rntuple(bag, "out.root", resume=True, compute=False)
    Path("in.root").write_text("newer")
    with pytest.raises(sheaf.SheafError, match="begun for other work"):
        sheaf.to_rntuple(bag, "out.root", resume=True)


@pytest.mark.parametrize("order", [1, -1])
def test_partitions_fit_that_do_not_show_their_whole_type(order):
    values = [[[1.5, None]], [[], []], [], [[None]], [[2.5]] if order > 0 else []][::order]
    sheaf.to_rntuple(dask.bag.from_sequence([{"x": ak.Array(part)} for part in values]), "out.root")
    assert arrays_of("out.root").x.tolist() == [value for part in values for value in part]


def test_the_commit_waits_for_a_second_attempt_that_is_still_running(monkeypatch):
    def double(number):
        attempts.append(sheaf.SharedFile("out.root", resume=True, identity="Events in 1 partitions: same").task(number))
        attempts[0].extend("Events", {"id": np.array([number])})
        return {"id": np.array([number])}

    attempts = []
    monkeypatch.setattr("time.sleep", lambda _: attempts.pop().commit())
    sheaf.to_rntuple(dask.bag.from_sequence([0]).map(double), "out.root", identity="same")
    assert (arrays_of("out.root").id.tolist(), attempts) == ([0], [])


def test_late_optionals_read_as_missing():
    late = {"x": [1.5, None], "jet": ak.firsts([[{"pt": 1}], []])}
    parts = [{"id": [0]}, {"id": [1, 2], **late}, {"id": [3], "x": [2.5]}]
    with dask.config.set(scheduler="sync"):
        sheaf.to_rntuple(dask.bag.from_sequence(parts[1:2] + parts), "out.root", schemas="union")
    found = arrays_of("out.root")
    assert found.x.tolist() == [1.5, None, None, 1.5, None, 2.5]
    assert found.jet.pt.tolist() == [1, None, None, 1, None, None]


def test_like_gives_the_types_also_of_a_dataset_without_entries():
    like = {"x": np.ma.array([1])}
    bags = {"Events": dask.bag.from_sequence([{"x": [1]}, {"x": [None]}]), "Empty": dask.bag.from_sequence([])}
    sheaf.to_rntuple(bags, "out.root", like=dict.fromkeys(bags, like))
    assert (arrays_of("out.root").x.tolist(), arrays_of("out.root", "Empty").fields) == ([1, None], ["x"])


def test_what_is_no_collection_is_refused_before_the_file_is_begun():
    with pytest.raises(sheaf.SheafError, match="'id' is a ndarray, and a dataset needs"):
        sheaf.to_rntuple({"id": np.arange(3)}, "out.root")
    assert listing() == []


@pytest.fixture(scope="module")
def nano(samples):
    with uproot.open(samples / NANOAOD) as file:
        return samples / NANOAOD, file["Events"].arrays(["event", "nJet", "Jet_pt", "Muon_pt", "Electron_pt"])


DASK_AWKWARD = """
import sys, awkward as ak, dask, hist.dask, uproot, sheaf

events = uproot.dask({sys.argv[1]: "Events"}, steps_per_file=4, filter_name=["event", "nJet", "*_pt"])
kept = events[events.nJet > 2]
skim = ak.zip({"event": kept.event, "muon": ak.firsts(kept.Muon_pt)}, depth_limit=1)
jets = hist.dask.Hist.new.Reg(5, 0, 500).Double()
jets.fill(ak.flatten(events.Jet_pt))
objects = {"jets": jets, "cuts": {"all": ak.num(events, axis=0)}}
lazy = sheaf.to_rntuple(skim, "out.root", objects=objects, compute=False)
print(dask.compute(lazy, ak.count(events.Electron_pt), ak.sum(events.Tau_pt))[1])
"""


def test_a_dask_awkward_array_with_lazy_histograms(nano):
    path, events = nano
    if not (folder := Path(sys.prefix, "dask-awkward")).is_dir():
        skip_outside_ci("dask-awkward and its Dask are not installed apart, as ./run does it")
    variables = {"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}
    assert int(run(sys.executable, "-c", DASK_AWKWARD, path, variables=variables).stdout) == ak.count(
        events.Electron_pt
    )
    kept, found = events[events.nJet > 2], arrays_of("out.root")
    assert (found.event.tolist(), found.muon.tolist()) == (kept.event.tolist(), ak.firsts(kept.Muon_pt).tolist())
    with uproot.open("out.root") as file:
        assert (file["jets"].values(flow=True).sum(), file["cuts"].values().tolist()) == (ak.sum(events.nJet), [200])


def test_the_coffea_example_has_every_event_once_though_a_worker_is_killed(nano):
    path, events = nano
    arguments = (path, "-o", "out.root", "--chunk-size", 70, "--workers", 1, "--kill", 1)
    result = run(sys.executable, SOURCE / "examples/coffea_skim.py", *arguments, limit=300)
    assert "Restarting worker" in result.stderr
    with_muon = events[ak.any(events.Muon_pt > 10, axis=1)]
    kept, found = with_muon[with_muon.nJet >= 2], arrays_of("out.root")
    assert (found.event.tolist(), found.Jet.pt.tolist()) == (kept.event.tolist(), kept.Jet_pt.tolist())
    assert found.leading_electron.pt.tolist() == ak.firsts(kept.Electron_pt).tolist()
    with uproot.open("out.root") as file:
        assert file["cutflow"].values().tolist() == [len(events), len(with_muon), len(kept)]
        assert file["dijet_mass"].variances(flow=True).any()
