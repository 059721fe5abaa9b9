import tempfile

import pytest

from .sweeps import Sweep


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
def sweep(tmp_path, own_node_lock):
    return Sweep(tmp_path)
