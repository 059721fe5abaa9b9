"""pandas frames, Arrow tables, types in place of arrays, and floats in fewer bits."""

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import uproot

import sheaf
from tests.command.support import arrays_of

pytestmark = pytest.mark.xdist_group("pyroot")


def write(like, *batches, **declaration):
    with sheaf.File("out.root") as file:
        events = file.add_dataset("Events", like, **declaration)
        for batch in batches or [like]:
            events.extend(batch)
    return arrays_of("out.root")


def test_a_pandas_frame_with_every_kind_of_column():
    frame = pd.DataFrame(
        {
            "jet pt": np.float32([1.5, np.inf, 3]),
            7: pd.array([1, None, 3], "Int16"),
            "tight": pd.array([True, False, True], "boolean"),
            "name": ["a", "", "µ"],
            "note": [None, "b", "c"],
            "kind": pd.Categorical(["mu", None, "e"]),
            "charge": pd.Categorical([1, -1, 1]),
            "hits": [[1, 2], [], [3]],
            "arrow": pd.array([0.5, None, 2], pd.ArrowDtype(pa.float64())),
        }
    )
    found = write(frame, frame, frame[:0], frame[frame.charge == 1])
    assert str(found.type.content) == (
        '{jet_pt: float32, "7": ?int16, tight: ?bool, name: string, note: ?string, kind: ?string, charge: int64, '
        "hits: var * int64, arrow: ?float64}"
    )
    rows = [
        [1.5, 1, True, "a", None, "mu", 1, [1, 2], 0.5],
        [np.inf, None, False, "", "b", None, -1, [], None],
        [3, 3, True, "µ", "c", "e", 1, [3], 2],
    ]
    assert [list(row.values()) for row in found.tolist()] == [*rows, rows[0], rows[2]]


def test_an_index_is_written_unless_it_numbers_the_rows():
    frame = pd.DataFrame({"run": [1, 1], "event": [5, 6], "x": [0.5, 1.5]})
    assert write(frame.set_index(["run", "event"])).tolist() == frame.to_dict("records")
    assert write(frame[["x"]].set_axis(["a", "b"]))["index"].tolist() == ["a", "b"]
    assert write(frame.groupby("run").agg({"x": ["min", "max"]})).tolist() == [{"run": 1, "x_min": 0.5, "x_max": 1.5}]
    assert write({"table": frame, "y": frame.x}).tolist()[1] == {"table": {"run": 1, "event": 6, "x": 1.5}, "y": 1.5}


def test_arrow_tables_keep_their_schema():
    jets = pa.large_list(pa.field("item", pa.struct([pa.field("pt", pa.float32(), False)]), False))
    schema = pa.schema(
        [
            pa.field("id", pa.uint64(), False),
            pa.field("jets", jets, False),
            ("met", pa.float64()),
            ("kind", pa.dictionary(pa.int8(), pa.string())),
        ]
    )
    rows = [{"id": n, "jets": [{"pt": n + 0.5}] * (n % 3), "met": n or None, "kind": "ab"[n % 2]} for n in range(9)]
    table = pa.concat_tables(pa.Table.from_pylist(part, schema) for part in (rows[:4], rows[4:]))
    found = write(schema, table.slice(3), *table.to_batches(), {name: table[name][:1] for name in schema.names})
    assert found.tolist() == rows[3:] + rows + rows[:1]
    assert str(found.type.content) == "{id: uint64, jets: var * {pt: float32}, met: ?float64, kind: ?string}"


def test_a_polars_frame_is_written_as_its_arrow_table():
    import polars as pl

    frame = pl.DataFrame({"n": [1, None], "hits": [[0.5], []], "kind": pl.Series(["e", "mu"], dtype=pl.Categorical)})
    assert write(frame, frame, frame[:0]).tolist() == frame.to_dicts()


