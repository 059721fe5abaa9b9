import contextlib
import functools
import os
from types import SimpleNamespace

import pytest

from tests.command import sample_files
from tests.command.support import SOURCE, sheaf
from workflows.config.errors import CannotRunError
from workflows.services import origin


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def samples():
    if not sample_files.FOLDER.is_dir():
        skip_outside_ci("the sample files are not in ../shared/samples")
    return sample_files.FOLDER


@pytest.fixture(scope="session")
def root():
    """Unmodified ROOT. Importing it takes seconds, so only the tests that need it do."""
    import ROOT

    ROOT.gROOT.SetBatch(True)
    assert ROOT.gInterpreter.Declare((SOURCE / "tests/command/read_with_root.C").read_text())
    return ROOT


@pytest.fixture(scope="session")
def tree_writer(root):
    assert root.gInterpreter.Declare((SOURCE / "tests/command/write_trees.C").read_text())
    return root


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


@pytest.fixture(scope="session")
def events(tmp_path_factory):
    """A synthetic file of several clusters, alone in its folder."""
    path, entries = tmp_path_factory.mktemp("origin") / "events.root", 30_000
    sheaf("write", "-o", path, "--entries", entries, "--cluster-size", "30k", "--page-size", "4k")
    digest = sheaf("read", path).stdout.split()[-1]
    return SimpleNamespace(path=path, entries=entries, id_sum=sum(range(entries)), digest=digest)


@pytest.fixture(scope="session")
def xrootd(events):
    """The URL of a real XRootD server for that folder."""
    with contextlib.ExitStack() as stack:
        try:
            url = stack.enter_context(origin(events.path.parent))
        except CannotRunError as error:
            skip_outside_ci(str(error))
        yield url
