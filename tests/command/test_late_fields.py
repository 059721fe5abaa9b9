"""Fields that only some writers have read as zero, false or empty in uproot and in unmodified ROOT."""

import functools
import json
import random
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import sheaf
from tests.command import support
from tests.command.root_checks import assert_map_walks_all_keys, assert_valid
from tests.command.support import arrays_of, error_of, record

pytestmark = [pytest.mark.usefixtures("root"), pytest.mark.xdist_group("pyroot")]

# A type, a value, and what stands in for it.
KINDS = {
    "flag": ("bool", True, False),
    "small": ("int8", -3, 0),
    "real": ("float32", 1.5, 0),
    "text": ("string", "µ", ""),
    "grid": ("2 * 2 * float64", [[1, 2], [3, 4]], [[0, 0], [0, 0]]),
    "nested": (None, [[1], []], []),
    "maybe": ("?int64", 7, None),
}


@functools.cache
def one_of(name):
    kind, value, _ = KINDS[name]
    return ak.enforce_type([value], kind) if kind else ak.Array([value])


def draw(generator):
    """Some of the kinds at the top, in a record, and in the records of a list."""
    top, inner, item = (generator.sample(sorted(KINDS), generator.randint(0, 4)) for _ in range(3))
    item = [name for name in item if name != "maybe"]  # There, ROOT shows a missing value as an empty list.

    def records(names, length):
        return {"id": np.arange(length)} | {name: one_of(name)[np.zeros(length, int)] for name in names}

    counts = [generator.randint(0, 3) for _ in range(generator.randint(1, 20))]
    items = ak.unflatten(ak.Array(records(item, sum(counts))), counts)
    return ak.Array(records(top, len(counts)) | {"inner": ak.Array(records(inner, len(counts))), "items": items})


def widened(batches):
    def widen(values, parts):
        return {name: KINDS[name][2] for part in parts for name in part.fields if name in KINDS} | values

    return [
        widen(entry, batches)
        | {
            "inner": widen(entry["inner"], [batch.inner for batch in batches]),
            "items": [widen(item, [batch["items"] for batch in batches]) for item in entry["items"]],
        }
        for batch in batches
        for entry in batch.tolist()
    ]


@pytest.mark.parametrize(("seed", "compression"), [(0, "zstd:5"), (1, "none"), (2, "lz4:4")])
def test_random_fields_of_tasks_and_of_batches_are_united(seed, compression, root):
    generator = random.Random(seed)
    batches = [draw(generator) for _ in range(6)]
    shared = sheaf.SharedFile("tasks.root", schemas="union", compression=compression, page_size=64)
    with shared.task(0) as failed:
        failed.extend("Events", {"never": np.ones(3)})
        failed.abort("its field must not appear")
    for key in (2, 0, 1):
        with shared.task(key) as task:
            for batch in batches[2 * key : 2 * key + 2]:
                task.extend("Events", batch)
    summary = shared.commit(range(3))
    with sheaf.File("plain.root", schemas="union", compression=compression) as file:
        dataset = file.add_dataset("Events", batches[0])
        for batch in batches:
            dataset.extend(batch)

    wanted = widened(batches)
    for path in ("tasks.root", "plain.root"):
        assert arrays_of(path).tolist() == wanted
        assert json.loads(root.DumpNTuple(path, "Events")) == wanted
        assert_map_walks_all_keys(root, Path(path))
    assert arrays_of("tasks.root").fields == list(dict.fromkeys(name for batch in batches for name in batch.fields))
    assert summary.filled == file.summary.filled
    lacking = {name: sum(len(batch) for batch in batches if name not in batch.fields) for name in KINDS}
    assert {name: count for name, count in summary.filled["Events"].items() if "." not in name} == {
        name: count for name, count in lacking.items() if 0 < count < len(wanted)
    }


def test_recovery_keeps_late_fields_and_long_clusters_share_their_zeros():
    file = sheaf.File("out.root", schemas="union", compression="none")
    dataset = file.add_dataset("Events", {"x": np.int8([])})
    for order in range(10):
        dataset.extend({"x": np.ones(150_000, np.int8)}, order=order)
    dataset.extend({"y": np.array([2.5])})
    result = support.sheaf("recover", file.abort("killed"), "-o", "saved.root", "--in-place")
    assert "x of Events (1), y of Events (1500000)" in result.stderr
    events = arrays_of("saved.root")
    assert (ak.sum(events.x), ak.sum(events.y), events[-1].tolist()) == (1_500_000, 2.5, {"x": 0, "y": 2.5})
    assert Path("saved.root").stat().st_size < 2_500_000
    assert_valid("saved.root")


def test_two_types_and_fields_without_a_zero_are_refused_and_add_nothing():
    with sheaf.File("out.root", schemas="union") as file:
        dataset = file.add_dataset("Events", {"x": np.float32([])})
        with pytest.raises(sheaf.SheafError, match=r"'x' has two types: \(float.*\(double"):
            dataset.extend({"x": np.float64([1])})
        with pytest.raises(sheaf.SheafError, match=r"'either' .* cannot be given a zero"):
            dataset.extend({"x": np.float32([1, 2]), "either": ak.Array([1, "a"])})
        dataset.extend({"x": np.float32([3])})
    assert arrays_of("out.root").tolist() == [{"x": 3}]


def write_tree(path, columns, counter):
    with uproot.recreate(path) as file:
        kinds = {name: ak.Array(values).type.content for name, values in columns.items()}
        file.mktree("Events", kinds, counter_name=counter).extend(columns)


def test_a_counted_array_gets_the_length_of_its_collection(root):
    lists = ak.Array([[1.0, 2.0], [], [3.0]])
    write_tree(
        "all.root", {"x": lists, "y": lists * 2, "other": lists[:, :1]}, lambda name: "m" if name == "other" else "n"
    )
    write_tree("sibling.root", {"x": lists[::-1]}, lambda _: "n")
    write_tree("counter.root", {"n": np.int32([3, 0, 1])}, str)
    write_tree("none.root", {"z": np.int32([1])}, str)
    inputs = ("sibling.root", "all.root", "counter.root", "none.root")
    assert "--schemas union" in error_of("copy", *inputs, "-o", "out.root")
    write_tree("real.root", {"z": np.float32([1])}, str)
    assert "'z' has two types" in error_of("copy", *inputs, "real.root", "-o", "out.root", "--schemas", "union")
    assert not list(Path().glob("out.root*"))
    filled = record("copy", *inputs, "-o", "out.root", "--schemas", "union", ranks=2)["filled"]
    assert {"dataset": "Events", "field": "y", "entries": 7} in filled
    events = arrays_of("out.root")
    assert events.y.tolist() == [[0], [], [0, 0], [2, 4], [], [6], [0, 0, 0], [], [0], []]
    assert ak.num(events.x).tolist() == ak.num(events.y).tolist() == events.n.tolist()
    assert ak.num(events.other).tolist() == events.m.tolist() == [0, 0, 0, 1, 0, 1, 0, 0, 0, 0]
    assert json.loads(root.DumpNTuple("out.root", "Events")) == events.tolist()
    assert_valid("out.root")
