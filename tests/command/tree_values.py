"""Compares the copy of a TTree with the tree, both as uproot reads them.

    python -m tests.command.tree_values FOLDER

copies each ROOT file of a folder, and prints what became of it.
"""

import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

# uproot decodes objects in Python, so only the first entries of such a branch are compared.
MOST_OBJECTS = 200


def field_name(name):
    return re.sub(r"[. /\\]", "_", name.removesuffix("."))


def plain(value):
    """One of uproot's objects as lists and dicts."""
    if isinstance(value, uproot.STLMap):
        return list(zip(map(plain, value.keys()), map(plain, value.values()), strict=True))
    if isinstance(value, str):
        return str(value)
    if isinstance(value, np.ndarray | list | tuple | uproot.containers.Container) or type(value).__name__.startswith(
        ("Model_TArray", "Model_TList", "Model_THashList", "Model_TObjArray")
    ):
        return [plain(item) for item in value]
    if isinstance(value, uproot.model.Model):
        members = {name: plain(member) for name, member in value.all_members.items() if not name.startswith("@")}
        arrays = [base for base in value.bases if type(base).__name__.startswith("Model_TArray")]
        if arrays:
            members["fArray"] = plain(arrays[0])
            del members["fN"]
        return members
    return value.item() if isinstance(value, np.generic) else value


def assert_same_numbers(theirs, ours, where):
    if theirs.dtype.kind == "f" and not np.array_equal(theirs, ours, equal_nan=True):
        # Only numbers with a range may differ, in rounding: uproot reads their column as floats.
        assert "[range]" in where, f"{where}: {theirs} != {ours}"
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=3e-7 * np.abs(theirs).max(), err_msg=where)
    elif theirs.dtype.kind != "f":
        assert np.array_equal(theirs, ours), f"{where}: {theirs} != {ours}"


def assert_holds_objects(theirs, ours, where):
    """As assert_holds, for lists and dicts."""
    if isinstance(theirs, dict):
        assert isinstance(ours, dict), where
        for name, member in theirs.items():
            assert name in ours, f"{where} lacks {name}"
            assert_holds_objects(member, ours[name], f"{where}.{name}")
    elif isinstance(theirs, list | tuple):
        ours = list(ours.values()) if isinstance(ours, dict) else ours or []
        assert len(theirs) == len(ours), f"{where}: {theirs} != {ours}"
        for one, other in zip(theirs, ours, strict=True):
            assert_holds_objects(one, other, where)
    else:
        assert theirs == ours or (theirs != theirs and ours != ours) or not (theirs or ours), (
            f"{where}: {theirs!r} != {ours!r}"
        )


def assert_holds(theirs, ours, where):
    """Each value of `theirs` is in its place in `ours`, whose records may have more members."""
    assert len(theirs) == len(ours), f"{where}: {len(theirs)} values against {len(ours)}"
    if len(theirs) == 0:
        return
    kind = theirs.type.content
    if isinstance(ours.type.content, ak.types.OptionType) or isinstance(kind, ak.types.OptionType):
        assert_holds_objects(theirs.tolist(), ours.tolist(), where)
    elif kind.parameter("__array__") in ("string", "bytestring"):
        as_bytes = [ak.without_parameters(side).tolist() for side in (theirs, ours)]
        assert as_bytes[0] == as_bytes[1], where
    elif isinstance(kind, ak.types.RecordType):
        names = ours.fields if kind.is_tuple or ours.is_tuple else [field_name(name) for name in theirs.fields]
        for their_name, name in zip(theirs.fields, names, strict=True):
            if not their_name.startswith("@"):
                assert name in ours.fields, f"{where} lacks {name}"
                assert_holds(theirs[their_name], ours[name], f"{where}.{name}")
    elif isinstance(kind, ak.types.NumpyType):
        assert_same_numbers(theirs.to_numpy(), ours.to_numpy(), where)
    else:
        assert ak.array_equal(ak.num(theirs), ak.num(ours)), f"{where}: the lengths differ"
        assert_holds(ak.flatten(theirs), ak.flatten(ours), where)