def test_types_declare_a_dataset_as_they_do_for_uproot():
    types = {"n": np.int16, "p": np.dtype(("f4", (3,))), "jets": "var * {pt: float64}", "at": {"x": "float32"}}
    batch = {"n": np.int16([1]), "p": np.ones((1, 3), "f4"), "jets": [[]], "at": {"x": np.float32([2])}}
    with uproot.recreate("theirs.root") as theirs:
        theirs.mkrntuple("Events", types)
    found = write(types, batch, description="selected")
    assert found.type.content == arrays_of("theirs.root").type.content
    assert write(found.layout.form, batch).tolist() == [{"n": 1, "p": [1, 1, 1], "jets": [], "at": {"x": 2}}]


def test_descriptions_are_kept():
    write({"pt": ak.with_parameter([[1.5]], "__doc__", "in GeV")}, description="selected")
    with uproot.open("out.root") as file:
        assert (file["Events"].description, file["Events"]["pt"].description) == ("selected", "in GeV")
    write(ak.with_parameter([{"pt": 1.5}], "__doc__", "all"))
    with uproot.open("out.root") as file:
        assert file["Events"].description == "all"


def test_floats_take_the_bits_that_are_asked_for(root):
    values = np.random.default_rng(0).uniform(-3, 3, 3000)
    jets = ak.unflatten(ak.zip({"pt": values.astype("f4"), "phi": values, "n": np.arange(3000)}), 3)
    events = {"jets": jets, "half": values[::3].astype("f2"), "met": ak.firsts(jets.pt), "full": values[::3]}
    precision = {"jets": sheaf.Truncated(14), "*.phi": sheaf.Quantized(10, -np.pi, np.pi), "met": sheaf.Half()}
    found = write(events, precision=precision)
    assert ak.ravel(found.jets.pt).tolist() == (values.astype("f4").view("u4") >> 18 << 18).view("f4").tolist()
    assert 0.9 < np.abs(ak.ravel(found.jets.phi) - values).to_numpy().max() / (np.pi / 1023) < 1.001
    assert found.met.tolist() == values[::3].astype("f4").astype("f2").tolist()
    assert (found.half.tolist(), found.full.tolist()) == (events["half"].tolist(), events["full"].tolist())
    with uproot.open("out.root") as file:
        assert [column.nbits for column in file["Events"].column_records] == [64, 14, 10, 64, 16, 64, 16, 64]
    by_root = np.array(str(root.ListLeaves("out.root", "Events")).split(";")[:-1], float).reshape(1000, -1)
    np.testing.assert_allclose(by_root[:, 1], found.jets.phi[:, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("precision", "value", "message"),
    [
        (sheaf.Quantized(8, 0, 0.1), 0.2, "'x' has the value 0.2, outside its range of 0 to 0.1"),
        (sheaf.Quantized(8, 0, 0.1), np.nan, "'x' has the value nan"),
        (sheaf.Half(), -1e5, "'x' has the magnitude 100000.0, and its field holds up to 65504"),
    ],
)
def test_a_value_that_its_bits_cannot_hold_adds_nothing(precision, value, message):
    shared = sheaf.SharedFile("out.root", precision={"Events": {"x": precision}})
    with shared.task(0) as task:
        with pytest.raises(sheaf.SheafError, match=message):
            task.extend("Events", {"x": np.float32([0, value])})
        task.extend("Events", {"x": np.float32([0, 0.1])})
    shared.commit([0])
    np.testing.assert_allclose(arrays_of("out.root").x, [0, 0.1], atol=1e-4)


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: write({"n": [1]}, precision={"n": sheaf.Half()}), "'n', which matches no float of 'Events'"),
        (lambda: write({"x": [1.0]}, precision={"x": 16}), "the precision of 'x' is 16; give sheaf.Half"),
        (lambda: sheaf.Truncated(9), "10 to 31 bits, not 9"),
        (lambda: sheaf.Quantized(8, 1, 1), "needs a finite range that rises"),
        (lambda: write(pd.DataFrame([[1, 2]], columns=["a", "a"])), "two columns are named 'a'"),
        (lambda: write(pd.DataFrame({"t": pd.to_datetime(["2020"], utc=True)})), "'t' has the type datetime64"),
        (lambda: write({"x": "var * flaot32 *"}), "is no type of NumPy or Awkward"),
    ],
)
def test_a_wrong_declaration_is_named(declare, message):
    with pytest.raises(sheaf.SheafError, match=message):
        declare()
