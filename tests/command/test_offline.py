"""A cache without its origin."""

import shutil
from pathlib import Path

import pytest
import uproot

import sheaf as library
from tests.command.support import error_of, record
from tests.command.web_server import NO_PROXY, web_server

pytestmark = pytest.mark.xdist_group("caches")


@pytest.fixture
def site(events, monkeypatch):
    monkeypatch.setenv(*next(iter(NO_PROXY.items())))
    with web_server() as site:
        site.files["/events.root"] = events.path.read_bytes()
        yield site


def whole(url, **options):
    with library.open_bytes(url, cache="cache", **options) as file:
        return file.read()


def test_every_reader_takes_what_the_command_has_cached(root, site, events):
    url = f"{site.url}/events.root"
    record("read", url.replace("//", "//me:4711secret@") + "?token=4711secret", "--cache", "cache")
    assert not [path for path in Path("cache").rglob("*") if path.is_file() and b"4711secret" in path.read_bytes()]

    asked = site.requests
    read = record("read", f"{url}?token=later", "--cache", "cache", "--offline", ranks=2)
    assert (read["digest"], read["origin_requests"]) == (events.digest, 0)
    frame = library.data_frame("Events", f"{url}", cache="cache", offline=True)
    assert frame.Sum("eventId").GetValue() == events.id_sum
    with uproot.open(f"sheaf://{url}:Events", cache="cache", offline=True) as dataset:
        assert dataset.arrays()["eventId"].to_numpy().sum() == events.id_sum
    assert site.requests == asked


def test_uproot_takes_the_branches_that_the_command_has_cached(samples):
    path, columns = samples / "nanoAOD_2015_CMS_Open_Data_ttbar.root", ["nMuon", "Muon_pt", "Muon_phi"]
    record("read", path, "--columns", ",".join(columns), "--cache", "cache")
    exact = uproot.source.coalesce.CoalesceConfig(max_range_gap=0)
    with uproot.open(f"sheaf://{path}:Events", cache="cache", offline=True, coalesce_config=exact) as tree:
        assert tree.arrays(columns).to_list() == uproot.open(path)["Events"].arrays(columns).to_list()


def test_what_is_missing_is_named(root, events, capfd):
    shutil.copy(events.path, "gone.root")
    with uproot.open(library.open_bytes("gone.root", cache="kept")) as file:
        file["Events"]["eventId"].array(entry_stop=1)
    Path("gone.root").unlink()
    assert "the cache 'kept' lacks the" in error_of("read", "gone.root", "--cache", "kept", "--offline")
    with pytest.raises(library.SheafError, match=r"other\.root' offline from the cache '.*kept': it was never cached"):
        library.data_frame("Events", ["gone.root", "other.root"], cache="kept", offline=True)
    with pytest.raises(Exception, match="checksum"):
        library.data_frame("Events", "g*.root", cache="kept", offline=True).Sum("eventId").GetValue()
    assert "kept' lacks the page at offset" in capfd.readouterr().err
    with pytest.raises(library.SheafError, match="offline needs the option cache"):
        library.open_bytes("gone.root", offline=True)


def test_the_last_version_is_served_and_a_query_may_choose_the_file(site, events, generated):
    url = f"{site.url}/events.root"
    first, second = events.path.read_bytes(), generated("b2hhh").read_bytes()
    for query, content in (("?file=1&authz=a", first), ("?file=2", first), ("?file=2", second)):
        site.files["/events.root"] = content
        whole(url + query)
    assert whole(f"{url}?authz=b&file=1", offline=True) == first
    assert whole(f"{url}?file=2", offline=True) == second
    for query in ("", "?file=3"):
        with pytest.raises(OSError, match="never cached"):
            whole(url + query, offline=True)

    site.files["/events.root"] = first
    whole(f"{url}?file=2")
    assert whole(f"{url}?file=2", offline=True) == first
