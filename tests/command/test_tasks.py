"""A shared file: each task counts once, whole or not at all, whatever happens to the others and to the commit."""

import ctypes
import fcntl
import multiprocessing
import os
import pickle
import shutil
import signal
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import uproot

import sheaf
from tests.command import support
from tests.command.lustre import StandIn
from tests.command.root_checks import assert_map_walks_all_keys, assert_valid, update
from tests.command.support import SOURCE, arrays_of, error_of, fault, listing, record

pytestmark = [pytest.mark.usefixtures("root"), pytest.mark.xdist_group("pyroot")]

OUT, PARTIAL = Path("out.root"), Path("out.root.partial")
FIXTURES = SOURCE / "tests/fixtures"


def fill(task, number, entries=3):
    task.extend("Events", {"id": np.arange(entries) + 1000 * number})
    task.extend("meta/Runs", {"run": np.array([number])})
    task.add_object("counts", np.histogram([number], bins=100, range=(0, 100)))


def work(shared, key, number=None, entries=3):
    with shared.task(key) as task:
        fill(task, key if number is None else number, entries)


def assert_holds(numbers, path=OUT, entries=3):
    assert arrays_of(path).id.tolist() == [1000 * number + i for number in numbers for i in range(entries)]
    assert arrays_of(path, "meta/Runs").run.tolist() == list(numbers)
    with uproot.open(path) as file:
        assert file["counts"].values().tolist() == [list(numbers).count(number) for number in range(100)]


def fail_midway(shared, key, failure):
    with shared.task(key) as task:
        fill(task, 99)
        task.flush()
        failure()


def in_child(target, *arguments):
    child = multiprocessing.get_context("fork").Process(target=target, args=arguments)
    child.start()
    child.join()
    return child.exitcode


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_each_key_counts_once_and_whole_in_the_order_of_the_keys(root):
    shared = sheaf.SharedFile(OUT, compression="zstd:1")
    assert in_child(work, pickle.loads(pickle.dumps(shared)), 10) == 0
    assert in_child(fail_midway, shared, 2, lambda: os.kill(os.getpid(), signal.SIGKILL)) == -signal.SIGKILL
    with pytest.raises(ZeroDivisionError):
        fail_midway(shared, "b", lambda: 1 / 0)
    with shared.task("empty"):
        pass
    assert shared.done() == {10, "empty"}
    with pytest.raises(sheaf.SheafError, match=r"not done, so run them again: 2-3,'b'$"):
        shared.commit([3, 10])

    with shared.task(2) as first, shared.task(np.int64(2)) as second:
        fill(second, 97)
        fill(first, 2)
        with pytest.raises(sheaf.SheafError, match=r"still running: 2$"):
            shared.commit([], allow_missing=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: work(shared, key, 5 if key == "b" else key), [3, "b", 3, 3, "b", 4]))
    summary = shared.commit({"b", 10, "empty", 2, 3, 4})

    assert_holds([2, 3, 4, 10, 5])
    assert (summary.entries, summary.file_bytes, listing()) == (20, OUT.stat().st_size, ["out.root"])
    assert shared.commit([2]) == summary
    with pytest.raises(sheaf.SheafError, match="committed already"):
        shared.task(6)
    assert root.RDataFrame("Events", str(OUT)).Sum("id").GetValue() == arrays_of(OUT).id.to_numpy().sum()
    assert_map_walks_all_keys(root, OUT)
    assert record("recover", OUT, "-o", "again.root")["tasks"] == [2, 3, 4, 10, "b", "empty"]
    assert_holds([2, 3, 4, 10, 5], "again.root")
    update(root, OUT)
    assert_valid(OUT)


