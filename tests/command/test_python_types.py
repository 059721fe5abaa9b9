"""Missing values, unions and coffea's arrays, read back by uproot and by ROOT."""

import random

import awkward as ak
import numpy as np
import pytest
import uproot

import sheaf
from tests.command.sample_files import NANOAOD
from tests.command.support import arrays_of

pytestmark = [pytest.mark.usefixtures("root"), pytest.mark.xdist_group("pyroot")]

JETS = ak.Array([[{"pt": 1.5, "n": 1}, {"pt": 2.5, "n": 2}], [], [{"pt": 3.5, "n": 3}]])
MUONS = ak.Array([[{"pt": 9.5, "tight": True}], [{"pt": 8.5, "tight": False}], []])


def write(*batches, path="out.root", exact=False, **options):
    with sheaf.File(path, **options) as file:
        events = file.add_dataset("Events", batches[0], exact=exact)
        for batch in batches:
            events.extend(batch)
    return arrays_of(path)


def types_of(path="out.root"):
    with uproot.open(path) as file:
        return {field.name: field.typename for field in file["Events"].fields}


def random_layout(rng, length, depth, above="", for_root=True):
    """Any nesting that Awkward allows, and if so asked ROOT reads, in any of the layouts that can hold it."""
    draw, kinds, index = np.random.default_rng(rng.getrandbits(32)), ak.contents, ak.index

    def inner(count, kind=""):
        return random_layout(rng, count, depth - 1, kind + ("typed" if "typed" in above else ""), for_root)

    choices = ["number", "string"]
    if depth > 0:
        choices += ["list", "regular", "tuple"] + ["record"] * ("typed" not in above or not for_root)
        choices += ["option", "option", "indexed", "union"] * ("wrapped" not in above)
    match rng.choice(choices):
        case "number":
            return kinds.NumpyArray(
                draw.integers(0, 2 + 98 * rng.randrange(2), length).astype(rng.choice("?bBhHiIlLfd"))
            )
        case "string":
            return ak.to_layout([rng.choice(["", "a", "bcd"]) for _ in range(length + 1)])[1:]
        case "list":
            starts = draw.integers(0, 5, length)
            return kinds.ListArray(index.Index64(starts), index.Index64(starts + draw.integers(0, 3, length)), inner(7))
        case "regular":
            return kinds.RegularArray(inner(2 * length + 1), 2)
        case "record" | "tuple" as kind:
            return kinds.RecordArray([inner(length + 1), inner(length)], ["a", "b"] if kind == "record" else None)
        case "indexed":
            return kinds.IndexedArray(index.Index64(draw.integers(0, 4, length)), inner(4, "wrapped"))
        case "option":
            content = inner(length, "wrapped")
            masked = kinds.ByteMaskedArray(index.Index8(draw.integers(0, 2, length, np.int8)), content, False)
            bits = masked.to_BitMaskedArray(valid_when=rng.random() < 0.5, lsb_order=rng.random() < 0.5)
            unmasked = [kinds.UnmaskedArray(content)] * for_root  # uproot's writer drops that option.
            return rng.choice([masked, bits, masked.to_IndexedOptionArray64(), *unmasked])
    union = kinds.UnionArray.simplified(
        index.Index8(draw.integers(0, 3, length, np.int8)),
        index.Index64(draw.integers(0, 4, length)),
        [inner(4, "typed wrapped") for _ in range(3)],
    )
    return ak.mask(union, draw.random(length) < 0.7, highlevel=False) if rng.random() < 0.3 else union


def leaves(value):
    if isinstance(value, dict | list | tuple):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]
    return [] if value is None else [value if isinstance(value, str) else f"{value:g}"]


