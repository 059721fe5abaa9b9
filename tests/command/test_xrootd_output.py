"""Writing to a real XRootD server, directly, through a redirector, and through a proxy that fails."""

import contextlib
import shutil
import stat
import time

import awkward as ak
import numpy as np
import pytest

import sheaf as library
from tests.command.conftest import skip_outside_ci
from tests.command.proxy import UP, Proxy
from tests.command.root_checks import assert_map_walks_all_keys
from tests.command.support import (
    arrays_of,
    assert_each_event_once,
    error_of,
    event_ids,
    finish,
    listing,
    record,
    sheaf,
    start,
)
from tests.command.test_late_fields import write_tree
from workflows.config.errors import CannotRunError
from workflows.services import origin

# No file may grow beyond 8 MiB, and none below /closed be written.
EXPORT = "all.export /\nall.export /closed r/o\noss.maxsize 8m"
STEP = 100_000
SYNC = (3016).to_bytes(2)  # kXR_sync


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with contextlib.ExitStack() as stack:
        try:
            yield folder, stack.enter_context(origin(folder, export=EXPORT))
        except CannotRunError as error:
            skip_outside_ci(str(error))


@pytest.fixture
def folder(served):
    """The server's folder, empty."""
    for path in served[0].iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return served[0]


@pytest.fixture
def server(served, folder):
    return served[1]


def begin(url, **options):
    """Returns a file, and a function that adds the events of one step."""
    file = library.File(url, compression="none", cluster_size="200k", **options)
    events = file.add_dataset("Events", {"eventId": np.zeros(0, np.uint64)})
    return file, lambda step: events.extend({"eventId": np.arange(step * STEP, (step + 1) * STEP, dtype=np.uint64)})


def write(url, steps=2, **options):
    file, add = begin(url, **options)
    with file:
        for step in range(steps):
            add(step)


def wait_for_size(path, size):
    deadline = time.monotonic() + 100
    while not path.exists() or path.stat().st_size < size:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_ranks_and_threads_replace_a_private_file(server, folder, root):
    path = folder / "a b/out.root"
    path.parent.mkdir()
    path.touch(0o600)
    shape = ("--entries", 5000, "--threads", 2, "--cluster-size", "40k", "--buffer-size", "16k")
    written = record("write", "-o", f"{server}/a b/out.root?authz=secret-4711", *shape, ranks=2)
    assert written["outputs"] == [f"{server}/a b/out.root"]
    assert (listing(), listing(path.parent)) == ([], ["out.root"])
    assert (path.stat().st_size, stat.S_IMODE(path.stat().st_mode)) == (written["file_bytes"], 0o600)
    assert b"4711" not in path.read_bytes()[:400]
    assert_each_event_once(path, 20000)
    assert_map_walks_all_keys(root, path)
    assert root.RNTupleReader.Open("Events", str(path)).GetNEntries() == 20000


def test_a_killed_job_leaves_the_old_file_and_is_recovered_on_the_server(server, folder):
    url = f"{server}/out.root"
    write(url, steps=1)
    job = start("sheaf", "write", "-o", url, "--entries", 10**9, "--compression", "lzma", "--cluster-size", "20k")
    try:
        wait_for_size(folder / "out.root.partial", 100_000)
    finally:
        job.kill()
        finish(job)
    assert_each_event_once(folder / "out.root", STEP)
    saved = record("recover", f"{url}.partial", "-o", url)
    assert listing(folder) == ["out.root", "out.root.old.1", "out.root.partial"]
    assert event_ids(folder / "out.root").tolist() == list(range(saved["entries"]))
    assert saved["clusters"] > 1


def test_a_live_job_is_left_alone_and_a_failed_one_set_aside(server, folder, capfd):
    url = f"{server}/out.root"
    file, add = begin(url)
    add(0)
    with pytest.raises(library.SheafError, match="another job is writing"):
        library.File(url)
    assert "already opened by 1 writer" in error_of("recover", f"{url}.partial", "-o", "saved.root")
    assert file.abort("a test") == f"{url}.partial"
    write(url)
    assert "an earlier run left" in capfd.readouterr().err
    assert library.File(url).abort("a test") is None
    assert listing(folder) == ["out.root", "out.root.partial.1"]
    assert record("recover", f"{url}.partial.1", "-o", "saved.root")["entries"] == STEP


