"""open_bytes and sheaf://, under uproot. tests/cluster/test_coffea.py has coffea and Dask."""

import io
import os
import pickle
import shutil
import sys
from pathlib import Path

import fsspec
import pytest
import uproot

import sheaf as library
from tests.command.support import run, sheaf

pytestmark = pytest.mark.xdist_group("caches")


@pytest.fixture(scope="module")
def store(events, tmp_path_factory):
    url = f"dir://{tmp_path_factory.mktemp('store')}"
    sheaf("copy", events.path, "-o", f"{url}/run1")
    shutil.copytree(f"{url[6:]}/run1", f"{url[6:]}/run2")
    return url


def test_it_behaves_as_a_file(xrootd, events):
    file, plain = library.open_bytes(f"{xrootd}/{events.path.name}?authz=4711x", cache="cache"), events.path.open("rb")
    with file, plain:
        for place, size in (((5,), 0), ((5,), 70_000), ((-9, os.SEEK_CUR), 3), ((-7, os.SEEK_END), 100), ((9, 2), 1)):
            assert (file.seek(*place), file.read(size), file.tell()) == (
                plain.seek(*place),
                plain.read(size),
                plain.tell(),
            )
        file.seek(0)
        assert io.BufferedReader(pickle.loads(pickle.dumps(file))).read(100_000) == events.path.read_bytes()[:100_000]
        assert "4711x" not in repr(file) + file.name
        with pytest.raises(ValueError, match="cannot seek"):
            file.seek(-1)
    with pytest.raises(ValueError, match="closed"):
        file.read(1)


def test_a_pickled_file_reads_its_version_or_fails(events):
    shutil.copy(events.path, "in.root")
    sent = pickle.dumps(library.open_bytes("in.root"))
    Path("in.root").write_bytes(events.path.read_bytes() + b"more")
    with pytest.raises(OSError, match="changed while it was read"):
        pickle.loads(sent)


def test_errors_are_those_that_uproot_and_coffea_know(xrootd, store):
    for url in ("missing.root", f"{xrootd}/missing.root", f"{store}/missing"):
        with pytest.raises(FileNotFoundError, match="missing"):
            uproot.open(f"sheaf://{url}")
    with pytest.raises(library.SheafError, match="cache") as raised:
        fsspec.filesystem("sheaf", cahce="cache")
    assert not isinstance(raised.value, OSError)  # Or coffea would skip every file as a bad one.
    with pytest.raises(OSError, match="can only be read"):
        uproot.recreate(f"sheaf://{store}/new")


def test_ranges_take_one_request_and_a_repeat_none(xrootd, events):
    url, content = f"{xrootd}/{events.path.name}", events.path.read_bytes()
    ranges = [(9000, 9100), (5000, 9050), (-20, None), (7, 7), (len(content), len(content) + 5), (40_000, 50_000)]
    for options, requests in (({}, 1), ({"cache": "cache"}, 1), ({"cache": "cache"}, 0)):
        filesystem = pickle.loads(pickle.dumps(fsspec.filesystem("sheaf", **options)))
        assert filesystem.size(url) == len(content)
        before = library.traffic().origin_requests
        *found, error = filesystem.cat_ranges(
            [url] * len(ranges) + ["missing"], *map(list, zip(*ranges, (0, 1), strict=True))
        )
        assert library.traffic().origin_requests - before == requests
        assert found == [content[start:stop] for start, stop in ranges]
        assert isinstance(error, FileNotFoundError)


def test_patterns_match_datasets_and_files(root, xrootd, events, store):
    assert len(uproot.concatenate({f"sheaf://{store}/run*": "Events"}, "eventId")) == 2 * events.entries
    assert fsspec.filesystem("sheaf").ls(store, detail=False) == [f"{store}/run1", f"{store}/run2"]
    for name in ("a/1.root", "b/2.root", "b/[2].root"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(events.path, name)
    for folder in ("y1/a", "y2/b", "yx/c"):
        (events.path.parent / folder).mkdir(parents=True)
        (events.path.parent / folder / "e.root").hardlink_to(events.path)
    for pattern, count in (
        (f"{xrootd}/even*.root?a=b", 1),
        (f"{xrootd}/y[0-9]/*/e.root", 2),
        ("*/?.root", 2),
        ("b/[2].root", 1),
        (f"{store}/run[2-9]", 1),
    ):
        assert library.data_frame("Events", pattern).Count().GetValue() == count * events.entries
    with pytest.raises(library.SheafError, match=r"no input matches 'c/\*'"):
        library.data_frame("Events", ["a/*", "c/*"])


def test_a_program_needs_no_import_of_sheaf_and_gets_none_of_pyroot(events, store):
    program = """if True:
        import sys, uproot
        print(uproot.open({sys.argv[1]: "Events"})["eventId"].array(library="np").sum(), "ROOT" in sys.modules)
    """
    result = run(sys.executable, "-c", program, f"sheaf://{store}/run1", variables={"FSSPEC_SHEAF_CACHE": "cache"})
    assert result.stdout.split() == [str(events.id_sum), "False"]
    assert list(Path("cache").iterdir())
