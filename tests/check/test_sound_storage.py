"""`sheaf-sweep check` where everything works."""

import json
import platform
import signal
import time

import psutil
import pytest

from tests.command.lustre import StandIn
from tests.command.support import STRATEGIES, sheaf
from tests.command.web_server import NO_PROXY, web_server
from tests.harness.sweeps import ODD

from .checking import check, start, wait, wrap_sheaf


@pytest.mark.parametrize("storage", [ODD], ids=["odd"], indirect=True)
def test_a_local_disk_keeps_every_promise_that_one_node_can_try(tmp_path, storage):
    checked = check(tmp_path, storage, "--timeout", "10min")
    assert checked.status == 0, checked.printed
    assert set(checked.having("passed")) | {"direct-io"} == {
        *(
            "access",
            "launcher",
            "locks",
            "direct-io",
            "tasks",
            "kill",
            "replace",
            "cache-pages",
            "cache-journal",
            "root",
        ),
        *(f"strategy-{name}" for name in STRATEGIES),
        "clean-up",
    }
    assert set(checked.having("refused")) - {"direct-io"} == {"layout-stripes"}
    assert checked.having("not tried") == ["locks-across-nodes"]
    assert "--launcher" in checked.checks()["locks-across-nodes"]["remedy"]
    assert all(f" {name} " in checked.printed for name in checked.checks())
    assert (checked.report["schema_version"], checked.report["complete"]) == (1, True)
    assert checked.report["targets"][0]["place"] == str(storage)


def test_a_sites_store_in_a_report_that_can_be_shared(tmp_path, storage):
    path = json.dumps(str(storage).replace("$", "$$"))
    site = f"extends: local\ncaveat: the disk is a toy\ntargets: {{box: {{kind: dir, path: {path}}}}}"
    (tmp_path / "site.yaml").write_text(site)
    checked = check(tmp_path, "--anonymous", "--only", "mapping-page,kill,remove", "--timeout", "10min")
    assert checked.status == 0, checked.printed
    assert checked.having("passed") == ["access", "launcher", "mapping-page", "kill", "remove", "clean-up"]
    assert checked.report["caveat"] == "the disk is a toy"
    assert "/" not in json.dumps(checked.report)
    assert f'"{platform.node()}"' not in json.dumps(checked.report)


def test_a_file_on_a_server_is_only_read(tmp_path):
    sheaf("write", "-o", tmp_path / "events.root", "--entries", 5000)
    methods = set()
    with web_server() as server:
        server.files["/events.root"] = (tmp_path / "events.root").read_bytes()
        server.trouble = lambda method, _: methods.add(method)
        url = f"{server.url}/events.root?token=secret"
        checked = check(tmp_path, url, "--ranks", 1, "--skip", "cache-journal", variables=NO_PROXY)
    assert checked.status == 0, checked.printed
    assert (checked.having("passed"), checked.having("not tried")) == (["access", "cache-pages"], ["launcher", "root"])
    assert methods == {"GET"}
    assert "secret" not in checked.printed + json.dumps(checked.report)


def test_under_mpirun_one_task_checks_and_starts_its_own_ranks(tmp_path, storage):
    mpirun = ["mpirun", "--oversubscribe", "-n", 3]
    checked = check(tmp_path, storage, "--only", "locks", wrapper=mpirun)
    assert checked.status == 0, checked.printed
    assert checked.printed.count("3 ranks on 1 node form one MPI world") == 1


def test_asking_only_for_what_cannot_be_tried_is_no_success(tmp_path, storage):
    checked = check(tmp_path, storage, "--ranks", 1, "--only", "locks")
    assert checked.status == 1
    assert "none of the chosen checks could be tried" in checked.printed


@pytest.mark.parametrize("number", [pytest.param(signal.SIGINT, marks=pytest.mark.lengthy), signal.SIGTERM])
def test_a_signal_ends_the_running_job_and_leaves_nothing(tmp_path, storage, number):
    # Recovery makes the file and stalls, so the signal finds the endless job at work.
    gate = tmp_path / "gate"
    wrap_sheaf(tmp_path, '[ "$1" != recover ] || { touch gate; exec sleep 600; }')
    process = start(tmp_path, storage, "--only", "kill,root", "--timeout", "10min")
    while not gate.exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    family = psutil.Process(process.pid).children(recursive=True)
    assert sum(member.name() == "sheaf" for member in family) == 2
    process.send_signal(number)
    checked = wait(tmp_path, process)
    assert (checked.status, checked.report["complete"]) == (128 + number, False)
    assert (checked.having("not tried"), checked.having("passed")[-1]) == (["kill", "root"], "clean-up")
    assert [left for left in psutil.wait_procs(family, 1)[1] if left.status() != psutil.STATUS_ZOMBIE] == []


def test_lustres_layouts_are_read_back(tmp_path):
    stand_in = StandIn(tmp_path / "lustre").serves(4, flash=2)
    names = ["layout-stripes", "layout-overstriping", "layout-progressive", "layout-pool"]
    checked = check(tmp_path, stand_in.mount, "--ranks", 1, "--only", ",".join(names), variables=stand_in.variables)
    assert [name for name in checked.having("passed") if name.startswith("layout")] == names