def test_what_the_server_refuses(server, folder):
    (folder / "folder").mkdir()
    for name, options, cause in [
        ("closed/out.root", {}, "marked read/only"),
        ("folder", {}, "it is a folder"),
        ("", {}, "is not of the form"),
        ("out.root", {"direct_io": True}, "direct-io is for files on a file system"),
        ("out.root", {"mapping": "page"}, "is for object stores"),
        ("out.root", {"strategy": "lock-file"}, "use send-data"),
    ]:
        with pytest.raises((library.SheafError, ValueError), match=cause):
            library.File(f"{server}/{name}", **options)
    assert listing(folder) == ["folder"]
    with pytest.raises(library.SheafError, match=r"cannot write .*file size exceeded\W+sheaf recover' saves"):
        write(f"{server}/out.root", steps=12)
    assert listing(folder) == ["folder", "out.root.partial"]


def test_a_partial_file_that_is_replaced_is_not_published(server, folder):
    file, add = begin(f"{server}/out.root")
    add(0)
    (folder / "other").write_text("another file")
    (folder / "other").replace(folder / "out.root.partial")
    with pytest.raises(library.SheafError, match="was removed, replaced or cut"):
        file.commit()
    assert (folder / "out.root.partial").read_text() == "another file"


def test_cuts_stalls_flipped_bits_and_an_absence_do_no_harm(server, folder):
    with Proxy(server) as proxy:
        for number, trouble in enumerate(["cut", "corrupt", lambda: proxy.go_away(0.3), "stall"], 1):
            proxy.plan(trouble, after=number * 500_000 + 777, direction=UP)
        write(f"{proxy.url}/out.root", steps=4, timeout=2, retry_time=60)
        assert len(proxy.faults) == 4
    assert listing(folder) == ["out.root"]
    assert_each_event_once(folder / "out.root", 4 * STEP)


def test_a_server_that_comes_back_without_what_it_confirmed_fails_the_job(server, folder):
    with Proxy(server) as proxy:
        file, add = begin(f"{proxy.url}/out.root")

        def crash_at_sync(request):
            if request[2:4] == SYNC and len(request) == 24:
                proxy.edit[UP] = lambda data: data
                with (folder / "out.root.partial").open("r+b") as partial:
                    partial.seek(5000)
                    partial.write(bytes(4096))
                proxy.go_away(0.1)
            return request

        proxy.edit[UP] = crash_at_sync
        with pytest.raises(library.SheafError, match="has lost what its server had confirmed"), file:
            add(0)
    assert listing(folder) == ["out.root.partial"]


def test_through_a_redirector(server, folder, tmp_path):
    port = server.split(":")[2].strip("/")
    (folder / "out.root").write_text("the earlier file")
    with origin(
        tmp_path, export=f"all.export /\nxrootd.redirect 127.0.0.1:{port} /\nxrootd.redirect 127.0.0.1:{port} all"
    ) as redirector:
        write(f"{redirector}/out.root")
    assert (listing(), listing(folder)) == ([], ["out.root"])
    assert_each_event_once(folder / "out.root", 2 * STEP)


def test_a_late_array_gets_the_lengths_that_a_server_or_store_holds(server, folder):
    write_tree("counter.root", {"n": np.int32([3, 0, 1])}, str)
    write_tree("array.root", {"x": ak.Array([[1.0, 2.0]])}, lambda _: "n")
    for url in (f"{server}/out.root", "dir://store"):
        sheaf("copy", "counter.root", "array.root", "-o", url, "--schemas", "union")
    with library.open_bytes("dir://store") as stored:
        for place in (folder / "out.root", stored):
            assert arrays_of(place).x.tolist() == [[0, 0, 0], [], [0], [1, 2]]
