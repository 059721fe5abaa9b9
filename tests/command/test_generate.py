import numpy as np
import pytest
import uproot

from tests.command import independent
from tests.command.support import error_of, listing, record, sheaf

pytestmark = pytest.mark.xdist_group("workloads")


def test_b2hhh_has_its_columns_its_peak_and_its_share_of_kaons(generated):
    with uproot.open(generated("b2hhh", "ttree")) as file:
        types = list(file["DecayTree"].typenames().values())
    assert (types.count("double"), types.count("int32_t"), len(types)) == (20, 6, 26)
    masses = independent.kaon_masses(generated("b2hhh"))
    assert np.array_equal(masses, independent.kaon_masses(generated("b2hhh", "ttree")))
    assert 0.0025 < len(masses) / 60_000 < 0.0035
    assert np.sum(abs(masses - 5279) < 36) > 3 * np.sum(abs(masses - 5400) < 36) > 0
    assert 100 < generated("b2hhh").stat().st_size / 60_000 < 140  # Of 184 raw bytes an event.


def test_the_ttbar_analysis_reads_six_percent_of_the_nanoaod(generated):
    whole = record("read", generated("nanoaod"))
    part = record("read", generated("nanoaod"), "--columns", ",".join(independent.COLUMNS))
    assert 0.055 < part["source_bytes"] / whole["source_bytes"] < 0.07
    assert whole["digest"] == record("read", generated("nanoaod", "ttree"))["digest"]


def test_ranks_and_threads_change_no_event_and_the_seed_changes_all(generated):
    def momenta(path):
        return independent.columns_of(path, "DecayTree", ["H3_PZ"])["H3_PZ"].to_numpy()

    expected = momenta(generated("b2hhh"))[:1001]
    for kind in ("rntuple", "ttree"):
        arguments = ("-o", f"$(x){kind}.root", "--entries", 1001, "--format", kind, "--threads", 2)
        assert record("generate", "b2hhh", *arguments, ranks=2)["entries"] == 1001
        assert np.array_equal(momenta(f"$(x){kind}.root"), expected)
    sheaf("generate", "b2hhh", "-o", "other.root", "--entries", 1001, "--seed", 2)
    assert len({*momenta("other.root"), *expected}) == 2002


def test_a_tree_that_does_not_fit_leaves_nothing():
    arguments = ("generate", "b2hhh", "-o", "out.root", "--entries", 20_000, "--format", "ttree")
    assert "could not write" in error_of(*arguments, wrapper=("prlimit", "--fsize=500000"))
    assert "no option page-size" in error_of(*arguments, "--page-size", "4k", status=2)
    assert listing() == []
