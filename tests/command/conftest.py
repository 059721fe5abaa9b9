import functools
import os

import pytest

from tests.command.support import SOURCE, sheaf


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def samples():
    folder = SOURCE.parent / "shared" / "samples"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the sample files are not in ../shared/samples")
    return folder


@pytest.fixture(scope="session")
def root():
    """Unmodified ROOT. Importing it takes seconds, so only the tests that need it do."""
    import ROOT

    ROOT.gROOT.SetBatch(True)
    assert ROOT.gInterpreter.Declare((SOURCE / "tests/command/read_with_root.C").read_text())
    return ROOT


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """Gives the path of a stand-in, which is made once and must not be changed."""
    folder = tmp_path_factory.mktemp("generated")

    @functools.cache
    def generate(sample, kind="rntuple"):
        path = folder / f"{sample}-{kind}.root"
        entries, cluster = {"b2hhh": (60_000, "2MB"), "nanoaod": (1500, "700kB")}[sample]
        options = ("--format", kind, "--compression", "zstd:1", "--cluster-size", cluster)
        sheaf("generate", sample, "-o", path, "--entries", entries, *options)
        return path

    return generate
