"""One scenario for every strategy, buffered and direct (tests/cpp/mpi/scenario_test.cpp), as other readers see it."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from tests.command.root_checks import assert_map_walks_all_keys, assert_valid, update
from tests.command.support import STRATEGIES, arrays_of, run


def expected_events(ranks, shape):
    """Ids, sizes and values, computed independently of the writer."""
    writing = [] if shape == "empty" else [rank for rank in range(ranks) if rank != 1]
    starts = [
        (rank * 100000 + thread * 50000, 1500 * (rank + 1) // (thread + 1)) for rank in writing for thread in (0, 1)
    ]
    ids = np.array([first + i for first, count in starts for i in range(count)], dtype=np.int64)
    return ids, lambda ids: np.zeros_like(ids) if shape == "hollow" else ids % 7


def values_of(ids, sizes):
    index = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return (np.repeat(ids, sizes) * 7919 + index * 104729) % 1000003 / 8


def assert_events(root, path, expected_ids, sizes_of):
    events = arrays_of(path)
    ids = ak.to_numpy(events["id"]).astype(np.int64)
    sizes = sizes_of(ids)
    values = values_of(ids, sizes)
    np.testing.assert_array_equal(np.sort(ids), np.sort(expected_ids))
    np.testing.assert_array_equal(ak.num(events["values"]), sizes)
    np.testing.assert_array_equal(ak.flatten(events["values"]), values)

    starts = np.repeat(np.cumsum(sizes) - sizes, 2)
    flat = np.insert(values, starts, np.column_stack([ids, sizes]).ravel())
    np.testing.assert_array_equal(np.array(root.FlattenEvents(str(path), "Events", "id", "values", 0, 10**9)), flat)


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_scenario(root, ranks, tmp_path):
    variables = {"SHEAF_TEST_KEEP": tmp_path, "SHEAF_TEST_DIR": tmp_path}
    run("sheaf-mpi-tests", "--gtest_filter=Scenario.*", ranks=ranks, variables=variables, limit=300)
    strategies = STRATEGIES if ranks == 1 else STRATEGIES[1:]
    assert len(list(tmp_path.iterdir())) == len(strategies) * 2 * 3

    for shape in ("uneven", "empty", "hollow"):
        ids, sizes_of = expected_events(ranks, shape)
        paths = [Path(f"{strategy}_{mode}_{shape}.root") for strategy in strategies for mode in ("buffered", "direct")]
        run("hadd", "-f505", f"merged_{shape}.root", *paths)
        assert_events(root, f"merged_{shape}.root", np.tile(ids, len(paths)), sizes_of)

        for path in paths:
            assert_map_walks_all_keys(root, path)
            assert_events(root, path, ids, sizes_of)
            update(root, path)
            assert_events(root, path, ids, sizes_of)
            with uproot.open(path) as file:
                assert file["Runs"].num_entries == (0 if shape == "empty" else 3)
                assert file["h"].values().tolist() == [float(i == ranks) for i in range(10)]
            file = root.TFile(str(path))
            assert file.Get("note") == "written by sheaf"
            assert file.Get("h").GetMean() == ranks
            file.Close()
        assert_valid(paths[-1])
