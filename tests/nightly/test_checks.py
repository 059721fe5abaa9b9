"""ReFrame with the real checks on this machine. Faults come from a wrapper around the real sheaf."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from analysis.records.description import STRATEGIES
from analysis.records.history import History, Tolerance
from analysis.records.store import ResultError, read_document
from tests.harness import faults
from tests.harness.faults import FAULTY_SHEAF, inject
from tests.harness.made_up import write
from tests.harness.sweeps import CHECKOUT, ODD, SECONDS, files_with
from workflows.config.errors import SweepError
from workflows.nightly import installed, steps
from workflows.nightly.__main__ import main
from workflows.nightly.night import Night
from workflows.nightly.place import Place

from .nights import Nightly, order_of

SITE = f"""
extends: local
nodes: {{cores: 2}}
programs: {{sheaf: {FAULTY_SHEAF}, ior: no-such-program}}
nightly: {{targets: disk, strategies: [local, lock-output], caches: [], entries: 50000, repeats: 1}}
"""
ONE_STRATEGY = SITE.replace("[local, lock-output]", "lock-output")


pytestmark = pytest.mark.usefixtures("own_node_lock")


def taking(local, lock_output):
    """Puts these times into sheaf's records, so that the verdicts do not depend on this machine's load."""
    edits = [
        f'/"strategy": "{strategy}"/ s/"seconds": [^,]+/"seconds": {seconds}/'
        for strategy, seconds in (("local", local), ("lock-output", lock_output))
    ]
    return faults.variables("edit", "--compression none", ";".join([":a;N;$!ba", *edits]))


def test_a_slow_down_of_30_percent_fails_and_one_of_5_passes(tmp_path):
    nightly = Nightly(tmp_path, SITE + "environment: {variables: {A: made-up-secret}, setup: B=made-up-secret}", ODD)
    first = nightly(BEARER_TOKEN="made-up-secret", **taking(0.1, 0.1))
    assert first.returncode == 0, first.stdout
    per_strategy = {
        f"{check} %target=disk %strategy={name}"
        for check in ("Correctness", "Bandwidth")
        for name in ("local", "lock-output")
    }
    jobs = {f"{check} %target=disk" for check in ("Preflight", "CorrectnessJob", "BandwidthJob", "ReadBandwidth")}
    assert nightly.cases("passed").keys() == {"Build", "Ceiling %target=disk %tool=fio", *jobs, *per_strategy}
    assert nightly.cases("skipped") == {"Ceiling %target=disk %tool=ior": "IOR is not installed"}
    assert "8 values without a reference" in first.stdout
    assert (nightly.results / "trend.png").stat().st_size > 10_000
    assert [*nightly.results.rglob("*.root*"), *tmp_path.rglob("MARK")] == []
    assert "made-up-secret" not in first.stdout
    assert [path for path in files_with(b"made-up-secret", tmp_path) if path.name != "my site.yaml"] == []

    values = {name: next(iter(nights.values())).value for name, nights in History(nightly.results).series().items()}
    assert values["disk/local/bandwidth"] == pytest.approx(2 * 50000 * 36 / 0.1 / 1e6, rel=0.01)
    share = 100 * values["disk/local/bandwidth"] / values["disk/fio/buffered"]
    assert values["disk/local/share_of_fio"] == pytest.approx(share)

    assert "disk/lock-output/bandwidth" in nightly("accept", "*/bandwidth").stdout
    History(nightly.results).accept(Tolerance(0.1, 0.25), ["disk/fio/direct"])
    site = tmp_path / "my site.yaml"
    site.write_text(site.read_text().replace("ior: no-such-program", "ior: no-such-program, fio: no-such-program"))
    slower = nightly("-n", "^Bandwidth|^Ceiling", **taking(0.1 / 0.95, 0.1 / 0.7))
    assert slower.returncode == 1
    failures = nightly.cases("failure")
    assert "disk/fio/direct went unmeasured: fio is not installed" in failures.pop("Ceiling %target=disk %tool=fio")
    ((name, reason),) = failures.items()
    assert name == "Bandwidth %target=disk %strategy=lock-output"
    assert "failed to meet reference(s): bandwidth=25." in reason
    assert History(nightly.results).forget(["*/fio/*"]) == ["disk/fio/direct"]

    History(nightly.results).accept(Tolerance(0.1, 0.25), ["disk/lock-output/bandwidth"])
    accepted = History(nightly.results).references()
    assert accepted["disk/lock-output/bandwidth"].value == pytest.approx(0.7 * values["disk/lock-output/bandwidth"])
    assert accepted["disk/local/bandwidth"].value == values["disk/local/bandwidth"]


def test_installed_settings_must_stay_ahead_of_the_defaults(tmp_path):
    entry = {"writers": 1, "settings": {"alignment": "64 KiB"}, "gain": {"value": 1.44}}
    entry["measured_at"] = {"nodes": 1, "ranks": 1, "threads": 1, "seconds": 0.01}
    write(tmp_path / ".sheaf-settings.json", json.dumps({"by_writers": [entry]}))
    site = SITE.replace("repeats: 1", "repeats: 2") + "targets: {disk: {kind: disk, path: .}}"
    night, order = order_of(tmp_path, "tuned", site, "disk")
    steps.measure(order)
    defaults, point = night.points["tuned"]["disk"]
    assert [night.records("tuned", p)[0]["result"]["settings"]["alignment"] for p in (defaults, point)] == [4096, 65536]

    def complaint(*rates):
        return installed.complaint(
            point, *([{"entries": r, "seconds": 1} for r in side] for side in (rates, [100] * 3))
        )

    assert complaint(130, 140, 150) == ""
    assert "give +5 % over the defaults, and +44 % when they were tuned" in complaint(104, 105, 106)
    assert complaint(60, 100, 140)


def test_a_corrupted_output_fails(tmp_path):
    nightly = Nightly(tmp_path, ONE_STRATEGY, ODD)
    done = nightly("-n", "^Correctness", **faults.variables("corrupt", "--direct-io"))
    assert done.returncode == 1
    ((name, reason),) = nightly.cases("failure").items()
    assert name == "Correctness %target=disk %strategy=lock-output"
    assert "sheaf verify ended with status 1" in reason


def test_a_run_of_zero_checks_fails(tmp_path):
    done = Nightly(tmp_path, SITE)("-t", "no-such-tag")
    assert done.returncode == 1
    assert "error: no check ran" in done.stdout


def test_a_crash_after_the_last_check_fails_the_run():
    script = "import atexit, workflows.nightly.session as s; atexit.register(s._at_exit, None, set(), None)"
    done = subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True, text=True, timeout=SECONDS)
    assert (done.returncode, "AttributeError" in done.stderr) == (1, True)


def test_listing_shows_every_strategy_on_every_target_and_starts_no_night(tmp_path):
    nightly = Nightly(tmp_path, "extends: local")
    listed = nightly("-l").stdout
    assert listed.count("- Correctness %") == listed.count("- Bandwidth %") == len(STRATEGIES) * 2
    assert (listed.count("- Store %"), listed.count("- Cache %")) == (1, 3)
    assert not (nightly.results / "nights").exists()


def test_a_check_that_cannot_be_loaded_fails_the_run(tmp_path):
    for name in ("reframe", "workflows", "analysis", "data"):
        shutil.copytree(CHECKOUT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "reframe/checks/broken.py").write_text("import reframe\nimport no_such_module\n")
    command = ["reframe", "-C", "reframe/settings.py", "-c", "reframe/checks", "-r", "--system=local", "-n", "^Build"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=SECONDS)
    assert done.returncode == 1
    assert "broken.py was loaded" in done.stderr
    # Without the sources, as in the image, the build check takes the installed command.
    outcome = read_document(tmp_path / "results/local-nightly/latest/steps/build.outcome.json")
    assert "sheaf 0." in outcome["build"]


def test_a_build_that_fails_fails_the_run_and_measures_nothing(tmp_path):
    nightly = Nightly(tmp_path, "extends: local")
    assert nightly(SHEAF_CMAKE_ARGS="-DCMAKE_CXX_COMPILER=/no/such/compiler").returncode == 1
    assert "configuring ended with status 1" in nightly.cases("failure")["Build"]
    assert nightly.cases("passed") == {}
    assert "Bandwidth %target=disk %strategy=one-sided" in nightly.cases("skipped")


def test_the_checkout_builds_and_its_installed_command_is_what_runs(tmp_path):
    nightly = Nightly(tmp_path, "extends: local\nnightly: {targets: devnull}")
    done = nightly("-n", "^Preflight")
    assert done.returncode == 0, done.stdout
    assert "install/bin/sheaf' probe" in (nightly.results / "latest/logs/preflight-devnull.log").read_text()


def test_the_preflight_fails_without_locks(tmp_path, monkeypatch):
    _, order = order_of(tmp_path, "preflight", ONE_STRATEGY, "disk")
    inject(monkeypatch, "edit", " probe ", 's/"locks": true/"locks": false/')
    with pytest.raises(SweepError, match=r"no locks that every rank sees.*leave lock-output out of nightly.strategies"):
        steps.check_target(order)


def test_other_values_in_a_well_formed_file_fail(tmp_path, monkeypatch):
    night, order = order_of(tmp_path, "correctness", ONE_STRATEGY, "disk")
    inject(monkeypatch, "edit", "out.root --json", 's/"digest": "[0-9a-f]+"/"digest": "0"/')
    steps.write_and_read_back(order)
    with pytest.raises(SweepError, match="have the digest 0, and those of ROOT's own writer"):
        night.completed("correctness", night.points["correctness"]["disk"])


@pytest.mark.parametrize("name", ["install/mine", "latest", "trend.png"])
def test_a_folder_with_files_that_the_nightly_would_replace_is_refused(tmp_path, name):
    theirs = write(Nightly(tmp_path, SITE).results / name, "mine")
    with pytest.raises(ResultError, match="which sheaf did not make"):
        order_of(tmp_path, "preflight", ONE_STRATEGY, "disk")
    assert theirs.read_text() == "mine"


def test_the_cron_entry_passes_text_on_as_it_is_and_no_secret(tmp_path, monkeypatch, capsys):
    name = ODD.replace("\n", "").replace("\\", "")
    site = "extends: vega\ndescription: It needs $BEARER_TOKEN.\ntargets: {disk: {kind: disk, path: $MINE}}"
    variables = Nightly(tmp_path, site, name).variables | {"MINE": name, "BEARER_TOKEN": "made-up-secret"}
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    assert main(["scrontab"]) == 0
    entry = capsys.readouterr().out
    words = shlex.split(entry)
    assert f"--output={str(tmp_path / name).replace('%', '%%')}/scrontab.log" in words
    assert {f"MINE={name}", f"SHEAF_NIGHTLY={tmp_path / name}"} <= set(words)
    assert "made-up-secret" not in entry
    for variable in ("MINE", "SBATCH_WCKEY"):
        monkeypatch.setenv("MINE", name)
        monkeypatch.setenv(variable, "a\ntouch MARK")
        assert main(["scrontab"]) == 1
        assert "line" in capsys.readouterr().err


def test_only_old_nights_are_pruned(tmp_path):
    nights = Nightly(tmp_path, SITE).results / "nights"
    old = [write(nights / f"200001{day:02}T000000Z/steps/a", "") for day in range(1, 32)]
    theirs = [write(nights / name, "") for name in ("1-Trial-2-Z", "1T1Z/steps/a", "19990101T000000Z/a")]
    theirs.append(write(tmp_path / "kept/steps/a", ""))
    (nights / "19990102T000000Z").symlink_to(tmp_path / "kept")
    order_of(tmp_path, "preflight", ONE_STRATEGY, "disk")
    assert [path for path in (*old, *theirs) if not path.exists()] == old[:2]


def test_a_state_folder_that_reframe_cannot_work_in_is_refused(tmp_path):
    done = Nightly(tmp_path, SITE)(XDG_STATE_HOME=str(tmp_path / "my state"))
    assert done.returncode == 1
    assert "set XDG_STATE_HOME to a path without spaces" in done.stdout
    assert "Traceback" not in done.stdout


def test_two_nightlies_do_not_share_a_folder(tmp_path):
    night, _ = order_of(tmp_path, "preflight", ONE_STRATEGY, "disk")
    with pytest.raises(SweepError, match="another nightly is running"):
        Night(night.place).begin()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("targets: disk", "targets: dsik", "nightly.targets: 'dsik' is no target here; did you"),
        ("repeats: 1", "nodes: 2", "nightly.nodes: is more than the site's 1"),
        ("repeats: 1", "least_tolerance: 30%", "nightly.least_tolerance: is above most_tolerance"),
        ("repeats: 1", "most_tolerance: 25", "nightly.most_tolerance: 25.0 is greater than or equal to the maximum"),
        ("lock-output", "lock-outptu", "did you mean 'lock-output'?"),
    ],
)
def test_a_mistake_in_the_site_names_the_key(tmp_path, old, new, message):
    nightly = Nightly(tmp_path, SITE.replace(old, new))
    with pytest.raises(SweepError) as raised:
        Night(Place(tmp_path / "my site.yaml", nightly.results))
    assert message in str(raised.value)
    assert not nightly.results.exists()
