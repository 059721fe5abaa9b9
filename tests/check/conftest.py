import pytest


@pytest.fixture
def storage(tmp_path, monkeypatch, request):
    """A folder with a file of somebody's. Afterwards it holds that alone, and the temporary folder nothing of ours."""
    folder, temporary = tmp_path / getattr(request, "param", "bob's $disk #1?"), tmp_path / "tmp"
    folder.mkdir()
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    (folder / "origin.root").write_text("mine")
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"origin.root": "mine"}
    assert list(temporary.glob("sheaf-check-*")) == []