def test_missing_and_unexpected_keys_are_named_and_recovery_keeps_the_commits_choice(capfd):
    shared = sheaf.SharedFile(OUT)
    for key, number in ((7, 7), (1, 50), (1, 1), (0, 0), (4, 4)):
        work(shared, key, number)
    shared.commit([4, 2, 1], allow_missing=True)
    printed = capfd.readouterr().err
    assert "lacks these tasks: 2\n" in printed
    assert "come after all others: 0,7\n" in printed
    assert_holds([4, 1, 0, 7])

    # The earlier attempt is intact, and stays out all the same.
    with uproot.open(OUT) as file:
        flip(OUT, file["Events"].page_link_list[1][0].pages[0].locator.offset)
    result = support.sheaf("recover", OUT, "-o", "once.root", "--in-place")
    assert "left out with all that they wrote: 1\n" in result.stderr
    support.sheaf("recover", "once.root", "-o", "twice.root")
    for path in ("once.root", "twice.root"):
        assert_holds([4, 0, 7], path)


def test_an_unfinished_file_is_only_resumed_by_the_same_work():
    old = sheaf.SharedFile(OUT, resume=True, identity="cut > 20")
    work(old, 0)
    before = PARTIAL.read_bytes()
    for start in (sheaf.SharedFile, sheaf.File):
        with pytest.raises(sheaf.SheafError, match="is a shared file that tasks have begun"):
            start(OUT)
    with pytest.raises(sheaf.SheafError, match="begun for other work"):
        sheaf.SharedFile(OUT, resume=True, identity="cut > 25")
    with pytest.raises(sheaf.SheafError, match="schemas set to same"):
        sheaf.SharedFile(OUT, resume=True, identity="cut > 20", schemas="union")
    assert (PARTIAL.read_bytes(), listing()) == (before, [PARTIAL.name])
    assert sheaf.SharedFile(OUT, resume=True, identity="cut > 20").done() == {0}

    straggler = old.task(1)
    fill(straggler, 1)
    PARTIAL.unlink()
    new = sheaf.SharedFile(OUT)
    with pytest.raises(sheaf.SheafError, match="while"):
        straggler.commit()
    with pytest.raises(sheaf.SheafError, match="handle of an earlier run"):
        old.task(2)
    assert new.done() == set()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda shared: shared.task(-1), "not -1"),
        (lambda shared: shared.task(1.0), "string or an integer"),
        (lambda shared: shared.task(""), "1 to 1024 bytes"),
        (lambda shared: shared.task("a\nb"), "line break"),
        (lambda shared: shared.commit(5), "range"),
        (lambda shared: shared.commit("abc"), "range"),
        (lambda _: sheaf.SharedFile("dir://store"), "on a file system"),
        (lambda _: sheaf.SharedFile("/dev/null"), "on a file system"),
        (lambda _: sheaf.SharedFile("no/such.root"), "No such file"),
        (lambda _: sheaf.SharedFile("a.root", strategy="one-sided"), "strategy does not apply"),
    ],
)
def test_wrong_calls_name_their_cause(call, message):
    with pytest.raises(sheaf.SheafError, match=message):
        call(sheaf.SharedFile(OUT))
    assert listing() == [PARTIAL.name]