def member_of(ours, parent, branch):
    """What holds a branch that `parent` was split into."""
    name = branch.name.partition("[")[0].removeprefix(parent.name.removesuffix(".") + ".")
    *between, last = name.split(".")
    for step in between:
        ours = ours[step] if step in ours.fields else ours
    if ours.is_tuple and last in ("first", "second"):
        return ours[str(int(last == "second"))]
    later = [other.name for other in parent.branches[branch.index + 1 :]]
    last = field_name(last) + "_" * later.count(branch.name)
    if last in ours.fields:
        return ours[last]
    # A base that is not split has the type code 0, or TObject's or TNamed's.
    is_base = branch.member("fType") == 1 or branch.member("fStreamerType") in (0, 66, 67)
    assert is_base or "items" in ours.fields, f"{branch.name} is not in the copy"
    return ours if is_base else ours["items"]


def is_lost_bitset(branch):
    """Old versions of ROOT stored nothing for it."""
    return branch.streamer is not None and "bitset" in branch.streamer.typename and len(branch.basket(0).data) == 0


def compare_branch(branch, ours, counts):
    where = branch.object_path
    for part in branch.branches:
        if part.num_entries > 0 and not is_lost_bitset(part):
            compare_branch(part, member_of(ours, branch, part), counts)
    role = branch.member("fType", none_if_missing=True)
    if branch.branches and role not in (3, 4):
        return
    if role in (3, 4):
        assert_holds(branch.array(uproot.AsDtype(">i4")), ak.num(ours), where)
        return
    theirs = None
    for library in ("ak", "np"):
        try:
            stop = MOST_OBJECTS if isinstance(branch.interpretation, uproot.AsObjects) else None
            theirs = branch.array(library=library, entry_stop=stop)
            break
        except Exception:  # uproot fails in many ways on what it cannot read.
            continue
    # The bits of an object that others refer to have two more bytes, which uproot takes for further values.
    is_misread = branch.member("fStreamerType", none_if_missing=True) == 15 and ak.any(ak.ravel(ours) & 16)
    if theirs is None or is_misread:
        counts["unreadable by uproot"] += 1
        return
    if re.search("Double32|Float16", repr(branch.interpretation) + branch.typename):
        where += " [range]"
    if isinstance(theirs, ak.Array):
        if branch.member("fStreamerType", none_if_missing=True) in (81, 82) and theirs.ndim == ours.ndim + 1:
            theirs = ak.flatten(theirs)  # uproot puts a fixed array of objects into a list of one.
        assert_holds(theirs, ours[:stop], where)
    else:
        assert_holds_objects(plain(theirs), ours[:stop].tolist(), where)
    counts["equal"] += 1


def compare_tree(tree, copy):
    """Returns how many branches were equal, and how many uproot cannot read. Raises AssertionError for any other."""
    counts = Counter()
    assert copy.num_entries == tree.num_entries
    assert len(copy.fields) == len(tree.branches) + (tree.member("fWeight", none_if_missing=True) not in (None, 1))
    if tree.num_entries > 0 and tree.branches:
        arrays = copy.arrays()
        for branch, name in zip(tree.branches, arrays.fields, strict=False):
            assert name.rstrip("_") == field_name(branch.name).rstrip("_")
            compare_branch(branch, arrays[name], counts)
    return counts


def datasets_of(file):
    kinds = file.classnames(cycle=False)
    return {key: kind for key, kind in kinds.items() if kind in ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")}


def compare_file(path, copied):
    counts = Counter()
    with warnings.catch_warnings(action="ignore"), uproot.open(path) as source, uproot.open(copied) as copy:
        for key, kind in datasets_of(source).items():
            if kind == "ROOT::RNTuple":
                assert copy[key].num_entries == source[key].num_entries
            else:
                counts += compare_tree(source[key], copy[key])
    return counts


def judge(path):
    """One of `copied`, `refused`, `wrong` and `no datasets`, and the particulars."""
    with uproot.open(path) as file:
        if not datasets_of(file):
            return "no datasets", ""
    with tempfile.TemporaryDirectory() as folder:
        copied = Path(folder) / "copy.root"
        result = subprocess.run(["sheaf", "copy", path, "-o", copied], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            return "refused" if result.returncode == 1 else "wrong", result.stderr.strip()
        try:
            return "copied", ", ".join(f"{count} branches {how}" for how, count in compare_file(path, copied).items())
        except Exception as error:  # A copy that uproot cannot read is wrong too.
            return "wrong", f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    totals = Counter()
    for given in map(Path, sys.argv[1:]):
        for one in sorted(given.glob("*.root")) if given.is_dir() else [given]:
            verdict, particulars = judge(one)
            totals[verdict] += 1
            print(f"{one.name}: {verdict}: {' '.join(particulars.split())[:700]}", flush=True)
    print(dict(totals))
    sys.exit(totals["wrong"] > 0)
