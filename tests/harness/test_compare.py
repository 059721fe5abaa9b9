"""`python -m analysis compare`, on made-up records."""

import re

import pytest

from analysis.__main__ import main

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