def test_other_fields_fail_a_task_at_once_unless_their_task_has_failed():
    shared = sheaf.SharedFile(OUT)
    x, y = np.arange(2), np.ones(2)
    with shared.task("wrong") as wrong:
        wrong.extend("Events", {"x": y})
        with (
            pytest.raises(sheaf.SheafError, match=r"'x' has two types.*double.*'wrong'.*int64"),
            shared.task(0) as task,
        ):
            task.extend("Events", {"x": x, "y": y})
        wrong.abort("a mistake")
    for key, events in enumerate(({"x": x, "y": y}, {"y": y + 1, "x": x + 2})):
        with shared.task(key) as task:
            task.extend("Events", events)
    task = shared.task(2)
    with pytest.raises(sheaf.SheafError, match="task 0 lacks z; task 2 lacks y; to fill in zeros"):
        task.extend("Events", {"x": x, "z": y})
    with pytest.raises(sheaf.SheafError, match="differ"):
        task.commit()
    assert shared.commit([0, 1], allow_missing=True).filled == {}
    assert arrays_of(OUT).tolist() == [{"x": i, "y": 1 + i // 2} for i in range(4)]


def test_an_object_makes_way_for_the_folder_of_another_task(capfd):
    shared = sheaf.SharedFile(OUT)
    for key, result in enumerate(({"n": 1}, {"n": 2, "h": np.histogram([1])}, {"n": 4})):
        with shared.task(key) as task:
            task.add_object("result", result)
    shared.commit(range(3))
    assert "NAME_1" in capfd.readouterr().err
    with uproot.open(OUT) as file:
        assert (file["result_1"].values().sum(), file["result/n"].values().sum()) == (5, 2)


def test_a_task_whose_records_are_damaged_is_no_longer_done():
    shared = sheaf.SharedFile(OUT)
    for key in range(3):
        work(shared, key)
    flip(PARTIAL, PARTIAL.read_bytes().rindex(b"SHEAFREC") + 100)
    with pytest.raises(sheaf.SheafError, match=r"damaged, so they are not done: 2$"):
        shared.commit(range(3))
    assert shared.done() == {0, 1}
    work(shared, 2)
    shared.commit(range(3))
    assert_holds(range(3))


def test_large_and_small_extents_of_one_task_come_back_in_order():
    shared, values = sheaf.SharedFile(OUT, compression="none"), np.arange(400_000)
    with shared.task(0) as task:
        for order, part in enumerate(np.split(values, [10, 200_000, 200_010])):
            task.extend("Events", {"id": part}, order)
    shared.commit([0])
    np.testing.assert_array_equal(arrays_of(OUT).id, values)
    assert_valid(OUT)


def test_many_small_tasks_take_little_space():
    shared = sheaf.SharedFile(OUT)
    keys = [f"{'/long' * 60}/{number:02}" for number in range(40)]
    for number, key in enumerate(keys):
        work(shared, key, number)
    assert shared.done() == set(keys)
    assert shared.commit(keys).file_bytes < 40 * 32 * 1024
    assert_holds(range(40))


@pytest.fixture
def inputs():
    for number in range(3):
        with sheaf.File(f"in{number}.root", cluster_size="1k") as file:
            file.extend = lambda name, arrays, file=file: file.add_dataset(name, arrays).extend(arrays)
            fill(file, number, 999)
    return [f"in{number}.root" for number in range(3)]


def copy_task(key, *more, **options):
    return support.start("sheaf", "copy", f"in{key}.root", "-o", OUT, "--task", key, *more, **options)


@pytest.mark.usefixtures("inputs")
def test_batch_jobs_begin_the_file_together_and_are_committed_by_a_list():
    jobs = [copy_task(0), copy_task(0, "--direct-io"), copy_task(2, ranks=2)]
    assert [support.finish(job).returncode for job in jobs] == [0, 0, 0]
    status = record("status", PARTIAL, "--keys", "0-4:2%9,1")
    assert (status["done"], status["not_begun"], status["entries"]) == ([0, 2], [1, 4], 2000)
    assert error_of("commit", OUT, "--keys", "0-2").endswith("run them again: 1")
    assert "done already" in support.finish(copy_task(2, "--resume")).stdout
    assert support.finish(copy_task(1, "--resume")).returncode == 0

    Path("keys.txt").write_bytes(b"\xef\xbb\xbf002\r\n\r\n 0 \r\n1")
    assert record("commit", OUT, "--keys", "@keys.txt")["entries"] == 3000
    assert_holds([2, 0, 1], entries=999)
    assert "committed already" in support.finish(copy_task(1)).stderr
    assert [name for name in listing() if name.startswith("out")] == ["out.root"]
    for keys, message in (("5-2", "no ascending"), ("0-99999999999", "more than"), ("@/dev/zero", "too long")):
        assert message in error_of("commit", OUT, "--keys", keys, status=2)
    assert "1 to 1024" in error_of("copy", "in0.root", "-o", "other.root", "--task", "", status=2)


@pytest.mark.parametrize("rule", ["pwrite kill 3", "fsync kill 1", "rename kill 0"])
def test_after_a_killed_commit_tasks_and_the_commit_can_be_repeated(rule, root):
    shared = sheaf.SharedFile(OUT)
    for key, number in ((0, 50), (1, 1), (0, 0)):
        work(shared, key, number)
    support.sheaf("commit", OUT, "--keys", "0-1", variables=fault(f"{rule} .partial"), status=-signal.SIGKILL)
    work(shared, 1)
    work(shared, 2)
    shared.commit(range(3))
    assert_holds(range(3))
    assert_map_walks_all_keys(root, OUT)
    assert_valid(OUT)


def evict(child):
    """Ends the locks of a child on the partial file, as a server does that takes its node for dead."""
    open_process, take_descriptor, set_lock = 434, 438, 37  # pidfd_open, pidfd_getfd and F_OFD_SETLK
    handle = ctypes.CDLL(None).syscall(open_process, child, 0)
    for link in Path(f"/proc/{child}/fd").iterdir():
        if link.readlink() == PARTIAL.resolve():
            taken = ctypes.CDLL(None).syscall(take_descriptor, handle, int(link.name), 0)
            fcntl.fcntl(taken, set_lock, struct.pack("hhqqi4x", fcntl.F_UNLCK, os.SEEK_SET, 0, 0, 0))
            os.close(taken)
    os.close(handle)


@pytest.mark.usefixtures("inputs")
def test_a_straggler_that_has_lost_its_locks_does_no_harm(root):
    shared = sheaf.SharedFile(OUT)
    work(shared, 0)
    # It has its first space, and stops before it writes there.
    straggler = copy_task(1, variables=fault("pwrite stop 3 .partial"))
    support.wait_until_stopped(straggler)
    evict(straggler.pid)
    work(shared, 2)
    shared.commit([0, 2], allow_missing=True)
    before = OUT.read_bytes()
    straggler.send_signal(signal.SIGCONT)
    result = support.finish(straggler)
    assert (result.returncode, OUT.read_bytes() != before) == (1, True)
    assert_holds([0, 2])
    assert_map_walks_all_keys(root, OUT)
    assert_valid(OUT)


@pytest.mark.usefixtures("inputs")
def test_without_locks_nothing_is_begun():
    message = error_of("copy", "in0.root", "-o", OUT, "--task", 0, variables=fault("lock 38 0 *out.root"))
    assert "tasks need locks" in message
    assert [name for name in listing() if name.startswith("out")] == []


def test_the_fixture_of_version_2_is_resumed_and_recovered():
    shutil.copy(FIXTURES / "tasks-v2.root.partial", PARTIAL)
    support.sheaf("recover", PARTIAL, "-o", "saved.root")
    assert_holds([0, 5], "saved.root")
    shared = sheaf.SharedFile(OUT, resume=True)
    assert shared.done() == {0, "five"}
    work(shared, 1)
    shared.commit([0, 1, "five"])
    assert_holds([0, 1, 5])


@pytest.mark.parametrize(("option", "status"), [("flock", 0), ("localflock", 1)])
@pytest.mark.usefixtures("inputs")
def test_a_second_host_is_refused_where_locks_stay_on_one(tmp_path, option, status):
    elsewhere = ("unshare", "--uts", "--map-root-user", "sh", "-c", 'hostname elsewhere && "$@"', "sh")
    if support.run(*elsewhere, "true", status=None).returncode != 0:
        pytest.skip("this user may have no host name of its own")
    lustre = StandIn(tmp_path / "lustre", option)
    task = ("copy", "in0.root", "-o", lustre.mount / OUT, "--task")
    support.sheaf(*task, 0, variables=lustre.variables)
    result = support.sheaf(*task, 1, variables=lustre.variables, wrapper=elsewhere, status=status)
    assert ("mounted with localflock" in result.stderr) == bool(status)
    support.sheaf("commit", lustre.mount / OUT, "--keys", f"0-{1 - status}", variables=lustre.variables)
