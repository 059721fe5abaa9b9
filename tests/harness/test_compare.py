"""`python -m analysis compare`, on made-up records."""

import re

import pytest

from analysis.__main__ import main
from workflows import command

from .made_up import CLUSTER, VERSIONS, invent, plan_of
from .sweeps import rows
from .three_strategies import EXPERIMENT, rate


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return invent(plan_of(tmp_path_factory.mktemp("before"), EXPERIMENT), rate, noise=0.02)


def test_compare_finds_the_change_its_size_and_the_provenance(tmp_path, before, capsys):
    def slower(labels):
        return rate(labels) * (0.7 if (labels.get("strategy"), labels.get("nodes")) == ("one-sided", 2) else 1)

    plan = plan_of(tmp_path, EXPERIMENT, CLUSTER.replace("srun", "mpirun"))
    after = invent(plan, slower, noise=0.02, seed=1, versions=VERSIONS | {"build": "newer"})
    assert main(["compare", str(before), str(after), "--fail-if-slower", "--csv", str(tmp_path / "all.csv")]) == 1
    output = capsys.readouterr().out
    assert "1 of 13 common points changed significantly" in output
    assert float(re.search(r"slower: speed (\S+) %.*one-sided, nodes 2", output)[1]) == pytest.approx(-30, abs=3)
    assert "version of build: made-up -> newer" in output
    assert "launcher: srun" in output
    assert len(rows(tmp_path / "all.csv")) == 13
    assert main(["compare", str(after), str(before), "--fail-if-slower"]) == 0


def test_compare_refuses_folders_with_nothing_in_common(tmp_path, before, capsys):
    other = invent(plan_of(tmp_path, "threads-fig3", scale="smoke"), lambda _: 1e8)
    assert main(["compare", str(before), str(other)]) == 1
    assert "no measured point in common" in capsys.readouterr().err
    assert main(["compare", str(before), str(tmp_path)]) == 1
    assert "holds no sweep" in capsys.readouterr().err


def with_phases(folder, storage=1.0, cores=1.0, build="made-up", seed=0):
    """Half of a run compresses and half waits, at first."""

    def details(_labels, record):
        share = 1 / cores / (1 / cores + 1 / storage)
        return {"result": {"phases": {"seal": share * record["seconds"], "write": (1 - share) * record["seconds"]}}}

    def speed(labels):
        return 1e9 * (storage if labels["tool"] != "sheaf" else 2 / (1 / cores + 1 / storage))

    versions = VERSIONS | {"build": build}
    return str(invent(plan_of(folder, EXPERIMENT), speed, 0.03, seed=seed, versions=versions, details=details))


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"build": "newer"}, "nothing"),
        ({"storage": 0.5, "build": "newer"}, "the storage"),
        ({"cores": 0.7}, "the client"),
        ({"cores": 0.7, "build": "newer"}, "sheaf"),
        ({"storage": 2, "cores": 0.7}, "the storage and the client"),
    ],
)
def test_the_ceilings_and_the_phases_tell_what_has_moved(tmp_path, capsys, change, verdict):
    assert main(["compare", with_phases(tmp_path / "a"), with_phases(tmp_path / "b", seed=1, **change)]) == 0
    assert f"Lustre scratch: {verdict} moved" in capsys.readouterr().out


def test_the_command_writes_one_page_and_replaces_no_other(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [with_phases(tmp_path / "<a>"), with_phases(tmp_path / "b", storage=0.5)]
    assert command.run(["compare", *folders]) == 0
    page = (tmp_path / "compare.html").read_text()
    assert ("the storage moved" in page, "<a>" in page, page.count("data:image/png")) == (True, False, 1)
    (tmp_path / "compare.html").write_text("mine")
    assert main(["compare", *folders, "-o", "compare.html"]) == 1
    assert (tmp_path / "compare.html").read_text() == "mine"
