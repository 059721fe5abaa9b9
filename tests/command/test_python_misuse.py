"""What would lose entries in silence from Python is an error, as soon as it happens."""

import multiprocessing
import pickle
import sys

import numpy as np
import pytest
import uproot

import sheaf
from tests.command.support import arrays_of, fault, listing, run

pytestmark = [pytest.mark.usefixtures("root"), pytest.mark.xdist_group("pyroot")]
IDS = {"id": np.arange(100)}
shared = {}


def extend_in_worker(_):
    shared["events"].extend(IDS)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_the_workers_of_a_pool_are_refused_and_the_parents_entries_stay():
    with sheaf.File("out.root") as file:
        shared["events"] = file.add_dataset("Events", IDS)
        shared["events"].extend(IDS)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            with pytest.raises(sheaf.SheafError, match=r"'out\.root\.partial' was opened by another process"):
                pool.map(extend_in_worker, range(4))
            pool.close()
            pool.join()
        for handle in (file, shared["events"]):
            with pytest.raises(sheaf.SheafError, match="cannot be sent to another process"):
                pickle.dumps(handle)
        shared.pop("events").extend(IDS)
    assert arrays_of("out.root").id.tolist() == 2 * list(range(100))


def test_an_exit_with_status_0_does_not_hide_an_unpublished_file():
    with sheaf.File("out.root") as file:
        file.add_dataset("Events", IDS).extend(IDS)
        with pytest.raises(sheaf.SheafError, match=r"sys\.exit\(\) left .* in 'out\.root\.partial'"), file:
            sys.exit()
    assert listing() == ["out.root.partial"]


def test_a_name_is_not_cut_at_a_nul(root):
    with pytest.raises(sheaf.SheafError, match="NUL"):
        sheaf.File("out.root\0.old")
    with pytest.raises(sheaf.SheafError, match="NUL"):
        sheaf.File("out.root", strategy="local\0ish")
    with sheaf.File("out.root") as file:
        for add in (
            lambda: file.add_dataset("Ev\0ents", IDS),
            lambda: file.add_dataset("Events", {"id\0x": IDS["id"]}),
            lambda: file.add_object("h\0x", root.TNamed()),
        ):
            with pytest.raises(sheaf.SheafError, match="NUL"):
                add()
    with uproot.open("out.root") as written:
        assert written.keys() == []


def test_histograms_of_one_name_are_added_up_unless_marked_once(root):
    histogram = root.TH1D("one", "", 1, 0, 1)
    histogram.Fill(0.5)
    with sheaf.File("out.root") as file:
        for _ in range(3):
            file.add_object("counts", histogram)
            file.add_object("weights", histogram, once=True)
    with uproot.open("out.root") as written:
        assert {name: found.values().tolist() for name, found in written.items()} == {"counts;1": [3], "weights;1": [1]}


def test_a_varied_frame_is_written_only_if_its_nominal_values_are_asked_for(root):
    frame = root.RDataFrame(4).Define("x", "double(rdfentry_)").Define("y", "2 * x").Define("other", "1")
    varied = frame.Vary("x", "ROOT::RVecD{x - 1, x + 1}", ["down", "up"])
    with sheaf.File("out.root") as file:
        for refused, columns in ((varied, ["x"]), (varied.Filter("x > 1"), ["other"])):
            with pytest.raises(sheaf.SheafError, match=r"has variations \(x:down, x:up\)"):
                sheaf.snapshot(refused, file, "Events", columns)
        assert sheaf.snapshot(varied, file, "Unaffected", ["other"]) == 4
        assert sheaf.snapshot(varied.Filter("x > 1"), file, "Events", ["y"], nominal_only=True) == 2
    assert arrays_of("out.root").y.tolist() == [4, 6]


ENDLESS = """
import numpy as np, os, ROOT, sheaf

def until_it_fails(path, fill):
    try:
        with sheaf.File(path, cluster_size="100k") as file:
            fill(file)
    except Exception as error:
        print(type(error).__name__, error)

def extend(file):
    arrays = {"x": np.random.default_rng(0).random(1000)}
    events = file.add_dataset("Events", arrays)
    if os.fork() == 0:
        raise SystemExit  # Leaves the with block, which is not the child's to end.
    assert os.wait()[1] == 0
    while True:
        events.extend(arrays)

until_it_fails("a.root", extend)
until_it_fails("b.root", lambda file: sheaf.snapshot(ROOT.RDataFrame(10**15).Define("x", "gRandom->Rndm()"), file, "E"))
"""


def test_extend_and_the_snapshot_stop_at_an_io_error():
    result = run(sys.executable, "-W", "ignore", "-c", ENDLESS, variables=fault("pwrite 28 5 .partial"))
    first, second = result.stdout.split("SheafError")[1:]
    assert "cannot write 'a.root.partial': No space left on device" in first
    assert "b.root.partial': No space left on device" in second
    assert listing() == ["a.root.partial"]
