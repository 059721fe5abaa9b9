"""No file makes sheaf open another path or host."""

import pytest
import uproot

import sheaf as routes
from tests.command.independent import events_of, skim
from tests.command.support import error_of, sheaf
from tests.command.web_server import NO_PROXY, web_server

pytestmark = pytest.mark.xdist_group("trees")


@pytest.fixture(scope="module")
def files(tree_writer, tmp_path_factory):
    """Their folder. They all name a server, which must hear nothing."""
    folder = tmp_path_factory.mktemp("elsewhere")
    with web_server() as site, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv(*next(iter(NO_PROXY.items())))
        sheaf("generate", "nanoaod", "-o", "plain.root", "--entries", 30, "--format", "ttree")
        tree_writer.WriteFilesThatLeadElsewhere(f"{site.url}/other.root", "plain.root", str(folder / "mark"))
        site.heard.clear()
        yield folder
        assert site.heard == []


def test_friends_lists_of_entries_and_references_are_not_followed(files, capfd):
    sheaf("copy", files / "friend.root", files / "friend.root", "-o", "copy.root", "--columns", "Jet_pt")
    with uproot.open("copy.root") as copy:
        assert {"Events", "entries", "events"} <= set(copy.keys(cycle=False))
    sheaf("skim", files / "friend.root", "-o", "skim.root")
    assert events_of("skim.root") == skim(files / "plain.root")
    assert routes.data_frame("Events", files / "friend.root").Count().GetValue() == 30
    assert "the friend 'other' of 'Events' is in another file" in capfd.readouterr().err


def test_baskets_in_another_file_are_refused(files):
    error = error_of("copy", files / "baskets.root", "-o", "out.root", "--columns", "run,Jet_pt")
    assert "'Jet_pt' (its baskets are in another file)" in error
    assert "its baskets are in another file" in error_of("skim", files / "baskets.root", "-o", "out.root")


@pytest.mark.parametrize(("name", "cause"), [("chain", "it is a TChain"), ("list", "it holds a TChain")])
def test_a_stored_chain_is_refused(files, name, cause):
    assert cause in error_of("copy", files / f"{name}.root", "-o", "out.root", "--columns", "run")


def test_a_formula_is_carried_without_being_run(files, root):
    (files / "mark").unlink()
    sheaf("copy", files / "formula.root", files / "formula.root", "-o", "out.root", "--columns", "run")
    assert not (files / "mark").exists()
    with root.TFile("out.root") as file:
        assert [function.Eval(0.5) for function in file["fitted"].GetListOfFunctions()] == [2, 1.5]
