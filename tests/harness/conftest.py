import tempfile

import pytest

from workflows.config.errors import CannotRunError
from workflows.config.slurm import client
from workflows.services import origin

from . import slurm_stand_in
from .sweeps import Sweep


@pytest.fixture(autouse=True)
def _past_any_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def own_node_lock(tmp_path, monkeypatch):
    """The node's lock lies in the temporary folder. With one of its own, a test waits for no other sweep.

    `tmp_path` comes first, or pytest would put all later tests' folders into this one.
    """
    with tempfile.TemporaryDirectory() as private:
        monkeypatch.setenv("TMPDIR", private)
        monkeypatch.setattr(tempfile, "tempdir", private)
        yield


@pytest.fixture
def can_serve(tmp_path):
    """Skips on a machine that gives users no namespaces. Any other reason fails the test."""
    try:
        with origin(tmp_path):
            pass
    except CannotRunError as error:
        if "namespace" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture
def slurm_answers(monkeypatch):
    """What a stand-in for Slurm's commands prints. A test changes it."""
    answers = slurm_stand_in.Answers()
    monkeypatch.setattr(client, "run", answers.run)
    for name in (*client.access_variables(), "SLURM_HINT", "SBATCH_HINT"):
        monkeypatch.delenv(name, raising=False)
    return answers


@pytest.fixture
def sweep(tmp_path, own_node_lock):
    return Sweep(tmp_path)
