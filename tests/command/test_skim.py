import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot

from tests.command import independent
from tests.command.independent import events_of
from tests.command.sample_files import IMPORTED, NANOAOD
from tests.command.support import error_of, listing, record, sheaf

pytestmark = pytest.mark.xdist_group("workloads")


@pytest.fixture(scope="module")
def narrow(generated, tmp_path_factory):
    """The stand-in's 15 columns, which open faster than its 891, and their skim."""
    path = tmp_path_factory.mktemp("skim") / "narrow.root"
    sheaf("copy", generated("nanoaod"), "-o", path, "--columns", ",".join(independent.COLUMNS))
    return path, independent.skim(path)


def test_real_nanoaod_gives_what_awkward_computes(samples):
    inputs = [samples / NANOAOD, samples / IMPORTED]
    result = record("skim", *inputs, "-o", "out.root", "--threads", 2)
    expected = independent.skim(*inputs)
    assert events_of("out.root") == expected
    assert (result["entries"], result["settings"]["input_entries"]) == (len(expected), 210)
    assert len(expected) > 0


@pytest.mark.parametrize(
    ("mode", "ranks"),
    [("parallel", 2), ("separate", 2), ("imt", 1), ("hadd", 1), ("buffer-merger", 1), ("root-parallel", 1)],
)
def test_all_modes_give_the_same_events(generated, narrow, mode, ranks, monkeypatch):
    Path("my disk; $(x)").mkdir()
    monkeypatch.chdir("my disk; $(x)")
    path, expected = narrow
    inputs = [f"tt={path}", f"w={generated('nanoaod', 'ttree')}", f"tt={path.parent}/n*.root"]
    options = ("--mode", mode, "--threads", 2, "--cluster-size", "10k", "--compression", "zlib:1")
    result = record("skim", *inputs, "-o", "out.root", *options, ranks=ranks)

    outputs = (
        ["out.tt.0.root", "out.tt.1.root", "out.w.0.root"] if mode == "separate" else ["out.tt.root", "out.w.root"]
    )
    assert listing() == result["outputs"] == outputs
    order = sorted if mode in ("buffer-merger", "root-parallel") else list
    assert order(events_of(*outputs[:-1])) == order(expected * 2)
    assert order(events_of(outputs[-1])) == order(expected)
    assert result["entries"] == 3 * len(expected) > 1000
    assert result["clusters"] > 3
    assert result["payload_bytes"] < result["file_bytes"] == sum(Path(name).stat().st_size for name in outputs)
    assert ("merge" in (result["phases"] or {})) == (mode == "hadd")
    sheaf("verify", outputs[0])
    with uproot.open(outputs[0]) as file:
        clusters = file["Events"].page_link_list
    assert {column.compression_settings for cluster in clusters for column in cluster} == {101}


def test_the_skim_loses_nothing_that_the_analysis_needs(narrow):
    sheaf("skim", narrow[0], "-o", "out.root", "--mode", "imt")
    assert np.array_equal(independent.top_masses("out.root"), independent.top_masses(narrow[0]))
    assert record("skim", narrow[0], "-o", "/dev/null", "--mode", "separate")["entries"] == len(narrow[1])


def test_from_a_store_through_a_cache_into_a_store(narrow):
    store = f"dir://{Path.cwd()}/$(x)"
    sheaf("copy", narrow[0], "-o", f"{store}/in")
    result = record("skim", f"tt={store}/in", "-o", f"{store}/out", "--cache", "cache")
    assert result["outputs"] == [f"{store}/out/tt"]
    sheaf("copy", *result["outputs"], "-o", "out.root")
    assert events_of("out.root") == narrow[1]
    assert record("read", f"{store}/in", "--cache", "cache")["cache_bytes"] > 0
    assert "would replace the input" in error_of("skim", f"{store}/in", "-o", f"{store}/in/", status=2)


def test_wrong_inputs_and_modes_write_nothing(narrow):
    shutil.copy(narrow[0], "out.0.root")
    out = ("-o", "out.root")
    assert "would replace the input" in error_of("skim", "out.0.root", *out, "--mode", "separate", status=2)
    assert "only some inputs name a partition" in error_of("skim", "a=out.0.root", "out.0.root", *out, status=2)
    assert "is for one process" in error_of("skim", "out.0.root", *out, "--mode", "hadd", ranks=2, status=2)
    sheaf("copy", narrow[0], "-o", "jets.root", "--columns", "Jet_*")
    assert "Electron_pt" in error_of("skim", "jets.root", *out)
    assert listing() == ["jets.root", "out.0.root"]


@pytest.mark.parametrize("mode", ["parallel", "hadd"])
def test_a_damaged_input_is_named_and_no_output_looks_complete(narrow, mode):
    data = bytearray(narrow[0].read_bytes())
    with uproot.open(narrow[0]) as file:
        for column in file["Events"].page_link_list[-1]:
            data[column.pages[0].locator.offset] ^= 1
    Path("bad.root").write_bytes(data)
    error = error_of("skim", narrow[0], "bad.root", "-o", "out.root", "--mode", mode)
    assert "cannot read 'bad.root'" in error
    assert listing() == ["bad.root", *(["out.root.partial"] if mode == "parallel" else [])]
