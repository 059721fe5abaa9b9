import tempfile

import pytest

from .sweeps import Sweep


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    # The node's lock lies in the temporary folder. With one of its own, a test waits for no other sweep.
    with tempfile.TemporaryDirectory() as private:
        monkeypatch.setenv("TMPDIR", private)
        monkeypatch.setattr(tempfile, "tempdir", private)
        yield Sweep(tmp_path)
