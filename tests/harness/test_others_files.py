"""A sweep replaces nothing that it did not make, and shows nothing to those who could not see it before."""

import http.server
import stat
import threading

import pytest

from analysis.records import ownership, results
from analysis.records.store import ResultError, write_atomically
from analysis.render.report import write_report
from workflows.config.errors import SweepError
from workflows.config.site import load_site
from workflows.running import scratch
from workflows.running.fetch import fetch
from workflows.services.programs import Shell

from .made_up import invent, plan_of, write


@pytest.mark.parametrize("name", ["results.csv", "paper/main.typ", "figures/mine.png", "plan.txt", "records/a"])
def test_an_outdir_with_files_that_a_sweep_would_replace_is_refused(tmp_path, name):
    write(tmp_path / "out" / name, "mine")
    with pytest.raises(ResultError, match=f"has {name.partition('/')[0]}, which sheaf did not make"):
        plan_of(tmp_path, "aggregation-fig3")


def test_no_report_replaces_a_file_that_lay_beside_copied_records(tmp_path):
    folder = invent(plan_of(tmp_path, "aggregation-fig3"), lambda _: None)
    theirs = write(folder / "report.html", "mine")
    with pytest.raises(ResultError, match=r"has report\.html, which"):
        write_report(results.load(folder))
    assert theirs.read_text() == "mine"


def test_other_files_may_share_an_outdir_and_an_earlier_sweeps_is_known(tmp_path):
    for name in ("notes.txt", "logs/mine.log", "old/jobs/lock", "old/results.csv"):
        write(tmp_path / name, "")
    (tmp_path / "figures").mkdir()
    ownership.claim(tmp_path)
    write(tmp_path / "results.csv", "")
    for folder in (tmp_path, tmp_path / "old"):
        ownership.require_free(folder)


def test_a_scratch_folder_is_private_and_its_removal_follows_no_link(tmp_path):
    theirs, folder = write(tmp_path / "theirs/a", "mine"), tmp_path / "scratch"
    with scratch.temporary(folder):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        (folder / "inner").mkdir()
        for link, target in (("file", theirs), ("folder", theirs.parent), ("inner/folder", theirs.parent)):
            (folder / link).symlink_to(target)
    folder.symlink_to(theirs.parent)
    with pytest.raises(SweepError, match="was not made by a sweep"):
        scratch.remove(folder)
    assert theirs.read_text() == "mine"


def test_what_replaces_a_private_file_is_private(tmp_path):
    write(tmp_path / "report", "old").chmod(0o600)
    write_atomically(tmp_path / "report", "new")
    assert stat.S_IMODE((tmp_path / "report").stat().st_mode) == 0o600


def test_a_setup_that_fails_does_not_repeat_its_token(tmp_path):
    path = write(
        tmp_path / "site.yaml", "extends: local\nenvironment: {setup: [set -x, MY_TOKEN=made-up-secret, 'false']}"
    )
    with pytest.raises(SweepError, match="ended with status 1") as raised:
        Shell(load_site(str(path), tmp_path), tmp_path / "log").run(["true"], "it")
    assert "MY_TOKEN=**************" in (tmp_path / "log").read_text()
    assert "made-up-secret" not in (tmp_path / "log").read_text() + raised.value.printed


def test_the_target_of_a_redirect_gets_no_credential(tmp_path, monkeypatch):
    """One server is both the proxy, for `localhost`, and the target, which is reached without it."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append({name.lower() for name in self.headers})
            self.send_response(200 if self.path == "/b" else 302)
            self.send_header("Location", f"http://127.0.0.1:{port}/b")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        port = server.server_port
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("http_proxy", f"http://me:made-up-secret@127.0.0.1:{port}")
        monkeypatch.setenv("BEARER_TOKEN", "made-up-secret")
        try:
            fetch(f"http://localhost:{port}/a", tmp_path / "a", None, None)
        finally:
            server.shutdown()
    assert "proxy-authorization" in seen[0]
    assert seen[1] == {"accept-encoding", "host", "user-agent", "connection"}
