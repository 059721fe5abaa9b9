"""An input that changes under a job. tests/cpp/inputs_test.cpp has every kind of change, on local files."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import uproot

from tests.command.support import arrays_of, error_of, fault, finish, sheaf, start, wait_until_stopped
from tests.command.web_server import NO_PROXY, web_server

pytestmark = pytest.mark.xdist_group("remote")


def write_tree(path, value):
    """All have one size."""
    with uproot.recreate("tree.root", compression=None) as file:
        file.mktree("Events", {"x": "f8"}).extend({"x": np.full(1000, value)})
    return Path("tree.root").rename(path)


def overwrite(path, source):
    with Path(path).open("r+b") as file:
        file.write(Path(source).read_bytes())


def with_change(change, *arguments, rule="pwrite stop 0 .partial"):
    """Runs a command, and calls `change` once the inputs are planned and the output is begun."""
    job = start("sheaf", *arguments, variables=fault(rule) | NO_PROXY)
    wait_until_stopped(job)
    change()
    job.send_signal(signal.SIGCONT)
    return finish(job)


def assert_refused(result, name):
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert f"{name}' changed while it was read" in line
    assert not Path("out.root").exists()


def test_an_input_that_is_no_longer_open_is_not_taken_for_the_one_that_was_planned():
    inputs = [write_tree(f"{index}.root", 1) for index in range(10)]
    new = write_tree("new.root", 2)
    assert_refused(with_change(lambda: new.rename("0.root"), "copy", *inputs, "-o", "out.root"), "0.root")


def test_an_input_that_is_open_gives_its_old_version_or_an_error():
    old, new = write_tree("in.root", 1), write_tree("new.root", 2)
    copy = ("copy", old, "-o", "out.root", "--threads", 3)
    assert with_change(lambda: new.rename(old), *copy).returncode == 0
    assert set(arrays_of("out.root")["x"]) == {1}
    Path("out.root").unlink()
    assert_refused(with_change(lambda: overwrite(old, write_tree("new.root", 3)), *copy), old)


@pytest.mark.parametrize("command", [["verify"], ["copy", "-o", "../out.root"]], ids=lambda command: command[0])
def test_ranks_that_find_other_files_under_one_name_fail_unless_they_are_replicas(command):
    for rank in (0, 1):
        Path(str(rank)).mkdir()
        write_tree(f"{rank}/in.root", rank)
    inside = ("sh", "-c", 'cd $OMPI_COMM_WORLD_RANK && exec "$@"', "sh", "sheaf", *command, "in.root")
    result = finish(start(*inside, ranks=2))
    assert result.returncode == 1
    assert "'in.root' changed while it was read" in result.stderr
    shutil.copy2("0/in.root", "1/in.root")
    assert finish(start(*inside, ranks=2)).returncode == 0


@pytest.mark.parametrize(("kind", "rule"), [("ttree", "pwrite stop 0 .partial"), ("rntuple", "pread stop 24 in.root")])
def test_skim(generated, kind, rule):
    shutil.copy(generated("nanoaod", kind), "in.root")
    assert_refused(with_change(lambda: os.utime("in.root"), "skim", "in.root", "-o", "out.root", rule=rule), "in.root")


def test_a_file_that_is_overwritten_on_an_xrootd_server(xrootd, events):
    served = Path(shutil.copy(write_tree("old.root", 1), events.path.with_name("changing.root")))
    served.chmod(0o644)
    try:
        copy = ("copy", f"{xrootd}/{served.name}", "-o", "out.root")
        assert_refused(with_change(lambda: overwrite(served, write_tree("new.root", 2)), *copy), served.name)
    finally:
        served.unlink()


def test_a_web_server_that_tells_nothing_of_versions():
    old, new = (write_tree("in.root", value).read_bytes() for value in (1, 2))
    with web_server() as site:
        site.files["/in.root"], site.tag = old, None
        sheaf("read", f"{site.url}/in.root", variables=NO_PROXY)
        last_read, site.requests = site.requests - 1, 0
        site.trouble = lambda _, count: site.files.update({"/in.root": new if count >= last_read else old})
        assert "in.root' changed while it was read" in error_of("read", f"{site.url}/in.root", variables=NO_PROXY)
