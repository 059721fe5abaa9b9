"""sheaf.File with NumPy and Awkward arrays, read back by uproot and by ROOT."""

import itertools
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import sheaf
from tests.command.support import SOURCE, arrays_of, listing, run

pytestmark = [pytest.mark.usefixtures("root"), pytest.mark.xdist_group("pyroot")]

JETS = ak.Array([[{"pt": 1.5, "tags": [1, 2]}], [], [{"pt": 2.5, "tags": []}, {"pt": 3.5, "tags": [3]}]])
EVENTS = {
    "id": np.arange(3, dtype=np.uint64),
    "passed": np.array([True, False, True]),
    "strided": np.arange(6, dtype=">i2")[::2],
    "matrix": np.arange(12, dtype=np.float32).reshape(3, 2, 2),
    "label": ak.Array(["a", "", "µµ"]),
    "hits": ak.Array([[[1], []], [], [[2, 3]]]),
    "jets": JETS,
    "vertex": ak.zip({"x": [0.1, 0.2, 0.3], "n": np.int8([1, 2, 3])}),
}


def test_flat_jagged_and_nested_arrays_in_any_layout(root):
    whole = ak.Array({name: ak.Array(values.tolist()) for name, values in EVENTS.items()})
    picks = [slice(None), slice(1, None), [2, 0, 2], slice(0, 0)]
    with sheaf.File("out.root", page_size=64) as file:
        events = file.add_dataset("Events", EVENTS)
        for pick in picks:
            events.extend({name: values[pick] for name, values in EVENTS.items()})
        file.add_object("counts", root.TH1D("counts", "", 3, 0, 1))
    assert arrays_of("out.root").tolist() == [event for pick in picks for event in whole[pick].tolist()]
    assert file.summary.entries == 8
    assert root.RDataFrame("Events", "out.root").Sum("jets.pt").GetValue() == 7.5 + 6 + 13.5
    with uproot.open("out.root") as written:
        assert len(written["counts"].values()) == 3


def test_an_array_of_records_a_structured_array_and_lists_without_a_type():
    table = np.array([(1, 0.5), (2, 1.5)], dtype=[("n", "i4"), ("x", "f8")])
    with sheaf.File("out.root") as file:
        file.add_dataset("Table", table).extend(table)
        events = file.add_dataset("Events", ak.zip({"jets": JETS}, depth_limit=1))
        events.extend({"jets": [[], []]})
        events.extend({"jets": ak.mask(JETS, [True, False, True])[:1]})
    assert arrays_of("out.root", "Table").tolist() == [{"n": 1, "x": 0.5}, {"n": 2, "x": 1.5}]
    assert arrays_of("out.root").jets.tolist() == [[], [], JETS[0].tolist()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": np.arange(3)}, "'id' is int64, and the dataset has std::uint64_t"),
        ({"id": np.arange(4, dtype=np.uint64)}, "'passed' has 3 entries, and 'id' has 4"),
        ({"id": np.ma.masked_equal(EVENTS["id"], 1)}, "'id' has missing values"),
        ({"id": np.zeros(3, np.float16)}, "'id' is float16, and the dataset has std::uint64_t"),
        ({"id": 3}, "'id' is no array"),
        ({"hits": ak.Array([[[1]], [None], []])}, "'hits' has missing values"),
        ({"hits": ak.Array([1, [2], 3])}, r"'hits' is union\[.*, and the dataset has std::vector"),
        ({"matrix": np.zeros((3, 4, 1), np.float32)}, "'matrix' is 4 . 1 . float32, and the dataset has std::array"),
        ({"jets": JETS[["pt"]]}, "the records of 'jets' lack 'tags'"),
        ({"other": np.arange(3)}, "the arrays have 'other', which the dataset does not"),
    ],
)
def test_arrays_that_do_not_fit_are_named_and_add_nothing(change, message):
    with sheaf.File("out.root") as file:
        events = file.add_dataset("Events", EVENTS)
        with pytest.raises(sheaf.SheafError, match=message):
            events.extend(EVENTS | change)
        events.extend(EVENTS)
    assert arrays_of("out.root").id.tolist() == [0, 1, 2]


def test_threads_fill_in_the_order_that_they_ask_for():
    with sheaf.File("out.root") as file, ThreadPoolExecutor(3) as pool:
        events = file.add_dataset("Events", {"id": np.arange(0)})
        list(pool.map(lambda part: events.extend({"id": np.arange(10) + 10 * part}, order=part), range(8, -1, -1)))
    assert arrays_of("out.root").id.tolist() == list(range(90))


def test_an_exception_publishes_nothing_and_says_what_is_left():
    def fail():
        with sheaf.File("out.root") as file:
            file.add_dataset("Events", EVENTS).extend(EVENTS)
            raise KeyError("mine")

    with pytest.raises(KeyError, match="'sheaf recover' saves the complete clusters"):
        fail()
    assert listing() == ["out.root.partial"]


def test_a_thread_that_goes_on_after_the_commit_is_refused_and_tears_nothing():
    def fill(events):
        for part in itertools.count():
            events.extend({"id": np.arange(50_000) + 50_000 * part})
            has_begun.set()

    has_begun = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        with sheaf.File("out.root", cluster_size="1MiB") as file:
            filling = pool.submit(fill, file.add_dataset("Events", {"id": np.arange(0)}))
            assert has_begun.wait(60)
        assert "is closed" in str(filling.exception(60))
    np.testing.assert_array_equal(arrays_of("out.root").id, np.arange(file.summary.entries))


def test_options_and_settings_files_take_effect():
    Path("best.json").write_text('{"settings": {"alignment": "64 KiB", "compression": "lz4"}}')
    with sheaf.File("out.root", settings="best.json", compression=None) as file:
        file.add_dataset("Events", {"zero": np.zeros(0)}).extend({"zero": np.zeros(1000)})
    assert (file.summary.payload_bytes, file.summary.padding_bytes > 100_000) == (8000, True)
    with pytest.raises(sheaf.SheafError, match="page-size"):
        sheaf.File("other.root", page_size="huge")


RANKS = """
import numpy as np
from mpi4py import MPI
import sheaf

rank = MPI.COMM_WORLD.rank
with sheaf.File("out.root", MPI.COMM_WORLD) as file:
    events = file.add_dataset("Events", {"id": np.arange(0)})
    events.extend({"id": np.arange(100) + 100 * rank}, order=rank)
try:
    with sheaf.File("failed.root", MPI.COMM_WORLD) as file:
        file.add_dataset("Events", {"id": np.arange(0)})
        assert rank == 0, "only here"
except sheaf.SheafError as error:
    print(error)
except AssertionError:
    pass
try:
    sheaf.File("failed.root", MPI.COMM_WORLD, settings="missing.json" if rank else None)
except sheaf.SheafError as error:
    print(error)
"""


def test_ranks_of_mpi4py_share_a_file_and_its_failure():
    printed = run(sys.executable, "-c", RANKS, ranks=2).stdout
    assert arrays_of("out.root").id.tolist() == list(range(200))
    assert "rank 1: AssertionError: only here" in printed
    assert printed.count("settings file 'missing.json'") == 2
    assert listing() == ["out.root"]


def test_the_manuals_examples_run():
    for example in re.findall(r"```python\n(.*?)```", (SOURCE / "docs/library.md").read_text(), re.DOTALL):
        exec(example, {})
    with uproot.open("selected.root") as selected, uproot.open("events.root") as events:
        assert (selected["Events"].num_entries, events["Events"].num_entries) == (750, 3)
