"""Page lists that several ranks write, with late fields, after a resume and in a store, as uproot reads them."""

import awkward as ak
import numpy as np
import uproot

import sheaf
from tests.command.root_checks import assert_valid
from tests.command.support import record
from tests.command.test_late_fields import write_tree
from tests.command.test_resume import killed

ENTRIES = 300


def test_ranks_list_the_pages_of_late_fields_in_a_resumed_file_and_in_a_store():
    counts = np.arange(ENTRIES) % 3
    lists = ak.unflatten(np.arange(1.0, 1 + counts.sum()), counts)
    ballast = {"ballast": np.random.default_rng(0).random((ENTRIES, 360))}  # Many pages, which uproot need not read.
    parts = {"sibling": {"x": lists}, "all": {"x": lists, "y": 2 * lists}, "counter": {"n": np.int32(counts)}}
    for name, columns in parts.items():
        write_tree(f"{name}.root", ballast | columns, lambda _: "n")
    inputs = [f"{name}.root" for name in ("sibling", "all", "counter", "all")]
    copy = ("copy", *inputs, "--schemas", "union", "--page-size", 64, "--cluster-size", "200k", "--compression", 0)

    killed(*copy, "-o", "out.root", "--no-write-behind", rule="pwrite kill 17")
    assert record(*copy, "-o", "out.root", "--resume", ranks=3)["resumed_entries"] > 2 * ENTRIES
    record(*copy, "-o", "dir://store", ranks=3)

    for path in ("out.root", "dir://store"):
        assert_valid(path)
        with sheaf.open_bytes(path) as stored, uproot.open(stored) as file:
            events = file["Events"]
            assert len(events.footer.cluster_group_records) == 3
            assert events["y"].array().tolist() == ak.concatenate([0 * lists, 2 * lists] * 2).tolist()
