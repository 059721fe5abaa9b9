"""Jobs with inputs, a directory store, caches and an origin, against the real sheaf and XRootD."""

import functools
import hashlib
import http.server
import shlex
import subprocess
import threading
import zlib
from dataclasses import replace

import pytest

from analysis.records import results
from analysis.render import figures
from workflows.__main__ import main
from workflows.planning.inputs import inputs_of
from workflows.running import scratch
from workflows.running.job import JobRun
from workflows.services import origin

from .faults import SCRIPT, inject
from .sweeps import SITE

READ = "workload: read\nsettings: {target: disk, input: b2hhh, entries: 2000, columns: analysis}\n"
WARM = READ.replace("}", ", cache: warm, cache_target: disk}")
STORES = SITE + '  store: {kind: dir, path: "my disk; $$(x)"}\n  server: {kind: xrootd, path: "my disk; $$(x)"}\n'


def logged(sweep, word):
    return sum(log.read_text().count(f"{shlex.quote(SCRIPT)} {word} ") for log in (sweep.store.root / "logs").iterdir())


def left(sweep):
    return [*sweep.disk.iterdir(), *sweep.store.root.glob("sheaf-scratch-*"), *sweep.store.root.glob("jobs/held/*")]


def test_an_input_is_made_once_for_all_points_and_repeats_and_then_removed(sweep):
    sweep.define(READ.replace("disk", "store") + "axes: {queue: [persistent, per-call]}", STORES)
    records = sweep.measure(repeats=2)
    assert [(record["verified"], record["entries"]) for record in records] == [(True, 2000)] * 4
    assert sorted(record["result"]["settings"]["queue"] for record in records) == ["per-call"] * 2 + ["persistent"] * 2
    assert (logged(sweep, "generate"), logged(sweep, "copy"), logged(sweep, "read")) == (1, 1, 1 + 4)
    assert left(sweep) == []


def test_a_limit_can_be_a_share_of_what_is_read(sweep):
    sweep.define(WARM.replace("2000", "20000, cluster_size: 128k, cache_limit: 50%"))
    (record,) = sweep.measure()
    assert record["result"]["settings"]["cache_limit"] == round(record["bytes"] / 2)
    assert 0.2 < record["result"]["cache_bytes"] / record["bytes"] <= 0.5


@pytest.mark.parametrize(
    ("experiment", "when", "edit", "reason"),
    [
        (READ, "result.json", 's/"digest": "/&0/', "the values read have the digest 0"),
        (WARM, " --cache ", r's/"source_bytes": 0/"source_bytes": 7/', "the warm read took 7 of"),
        (WARM.replace("warm", "filling"), " list ", r's/"bytes": [0-9]+/"bytes": 7/', "the cache holds 7 of"),
    ],
    ids=["other values", "not warm", "not filled"],
)
def test_a_doubtful_read_leaves_no_record_and_no_cache(sweep, monkeypatch, experiment, when, edit, reason):
    inject(monkeypatch, "edit", when, edit)
    sweep.define(experiment)
    assert sweep.measure() == []
    ((status, found),) = sweep.problems()
    assert (status, reason in found, left(sweep)) == ("failed", True, [])


def test_a_machine_without_the_server_does_not_run_its_points(sweep):
    sweep.define(READ.replace("disk", "server"), STORES.replace("ior:", "xrootd: no-such-server, ior:"))
    assert sweep.measure() == []
    assert sweep.problems() == [("not-run", "the XRootD server 'no-such-server' is not installed")]


def test_clean_removes_what_a_sweep_left_and_nothing_else(sweep):
    sweep.define(READ)
    (order,) = sweep.orders()
    (theirs := sweep.disk / f"{scratch.name_of(sweep.store.root)}-theirs").mkdir()
    run = JobRun(order)
    run.preflight()
    assert run.step(order.job.tasks[0])  # And the job is killed.
    (sweep.store.root / "jobs/lock").touch()
    assert len(left(sweep)) == 1 + 2 * 2
    assert main(["clean", *(f"{key}={value}" for key, value in sweep.config().items())]) == 0
    assert (left(sweep), len(sweep.record_files())) == ([theirs], 1)


def test_a_later_job_uses_the_inputs_that_an_earlier_one_kept(sweep):
    sweep.define(READ + "axes: {threads: [1, 2]}")
    (order,) = sweep.orders()
    keys = sorted(inputs_of((task.point for task in order.job.tasks), order.site))
    for task, keep in zip(order.job.tasks, (keys, []), strict=True):
        JobRun(replace(order, job=replace(order.job, tasks=[task], keep=keep))).run()
    assert (len(sweep.record_files()), logged(sweep, "generate"), left(sweep)) == (2, 1, [])


@pytest.fixture(scope="module")
def portal(tmp_path_factory):
    """A web server with generated files, in the place of an open data portal."""
    folder = tmp_path_factory.mktemp("portal")
    for kind in ("ttree", "rntuple"):
        command = ["sheaf", "generate", "b2hhh", "-o", folder / f"{kind}.root", "--entries", "3000", "--format", kind]
        subprocess.run(command, check=True, timeout=60)
    (folder / "page.root").write_text("<html>Please log in</html>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.xdist_group("portal")
def test_a_sites_files_are_fetched_checked_joined_converted_and_replicated(sweep, portal):
    folder, url = portal
    data = (folder / "ttree.root").read_bytes()
    named = [
        f"{url}/ttree.root#adler32={zlib.adler32(data):08x}",
        f"{folder}/ttree.root#sha256={hashlib.sha256(data).hexdigest()}",
    ]
    sweep.define(READ.replace("}", ", files: 2, page_size: 4k}"), SITE + f"inputs: {{b2hhh: {named}}}")
    (record,) = sweep.measure()
    assert (record["entries"], record["verified"], left(sweep)) == (2 * 2 * 3000, True, [])
    assert "Input: the B2HHH files that the site names." in figures.caption(
        results.load(sweep.store.root).experiments[0]
    )
    assert (folder / "ttree.root").read_bytes() == data


@pytest.mark.xdist_group("portal")
@pytest.mark.usefixtures("can_serve")
def test_a_sites_tree_is_fetched_from_xrootd_and_recompressed(sweep, portal):
    with origin(portal[0]) as server:
        site = SITE + f"inputs: {{b2hhh: '{server}/ttree.root'}}"
        sweep.define(READ.replace("}", ", format: ttree, compression: lz4}"), site)
        (record,) = sweep.measure()
    assert (record["entries"], record["verified"], left(sweep)) == (3000, True, [])
    assert record["input_bytes"] > 1.05 * (portal[0] / "ttree.root").stat().st_size


@pytest.mark.xdist_group("portal")
@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [
        ("ttree.root#adler32=1234", "failed", "and the site expects 1234"),
        ("absent.root", "failed", "absent.root cannot be fetched: File not found"),
        ("page.root", "failed", "page.root is no ROOT file with a dataset DecayTree"),
        ("rntuple.root", "not-run", "is an RNTuple, whose format stays"),
    ],
)
def test_a_sites_file_that_is_not_what_the_points_need(sweep, portal, name, status, reason):
    sweep.define(READ.replace("}", ", format: ttree}"), SITE + f"inputs: {{b2hhh: '{portal[1]}/{name}'}}")
    assert sweep.measure() == []
    (problem,) = sweep.problems()
    assert (problem[0], reason in problem[1], left(sweep)) == (status, True, [])
