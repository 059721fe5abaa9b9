"""What the words on the command line come to. Nothing is started."""

import os

import pytest

from workflows import command
from workflows.check.launching import plan_launch
from workflows.check.places import SERVED_FILE, choose_targets
from workflows.config import machine
from workflows.config.errors import SweepError
from workflows.config.site import load_site
from workflows.config.slurm import launcher


@pytest.fixture(autouse=True)
def _on_a_workstation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(machine, "usual_site", lambda: "local")
    monkeypatch.setattr(os, "environ", {name: text for name, text in os.environ.items() if "SLURM" not in name})


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        ("a folder/", "shared"),
        ("dir://box", "dir"),
        ("daos://tank/physics/", "daos"),
        ("root://server:1094//data", "xrootd"),
        ("root://server//data/events.root?authz=x", SERVED_FILE),
        ("https://server/events", SERVED_FILE),
    ],
)
def test_a_word_names_a_kind_of_storage(word, kind):
    assert [target.kind for target in choose_targets([word, word], None)] == [kind]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name what to check"),
        ([""], "'' names no place"),
        (["lustre://scratch"], "lustre:// is no storage of sheaf's"),
        (["s3://me:secret@bucket"], "takes no user, password or query"),
        (["root://server/data"], "not of the form root://SERVER//FOLDER"),
        ([".", "--nodes", "2"], "no Slurm; say how to reach 2 nodes"),
        ([".", "--json", "."], "the report cannot be written"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(tmp_path, words, message):
    with pytest.raises(SweepError, match=message):
        command.run(["check", *words])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--only", "kil"], "did you mean 'kill'?"),
        (["--launcher", "srun -n {rank}"], "did you mean 'ranks'?"),
        (["--timeout", "0"], "is not between a second and a day"),
    ],
)
def test_wrong_usage(capsys, words, message):
    with pytest.raises(SystemExit, match="2"):
        command.run(["check", ".", *words])
    assert message in capsys.readouterr().err


def test_another_mpi_gets_its_own_launcher(tmp_path):
    launch = plan_launch(load_site("local", tmp_path), False, "MPICH Version: 4.2", [], None, None)
    assert launch.words(1, 2) == ["mpiexec", "-n", "2"]


def test_a_task_of_srun_takes_the_nodes_of_its_step_and_forgets_its_rank(tmp_path, monkeypatch):
    step = {"SLURM_STEP_ID": "0", "SLURM_STEP_NODELIST": "n7", "SLURM_STEP_NUM_NODES": "1", "PMIX_RANK": "0"}
    os.environ.update(step, SLURM_JOB_ID="1", SLURM_JOB_NUM_NODES="8", PMIX_MCA_psec="native")
    monkeypatch.setattr(launcher, "_offered", lambda: ["pmix"])
    launch = plan_launch(load_site("local", tmp_path), False, "Open MPI v5", [], None, None)
    assert (launch.nodes, launch.ranks) == (1, 2)
    assert "--nodelist=n7" in launch.words(1, 2)
    assert os.environ.keys() & {*step, "PMIX_MCA_psec"} == {"PMIX_MCA_psec"}
