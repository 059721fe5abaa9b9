"""ROOT's own readers, and programs that know nothing of sheaf, on stores and servers."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import uproot

from tests.command.support import SOURCE, built, event_ids, record, run, sheaf
from tests.command.web_server import NO_PROXY, web_server

pytestmark = pytest.mark.xdist_group("remote")


def test_one_call_gives_a_reader_or_a_frame_in_threads_or_on_dask(xrootd, events):
    sheaf("generate", "b2hhh", "-o", "tree.root", "--entries", 2421, "--format", "ttree")
    sheaf("copy", events.path, "-o", "dir://store")
    script = Path(__file__).with_name("unmodified_analyses.py")
    inputs = ("dir://store", f"{xrootd}/{events.path.name}", Path("tree.root").absolute())
    result = run(sys.executable, "-P", script, *inputs, SOURCE / "src/include", built("lib/libsheaf.so"), limit=600)
    found = json.loads(result.stdout.splitlines()[-1])
    assert found["entries"] == found["through_tfile"] == events.entries
    assert found["cold"][0] == found["warm"][0] == found["cpp_threads"] == events.id_sum
    assert found["threads"] == found["dask"] == 2 * events.id_sum
    assert found["warm"][1] < 5000 < found["cold"][1]
    assert found["dask_traffic"]["cache_bytes"] > 0
    failed, refused, entries = found["snapshot"]
    assert ("range_error" in failed, "for other work" in refused, entries) == (True, True, events.entries // 2)
    assert event_ids("snapshot.root").tolist() == [i for i in event_ids(events.path).tolist() if i % 2 == 0]
    with uproot.open("snapshot.root") as file:
        assert file["sum"].values().tolist() == [sum(range(0, events.entries, 2))]
    assert found["forked"] == 0
    assert found["tree"] == 2421
    assert "cache-limit: 'much' is not a size" in found["error"]


def test_the_variables_put_a_cache_under_a_program_that_is_not_linked_to_sheaf(xrootd, events):
    assert "libsheaf" not in run("ldd", shutil.which("sheaf-plain-reader")).stdout
    home = Path("a user's home").absolute()
    home.mkdir()
    (home / ".rootrc").write_text("Root.Stacktrace: no\n")
    script = """
        eval "$(sheaf env)" && eval "$(sheaf env --cache "$HOME/cache" --trace "$1.csv")" &&
        grep -q Stacktrace "$ROOTENV_USER_PATH/.rootrc" && cd / && sheaf-plain-reader "$2"
    """
    variables = {"HOME": home, "XDG_CACHE_HOME": "", **NO_PROXY}
    with web_server() as site:
        site.files["/events.root"] = events.path.read_bytes()
        for url in (f"{xrootd}/{events.path.name}", f"{site.url}/events.root"):
            fetched = []
            for name in ("cold", "warm"):
                assert int(run("sh", "-c", script, "sh", name, url, variables=variables).stdout) == events.id_sum
                lines = Path(f"{name}.csv").read_text().splitlines()
                fetched.append(sum(int(line.rsplit(",", 1)[1]) for line in lines if ",origin," in line))
                Path(f"{name}.csv").unlink()
            assert fetched[1] < 1500 < fetched[0]
    assert len(record("cache", "list", home / "cache")["sources"]) == 2
