"""How `copy` converts a TTree's classes, packed numbers and unclosed files."""

import json
import math
import os
from collections import Counter
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from tests.command.sample_files import NANOAOD, WITHOUT_DICTIONARIES
from tests.command.support import SOURCE, error_of, listing, record, sheaf
from tests.command.tree_values import compare_file, judge

pytestmark = pytest.mark.xdist_group("trees")
# What write_classes.C writes.
CLASSES = SOURCE / "tests/command/classes.root"
LAYOUTS = ["split", "dotted", "once", "twice", "whole", "objectwise"]


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    path = tmp_path_factory.mktemp("classes") / "copy.root"
    sheaf("copy", CLASSES, "-o", path, "--drop", "odd:ring,odd:secretive", "--threads", 3, "--cluster-size", "1k")
    with uproot.open(path) as file:
        yield file


def without_bits(value):
    """TObject's members tell how the writer had allocated it."""
    if isinstance(value, dict):
        return {name: without_bits(member) for name, member in value.items() if name not in ("fBits", "fUniqueID")}
    return [without_bits(item) for item in value] if isinstance(value, list) else value


def point(n):
    return {"x": n + 0.5, "y": [n, -n]}


def track(n, i):
    plain = {"id": i, "label": "t", "at": point(n + i), "name": "name", "isGood": i == 1, "packed": n + 0.25}
    return plain | {"weights": [n] * i, "path": [point(n)] * i}


def event(n):
    some = range(n % 3)
    zero = {"x": 0, "y": [0, 0]}
    return {
        **{"id_": n, "id": -n, "label": "l" * (300 if n == 4 else n % 3), "colour": 7 * bool(some), "small": 2},
        **{"grid": [[0, 0], [n << 40, 0]], "bytes": [0, 250 + n % 3], "half": -1.25 * n, "cut": [0, n + 0.5]},
        "single": pytest.approx(0.1 * n),
        "angle": pytest.approx([-math.pi, 0, math.pi][n % 3], abs=1e-6),
        **{"count": n % 3, "counted": [n + i for i in some], "points": [point(i) for i in some]},
        **{"origin": point(n), "corners": [zero, point(n)], "names": ["", str(n)], "lists": [[], list(some)]},
        **{"colours": [7 for _ in some], "flags": [i == 0 for i in some], "rows": [[point(n)] * i for i in some]},
        **{"tracks": [track(n, i) for i in some], "words": ["w" * i for i in some], "queue": list(some)},
        "ids": sorted(-i for i in some),
        "table": [(str(i), [n] * i) for i in some],
        "places": [{"first": i, "second": point(i)} for i in some],
        "bits": [bool(n >> bit & 1) for bit in range(5)],
        "momentum": {"fP": {"fX": n, "fY": 2, "fZ": 3}, "fE": 4},
        "date": {"fDatime": 25 << 26 | 1 << 22 | 2 << 17 | 3 << 12 | 4 << 6 | 5},
        "array": [n + i for i in some],
        "mixed": [{"Base": {"id": 0, "label": ""}, "Track": None}, {"Base": None, "Track": track(n, 1)}][: n % 3],
        "maybe": point(n) if some else None,
        "owned": point(n) if n % 3 == 2 else None,
        "things": [{"fString": "thing"} for _ in some],
    }


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_class_becomes_the_same_record_however_it_is_split(copied, layout):
    entries = without_bits(copied[layout].arrays().tolist())
    assert len(entries) == 7
    for n, entry in enumerate(entries):
        found, expected = entry["event"], event(n)
        assert {name: found[name] for name in expected} == expected
        assert (entry["loose"], entry["map"]) == (found["tracks"], found["places"])
        if layout in ("whole", "objectwise"):
            assert (found["again"], entry["clones"]) == (expected["maybe"], found["hits"])
        assert [hit["samples"] for hit in found["hits"]] == [[], [n]][: n % 3]
        assert [hit["previous"]["ref"] for hit in found["hits"][1:]] == found["chosen"]["refs"]


@pytest.mark.parametrize("name", ["known", "known_whole"])
def test_roots_own_classes_and_unusual_leaves(copied, name):
    last = without_bits(copied[name].arrays()[-1].tolist())
    vectors = [{"fP": {"fX": n, "fY": 2, "fZ": 3}, "fE": 4} for n in range(3)]
    expected = {
        **{"vector": vectors[2], "vectors": vectors[:2], "clones": [vector["fP"] for vector in vectors[:2]]},
        "modern": {"fCoordinates": {"fPt": 2, "fEta": 2, "fPhi": 3, "fM": 4}},
        **{"text": "2", "named": {"fName": "", "fTitle": "2"}, "time": {"fSec": 1000, "fNanoSec": 2}},
        **{"objects": [{"fString": "0"}, {"fString": "1"}], "floats": [0.5, 1.5], "texts": ["0", "1"]},
        **{"weights": [("0", 0.5), ("1", 1.5)], "cut": [0.5, 1.5], "stepped": 6, "unmapped": [4, 5]},
        "list": {"count": 2, "items": [4, 5]},
    }
    assert {key: last[key] for key in expected} == expected
    assert [last[key]["fElements"] for key in ("matrix", "symmetric", "numbers")] == [[0, 2], [0, 2, 9], [0, 2]]
    assert (last["graph"]["fX"], last["flags"]["fAllBits"]) == ([0, 1], [7])


