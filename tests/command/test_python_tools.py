"""copy, verify and recover as functions, and what a start of Python or the command loads."""

import sys
from pathlib import Path

import numpy as np
import pytest
import uproot

import sheaf
from tests.command.support import arrays_of, listing, record, run

ARRAYS = {"x": np.arange(5), "y": np.ones(5), "z": np.zeros(5)}


def test_a_file_is_recovered_copied_and_verified(monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "4")  # As in a rank, whose job the command must not join.
    file = sheaf.File("-a.root")
    file.add_dataset("Events", ARRAYS).extend(ARRAYS)
    unfinished = file.abort("a test")
    Path("-a.root").write_text("older")
    with pytest.warns(RuntimeWarning, match=r"-a\.root\.old\.1"):
        assert sheaf.recover(unfinished, "-a.root", in_place=True, threads=2).entries == 5

    copied = sheaf.copy([Path("-a.root")] * 2, "b.root", columns=["x", "y*"], compression=None, threads=2, resume=False)
    assert (copied.entries, copied.settings.compression) == (10, 0)
    assert arrays_of("b.root").tolist() == [{"x": x, "y": 1} for x in range(5)] * 2
    assert [(dataset.name, dataset["entries"]) for dataset in sheaf.verify("b.root").datasets] == [("Events", 10)]
    assert listing() == ["-a.root", "-a.root.old.1", "b.root"]


def test_a_failure_is_an_exception_with_the_commands_message():
    with pytest.raises(sheaf.SheafError, match=r"^cannot .*'missing.root'"):
        sheaf.verify("missing.root")
    with pytest.raises(sheaf.SheafError, match="--colour"):
        sheaf.copy("a.root", "b.root", colour="red")
    with pytest.raises(sheaf.SheafError, match="columns is empty"):
        sheaf.copy("a.root", "b.root", columns=[])


PLAIN = """
import sys, numpy as np, sheaf
from pathlib import Path
arrays = {"x": np.arange(3), "m": np.ones((3, 2))}
shared = sheaf.SharedFile("a.root")
with shared.task(0) as task:
    task.extend("Events", arrays)
shared.commit([0])
print(sorted({"ROOT", "awkward", "uproot"} & set(sys.modules)))

import awkward as ak
arrays |= {"jets": ak.Array([[{"pt": 1.5, "tag": None}], [{"pt": 2, "tag": "b"}], []])}
arrays |= {"u": ak.Array([1, "a", [None, True]]), "pairs": ak.Array([[(1, "a")], [], []])}
with sheaf.File("b.root") as file:
    file.add_dataset("Events", arrays, precision={"m": sheaf.Half()}).extend(arrays)
print("libCling" in Path("/proc/self/maps").read_text())
with sheaf.File("c.root") as file:
    file.add_object("count", 1)
    file.add_dataset("Events", arrays, precision={"m": sheaf.Half()}).extend(arrays)
print("libCling" in Path("/proc/self/maps").read_text())
"""


def test_python_loads_roots_interpreter_only_for_an_object():
    assert run(sys.executable, "-c", PLAIN).stdout.split() == ["[]", "False", "True"]
    with uproot.open("b.root") as without, uproot.open("c.root") as loaded:
        assert without["Events"].header.checksum == loaded["Events"].header.checksum


def test_the_command_writes_and_copies_plain_types_without_the_interpreter():
    with uproot.recreate("tree.root") as file:
        file.mktree("Events", {"x": "int64"}).extend({"x": ARRAYS["x"]})
    steps = [("copy", "tree.root", "-o", "t.root"), ("read", "t.root")]
    steps += [("write", "-o", "a.root", "--entries", 10), ("copy", "a.root", "-o", "b.root", "--threads", 2)]
    for step in [*steps, ("recover", "b.root", "-o", "c.root"), ("verify", "c.root")]:
        assert record(*step)["peak_rss_bytes"] < 120e6, step


@pytest.mark.xdist_group("pyroot")
def test_the_anchors_class_is_described_as_root_describes_it(root):
    with sheaf.File("out.root") as file:
        file.add_dataset("Events", ARRAYS)

    def facts(info):
        members = [(m.GetName(), m.GetType(), m.GetSize(), m.GetTypeName()) for m in info.GetElements()]
        return info.GetName(), info.GetClassVersion(), info.GetCheckSum(), members

    with root.TFile.Open("out.root") as opened:
        stored = opened.GetStreamerInfoList()
        assert [facts(info) for info in stored] == [facts(root.TClass.GetClass("ROOT::RNTuple").GetStreamerInfo())]
    with uproot.open("out.root") as opened:
        assert len(opened.file.streamers["ROOT::RNTuple"][2].elements) == 11