def test_random_layouts_come_back_from_uproot_and_root(root):
    rng = random.Random(1)
    events = ak.Array({f"f{number}": random_layout(rng, 40, 4) for number in range(40)})
    assert all(kind in str(events.type) for kind in ("union[", "option[", "?{", "?(", "?string"))
    batches = [events, events[7:8], events[:0], events[[30, 3, 3]], events[5:]]
    found = write(*batches, page_size=64, cluster_size=20_000)
    wanted = [event for batch in batches for event in batch.tolist()]
    assert found.tolist() == wanted
    assert str(root.ListLeaves("out.root", "Events")).split(";")[:-1] == leaves(wanted)
    columns = root.RDataFrame("Events", "out.root").GetColumnNames()
    assert {str(column).partition(".")[0] for column in columns} == set(events.fields)


def test_random_layouts_come_back_as_from_uproots_own_writer():
    rng = random.Random(4)
    layouts = {f"f{number}": random_layout(rng, 20, 3, for_root=False) for number in range(70)}
    events = ak.Array(layouts)
    with uproot.recreate("theirs.root") as theirs:
        theirs.mkrntuple("Events", events)
    found, wanted = write(events, exact=True), arrays_of("theirs.root")
    assert all(kind in str(wanted.type) for kind in ("2 * {", "2 * (", "union[", "?{", "var * ("))
    for name in events.fields:
        assert (found[name].type, found[name].tolist()) == (wanted[name].type, events[name].tolist())


def test_bytes_nested_dicts_empty_dimensions_and_names_that_root_forbids(root):
    events = {
        "raw": [b"a\xff", b""],
        "a.b/c d": {"x.y": np.arange(2), "inner": {"z": [[1.5], []]}},
        "none": np.zeros((2, 0)),
        "nested": np.zeros((2, 1, 0), "i2"),
        "empty": [{}, {}],
    }
    found = write(events)
    assert str(found.type.content) == (
        "{raw: var * uint8, a_b_c_d: {x_y: int64, inner: {z: var * float64}}, none: var * float64, "
        "nested: 1 * var * int16, empty: ()}"
    )
    assert found[0].tolist() == {
        "raw": [97, 255],
        "a_b_c_d": {"x_y": 0, "inner": {"z": [1.5]}},
        "none": [],
        "nested": [[]],
        "empty": (),
    }
    assert root.RDataFrame("Events", "out.root").Sum["long"]("a_b_c_d.x_y").GetValue() == 1


def test_numpys_objects_and_the_texts_of_structured_arrays():
    rows = np.array([(b"ab", ("µ", 1)), (b"", ("", 2))], [("raw", "S3"), ("inner", [("name", "U2"), ("n", "i2")])])
    assert write(rows).tolist() == [
        {"raw": [97, 98], "inner": {"name": "µ", "n": 1}},
        {"raw": [], "inner": {"name": "", "n": 2}},
    ]
    assert write({"x": np.array([[1], [2, 3]], object)}).x.tolist() == [[1], [2, 3]]


def test_the_types_are_those_that_uproot_writes():
    events = {
        "hardest": ak.max(JETS.pt, axis=1),
        "leading": ak.firsts(JETS),
        "padded": ak.pad_none(JETS.pt, 2, clip=True),
        "masked": ak.mask(JETS.n, [True, True, False]),
        "mixed": ak.Array([1, "two", [3.5]]),
        "pairs": ak.combinations(JETS.pt, 2),
    }
    with uproot.recreate("theirs.root") as theirs:
        theirs.mkrntuple("Events", events)
    found = write(events)
    assert found.tolist() == ak.Array(events).tolist()
    assert types_of() == types_of("theirs.root")
    assert types_of()["hardest"] == "std::optional<double>"
    assert write(found, path="again.root").tolist() == found.tolist()


def test_an_option_type_without_a_none_declares_an_optional_that_any_batch_fits():
    batches = [np.ma.array([1, 2]), np.ma.masked_equal([3, 4], 3), np.array([5]), [None], [], ak.Array([6, None])]
    assert write(*({"x": batch} for batch in batches)).x.tolist() == [1, 2, None, 4, 5, None, 6, None]
    assert types_of() == {"x": "std::optional<std::int64_t>"}


