"""What ROOT's readers make of the names of routes."""

import shutil
import sys
from pathlib import Path

import pytest

import sheaf as routes
from tests.command.support import run
from tests.command.web_server import NO_PROXY, web_server

pytestmark = pytest.mark.xdist_group("remote")


def samples_of(root, frame):
    return {str(name) for name in root.SampleNames(root.RDF.AsRNode(frame))}


@pytest.fixture(scope="module", autouse=True)
def _sample_names(root):
    assert root.gInterpreter.Declare("""
        std::vector<std::string> SampleNames(ROOT::RDF::RNode frame) {
          std::vector<std::string> names;
          const auto note = [&](unsigned, const ROOT::RDF::RSampleInfo& info) {
            return names.emplace_back(info.AsString()).size();
          };
          frame.DefinePerSample("sample", note).Count().GetValue();
          return names;
        }""")


@pytest.mark.parametrize("kind", ["ttree", "rntuple"])
def test_a_samples_name_ends_as_in_root_and_has_no_other_word(root, generated, xrootd, events, monkeypatch, kind):
    if kind == "rntuple" and root.gROOT.GetVersionInt() < 63800:
        pytest.skip("needs ROOT 6.38, which names the samples of RNTuples")
    Path("TT_wjets/2016.root").mkdir(parents=True)
    monkeypatch.chdir("TT_wjets")
    names = ["Open_Data_ttbar-v1.root", "2016.root/a b%20+é.root", str(Path.cwd() / "data.root")]
    for name in names:
        shutil.copy(generated("b2hhh", kind), name)
    served = shutil.copy(generated("b2hhh", kind), events.path.with_name(f"served-{kind}.root"))
    url = f"{xrootd}/{served.name}"
    found = samples_of(root, routes.data_frame("DecayTree", [*names, url], cache="qcd_cache"))
    served.unlink()
    assert {sample.removeprefix("hTtp://sheaf/").lstrip("+,=^!") for sample in found} == {
        f"/{name.removeprefix('/')}/DecayTree" for name in [*names, url]
    }
    assert samples_of(root, root.RDataFrame("DecayTree", names)) == {f"{name}/DecayTree" for name in names}


def test_a_name_that_root_would_interpret_is_read(root, events):
    name = shutil.copy(events.path, "$odd #name?[1]|~.root")
    assert routes.open_reader("Events", name).GetNEntries() == events.entries


def test_an_input_that_cannot_be_opened_is_named(root, events):
    with pytest.raises(routes.SheafError, match=r"missing\.root': No such file"):
        routes.open_reader("Events", "missing.root")
    with pytest.raises(routes.SheafError, match=r"missing\.root': No such file"):
        routes.data_frame("Events", [events.path, "missing.root"])
    with pytest.raises(Exception, match=r"missing\.root': No such file"):
        root.RNTupleReader.Open("Events", routes.route("missing.root"))


def test_a_nul_is_refused(root, events):
    for call in (
        lambda: routes.route(f"{events.path}\0x"),
        lambda: routes.route(events.path, cache="cache\0x"),
        lambda: routes.open_reader("Events\0x", events.path),
        lambda: routes.data_frame("Events\0x", events.path),
    ):
        with pytest.raises(routes.SheafError, match="NUL"):
            call()


def test_a_name_holds_no_secret(root):
    names = [routes.route(f"https://me:{secret}@127.0.0.1/in.root?authz={secret}") for secret in ("a", "long" * 50)]
    assert len(names[0]) == len(names[1])
    assert names[0].endswith("/https://127.0.0.1/in.root")


def test_readers_and_frames_go_on_in_a_forked_child(root, xrootd, events, generated):
    if root.gROOT.GetVersionInt() < 64000:
        pytest.skip("needs ROOT 6.40, whose readers can be given a new thread")
    with web_server() as site:
        site.files = {"/events.root": events.path.read_bytes(), "/tree.root": generated("b2hhh", "ttree").read_bytes()}
        urls = (f"{site.url}/tree.root", f"{site.url}/events.root?token=1", f"{xrootd}/{events.path.name}")
        run(sys.executable, "-P", Path(__file__).with_name("forked_readers.py"), *urls, variables=NO_PROXY)
