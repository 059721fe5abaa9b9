"""`copy` and routes against uproot, on trees with baskets of random lengths, empty ones included."""

import random

import awkward as ak
import pytest
import uproot

import sheaf as routes
from tests.command.support import sheaf

pytestmark = pytest.mark.xdist_group("trees")
TREE = "a/b/T"
PLAIN = ["n", "x", "counted", "floats", "text"]
SPLIT = ["first", "second"]


def columns_of(paths):
    columns = {name: [] for name in PLAIN + SPLIT}
    for path in paths:
        with uproot.open(path) as file:
            for name, values in columns.items():
                holder = file[TREE]["split"] if name in SPLIT else file[TREE]
                values += holder[name].array().tolist()
    return columns


@pytest.mark.parametrize("seed", range(4))
def test_a_copy_has_the_values_of_its_inputs(tree_writer, seed):
    draw = random.Random(seed)
    inputs = [f"{index}.root" for index in range(draw.choice([1, 3, 12]))]
    for path in inputs:
        tree_writer.WriteRandomTree(path, draw.randrange(10**6), draw.choice([0, 1, 2, 40, 40, 90]))
    options = ("--threads", draw.randint(1, 5), "--cluster-size", draw.choice([256, 1000, "1MB"]))
    sheaf("copy", *inputs, "-o", "out.root", *options, ranks=1 + seed % 3)
    with uproot.open("out.root") as file:
        copy = file[TREE].arrays()
    members = dict(zip(SPLIT, ak.unzip(copy["split"]), strict=True))
    found = {name: (members if name in SPLIT else copy)[name].tolist() for name in PLAIN + SPLIT}
    assert found == columns_of(inputs)


def test_a_tree_in_a_folder_has_its_values_through_a_route(tree_writer):
    tree_writer.WriteRandomTree("in.root", 1, 200)
    with uproot.open("in.root") as file:
        for name in ("x", "split/first"):
            starts = file[TREE][name].entry_offsets
            assert len(set(starts)) < len(starts)
    expected = columns_of(["in.root"])
    with tree_writer.TFile.Open(routes.route("in.root")) as file:
        for tree in (file.Get("a").Get("b").Get("T"), file.Get(TREE)):
            assert [(entry.x, entry.split.first) for entry in tree] == list(
                zip(expected["x"], expected["first"], strict=True)
            )