@pytest.mark.parametrize(
    "batches",
    [
        [[[1.5, None], None], [[2.5]], [[], []], [[None]], [None]],
        [[{"a": [1], "b": None}, {"a": None, "b": "x"}, None], [{"b": "y", "a": []}], [{"a": None, "b": None}]],
        [[1, "a", [True], None], ["b", 2], [3], [[], "c"], [None], []],
        [[[1, "a"]], [[]], [["b"], [2]]],
    ],
)
def test_batches_fit_that_show_only_a_part_of_the_type(batches):
    found = write(*({"x": ak.Array(batch)} for batch in batches))
    assert found.x.tolist() == [value for batch in batches for value in batch]


def test_a_union_with_records_is_kept_and_the_warning_names_the_way_to_root(root):
    either = ak.concatenate([JETS, MUONS], axis=1)
    events = ak.Array({"all": either, "first": ak.firsts(either), "x": [1, {"a": 2}, [{"b": 3}]], "n": [1, 2, 3]})
    with pytest.warns(RuntimeWarning, match="is a union with records.*ak.merge_union_of_records") as warned:
        found = write(events, events[1:2], events[:0], ak.with_field(events, MUONS, "all"))
    assert [str(warning.message).split("'")[1] for warning in warned] == ["all", "first", "x"]
    assert found[:4].tolist() == events[[0, 1, 2, 1]].tolist()
    assert found.all[4:].tolist() == MUONS.tolist()
    assert root.RDataFrame("Events", "out.root").Sum["long"]("n").GetValue() == 14

    write({"all": ak.merge_union_of_records(either)}, path="merged.root")
    frame = root.RDataFrame("Events", "merged.root").Define("x", "all.n[0].size() * all.pt[0]")
    assert frame.Sum("x").GetValue() == 1.5 + 3.5


def test_an_alternative_of_the_very_type_is_preferred_to_one_that_fits():
    like = ak.concatenate([ak.Array(["a"]), ak.Array([b"b"]), ak.Array([1])])
    assert write({"x": like}, {"x": [b"c"]}).x.tolist() == ["a", [98], 1, [99]]


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        ([{"x": [1, "a"]}, {"x": [2.5]}], r"'x' holds float64, and the dataset has std::variant<std::int64_t,std::s"),
        ([{"x": [1]}, {"x": [None]}], "'x' has missing values, and the dataset's field is not optional"),
        ([{"x": [None]}], "'x' is empty and has no type"),
        ([ak.firsts(JETS)], "whole entries are missing"),
        ([{"a.b": [1], "a_b": [2]}], "'a.b' and 'a_b' would both be written as 'a_b'"),
        ([{"a\n": [1]}], "cannot name a field"),
        ([{"x": {"a": [1], "b": [1, 2]}}], r"the members of 'x' need one length, and have \[1, 2\]"),
        ([{"x": [b"a"]}, {"x": ["a"]}], "'x' is string, and the dataset has std::vector<std::uint8_t>"),
    ],
)
def test_what_cannot_be_stored_is_named(batches, message):
    with pytest.raises(sheaf.SheafError, match=message):
        write(*batches)


@pytest.mark.filterwarnings("ignore:Missing cross-reference", "ignore:Branch Photon")
def test_coffeas_collections_are_written_and_only_they_are_read(samples):
    from coffea.nanoevents import NanoEventsFactory

    read = []
    events = NanoEventsFactory.from_root({str(samples / NANOAOD): "Events"}, mode="virtual", access_log=read).events()
    chosen = events[ak.num(events.Jet) > 2]
    skim = {
        "MET": chosen.MET,
        "Muon": chosen.Muon[chosen.Muon.pt > 20],
        "jet_of_muon": chosen.Muon.matched_jet[["pt", "eta"]],
        "sum": chosen.Jet[:, 0] + chosen.Jet[:, 1],
        "leading": ak.firsts(chosen.Electron[["pt", "charge"]]),
    }
    found = write(skim)
    assert not [access for access in read if "Tau" in str(access)]
    assert len(found) == 88
    for name, values in skim.items():
        assert ak.array_equal(found[name], values, equal_nan=True, check_parameters=False, same_content_types=False)