def test_packed_numbers_stay_packed(copied):
    known = copied["known"]
    names = [known.field_records[column.field_id].field_name for column in known.column_records]
    bits = [column.nbits for column in known.column_records]
    assert (bits[names.index("cut") + 1], bits[names.index("stepped")]) == (9 + 8, 10 + 1)


def test_root_reads_the_records_without_a_dictionary(root, copied):
    for name in ("split", "whole"):
        entries = json.loads(root.DumpNTuple(copied.file_path, name))
        assert [entry["loose"] for entry in entries] == [event(n)["tracks"] for n in range(7)]
        assert [entry["event"]["angle"] for entry in entries] == pytest.approx(
            [-3.1416, 0, 3.1416] * 2 + [-3.1416], abs=1e-4
        )


def test_what_has_no_record_is_refused_by_branch(copied):
    error = error_of("copy", CLASSES, "-o", "out.root", "--dataset", "odd")
    assert all(part in error for part in ("'ring' (", "'secretive' (", "--drop"))
    assert listing() == []
    odd = copied["odd"].arrays()
    assert odd["chain", "next", "value"].tolist() == [3, 3]
    assert odd["histogram", "fArray"].tolist() == [[0, 1, 0, 0], [0, 1, 1, 0]]


@pytest.mark.parametrize("name", WITHOUT_DICTIONARIES)
def test_real_files_without_dictionaries(samples, name):
    sheaf("copy", samples / name, "-o", "out.root")
    assert compare_file(samples / name, "out.root")["equal"] > 0


def test_an_object_without_a_dictionary_comes_along(tree_writer):
    tree_writer.WriteSettings("in.root")
    sheaf("copy", "in.root", "-o", "out.root")
    assert tree_writer.ReadSettings("out.root") == "one two one"


def test_arrays_share_their_offsets_only_while_they_are_equally_long():
    lengths = np.random.default_rng(1).integers(0, 4, 3000)
    columns = {}
    for name, differing in {"a": [], "b": [], "c": [1700], "d": [1700], "e": [0, 2999], "f": []}.items():
        counts = lengths + np.isin(np.arange(3000), differing)
        columns[name] = ak.unflatten(np.arange(counts.sum()), counts)
    with uproot.recreate("in.root") as file:
        tree = file.mktree("T", {name: values.type.content for name, values in columns.items()})
        for first in range(0, 3000, 100):
            tree.extend({name: values[first : first + 100] for name, values in columns.items()})
    sheaf("copy", "in.root", "-o", "out.root", "--cluster-size", "60k", "--page-size", "1k", "--compression", "none")
    assert compare_file("in.root", "out.root") == {"equal": 12}


def test_a_file_that_was_never_closed_has_what_was_saved(tree_writer):
    tree_writer.WriteUnclosed("in.root")
    assert "was not closed" in sheaf("copy", "in.root", "-o", "out.root").stderr
    with uproot.open("out.root") as copy:
        assert copy["a/T"]["x"].array().tolist() == list(range(20))
        assert copy["a/note"].member("fTitle") == "saved"
    whole = Path("in.root").read_bytes()
    Path("cut.root").write_bytes(whole[: 100 + int.from_bytes(whole[100:104]) + 10])  # Just past the first key.
    assert "holds nothing whole" in error_of("copy", "cut.root", "-o", "cut copy.root")


def test_nanoaod_takes_hardly_more_room_than_with_the_importer(samples):
    copy = ("copy", samples / NANOAOD, "--dataset", "Events", "-o")
    ours, theirs = record(*copy, "ours.root"), record(*copy, "$theirs.root", "--baseline", "root", "--threads", 2)
    assert (theirs["entries"], theirs["settings"]["baseline"]) == (200, "root")
    assert ours["payload_bytes"] < 1.01 * theirs["payload_bytes"]
    assert ours["file_bytes"] < 1.1 * theirs["file_bytes"]
    with uproot.open("ours.root") as one, uproot.open("$theirs.root") as other:
        assert one["Events"]["Jet_pt"].array().tolist() == other["Events"]["Jet_pt"].array().tolist()
    assert "one whole tree" in error_of(*copy, "out.root", "--baseline", "root", "--columns", "run", status=2)


@pytest.mark.lengthy
def test_a_folder_of_files_copies_with_uproots_values():
    if not (folder := os.environ.get("SHEAF_TEST_FILES")):
        pytest.skip("SHEAF_TEST_FILES names no folder of ROOT files")
    verdicts = {path.name: judge(path) for path in sorted(Path(folder).glob("*.root"))}
    assert {name: why for name, (verdict, why) in verdicts.items() if verdict == "wrong"} == {}
    assert [why for verdict, why in verdicts.values() if verdict == "refused" and "--drop" not in why] == []
    counts = Counter(verdict for verdict, _ in verdicts.values())
    assert counts["copied"] > 8 * counts["refused"]
