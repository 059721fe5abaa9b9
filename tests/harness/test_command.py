"""`sheaf-sweep`. tests/delivery runs whole sweeps through it."""

import os

import pytest

from workflows import command
from workflows.config import machine
from workflows.config.errors import SweepError
from workflows.config.site import load_site


@pytest.fixture(autouse=True)
def _on_a_workstation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(machine, "usual_site", lambda: "local")
    for name in ("SCRATCH", "SHEAF_SCRATCH", "SLURM_JOB_ID"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def started(monkeypatch):
    """What the command would have become."""
    words = []
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(os, "execv", lambda _, given: words.extend(map(str, given)))
    return words


def test_init_describes_the_folders_that_it_probed(tmp_path):
    folders = [tmp_path / 'my "$disk": #1', tmp_path / "other"]
    for folder in folders:
        folder.mkdir()
    command.run(["init", *map(str, folders)])
    site = load_site("site.yaml", tmp_path)
    assert [(t.name, t.path) for t in site.targets.values() if t.kind == "disk"] == [
        ("disk", str(folders[0])),
        ("disk2", str(folders[1])),
    ]
    assert site.name != "site"
    assert site.cores == len(os.sched_getaffinity(0))
    assert "free. Direct I/O: " in (tmp_path / "site.yaml").read_text()
    assert [path for folder in folders for path in folder.iterdir()] == []


def test_init_calls_memory_no_disk(tmp_path):
    command.run(["init", "/dev/shm"])
    target = load_site("site.yaml", tmp_path).targets["disk"]
    assert (target.medium, target.label, target.stands_in_for) == ("memory", "memory", [])


def test_a_long_plan_leaves_its_commands_to_its_file(tmp_path, capsys):
    assert (
        command.run(["plan", "--site", "local", "--experiments", "storage-write,threads-fig3", "--outdir", "out"]) == 0
    )
    shown, whole = capsys.readouterr().out, (tmp_path / "out/plan.txt").read_text()
    assert (shown.startswith("Plan for site"), "sheaf write" in shown, "sheaf write" in whole) == (True, False, True)
    assert "modelled, not measured" in shown


def test_init_replaces_nothing_unasked_and_names_a_missing_folder(tmp_path):
    (tmp_path / "site.yaml").write_text("mine")
    with pytest.raises(SweepError, match=r"site\.yaml exists"):
        command.run(["init"])
    with pytest.raises(SweepError, match="nowhere"):
        command.run(["init", "--force", "nowhere"])
    assert (tmp_path / "site.yaml").read_text() == "mine"


def test_a_site_with_slurm_gets_the_profile_and_options_become_the_configuration(started):
    command.run(["run", "--site", "vega", "--max-repeats", "3", "--", "--dry-run"])
    assert started[started.index("--profile") + 1].endswith("profiles/slurm")
    assert started[-4:] == ["--dry-run", "--config", "site=vega", "max_repeats=3"]


def test_the_folders_own_site_is_the_default_except_for_the_reference_paper(tmp_path, started):
    (tmp_path / "site.yaml").write_text("extends: local")
    command.run(["run"])
    assert (started[-1], "--profile" in started) == ("site=site.yaml", False)
    started.clear()
    command.run(["paper", "--", "--dry-run"])
    assert "--config" not in started
