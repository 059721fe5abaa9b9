"""What unmodified ROOT must be able to do with any file of sheaf's."""

import re
from pathlib import Path

from tests.command.support import sheaf


def assert_map_walks_all_keys(root, path):
    root.WriteMap(str(path), "map.txt")
    lines = Path("map.txt").read_text().splitlines()
    offset = 100
    for line in lines[:-1]:
        at, length, kind = re.search(r"At:(\d+)\s+N=(\d+)\s+(\S+)", line).groups()
        assert int(at) == offset, line
        assert re.fullmatch(r"[\w:]+", kind), line
        offset += int(length)
    assert offset == path.stat().st_size
    assert re.search(rf"At:{offset}\s+N=1\s+END", lines[-1])


def update(root, path, size=10):
    """Adds an object with ROOT, and checks that it and the file are whole."""
    file = root.TFile(str(path), "UPDATE")
    assert not file.TestBit(root.TFile.kRecovered)
    file.SetCompressionLevel(0)
    file.WriteObject(root.TObjString("x" * size), "added")
    file.Close()
    file = root.TFile(str(path))
    assert file.Get("added").GetString().Length() == size
    file.Close()


def assert_valid(path, ranks=1):
    assert ": valid" in sheaf("verify", path, ranks=ranks, limit=300).stdout
