"""`copy` in the place of hadd: inputs that differ, are small, are many, or are bad."""

import json
import shutil
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from tests.command.root_checks import assert_valid
from tests.command.sample_files import IMPORTED, NAMES, NANOAOD
from tests.command.support import arrays_of, error_of, listing, record, run, sheaf
from tests.command.test_resume import killed

pytestmark = pytest.mark.xdist_group("pyroot")


def write_tree(path, **datasets):
    with uproot.recreate(path) as file:
        for name, columns in datasets.items():
            file.mktree(name, {key: ak.Array(values).type.content for key, values in columns.items()})
            if len(next(iter(columns.values()))) > 0:
                file[name].extend(columns)
    return path


def write_ntuple(path, columns, **options):
    with uproot.recreate(path, **options) as file:
        file.mkrntuple("Events", ak.Array(columns))
    return path


def write_noise(sizes, seed=0):
    """Trees and RNTuples in turn, with consecutive ids, a row of Runs and a histogram each."""
    random, first, paths = np.random.default_rng(seed), 0, []
    for index, size in enumerate(sizes):
        columns = {"id": np.arange(first, first + size), "x": random.random(size)}
        first += size
        paths.append(f"in{index}.root")
        with uproot.recreate(paths[-1]) as file:
            if index % 2 == 0:
                file.mktree("Events", {"id": "i8", "x": "f8"}).extend(columns)
            else:
                file.mkrntuple("Events", columns)
            file.mktree("Runs", {"run": "i8"}).extend({"run": np.array([index])})
            file["x"] = np.histogram(columns["x"], bins=4, range=(0, 1))
    return paths


def clusters_of(path, dataset="Events"):
    with uproot.open(path) as file:
        return [cluster.num_entries for cluster in file[dataset].cluster_summaries]


def pages_of(path):
    """The elements of each page of the first column."""
    with uproot.open(path) as file:
        return [page.num_elements for cluster in file["Events"].page_link_list for page in cluster[0].pages]


def in_root(root, path="out.root", dataset="Events"):
    return json.loads(root.DumpNTuple(path, dataset))


def test_encodings_orders_formats_and_empty_inputs_need_no_flag(root):
    def entry(i):
        return {"n": i, "v": [i + 0.5] * (i % 3), "p": {"x": i / 4, "y": -i}}

    entries = [entry(i) for i in range(12)]
    turned = [{"p": {"y": one["p"]["y"], "x": one["p"]["x"]}, "v": one["v"], "n": one["n"]} for one in entries]
    write_ntuple("plain.root", entries[:3], compression=None)
    write_ntuple("turned.root", turned[3:6])
    sheaf("copy", write_ntuple("split.root", entries[6:9]), "-o", "zstd.root")
    assert root.gInterpreter.Declare("""
        void WriteOtherKinds() {
          auto model = ROOT::RNTupleModel::Create();
          auto v = model->MakeField<ROOT::RVec<double>>("v");
          auto n = std::make_unique<ROOT::RField<std::int64_t>>("n");
          n->SetColumnRepresentatives({{ROOT::ENTupleColumnType::kInt64}});
          model->AddField(std::move(n));
          std::vector<std::unique_ptr<ROOT::RFieldBase>> members;
          members.push_back(std::make_unique<ROOT::RField<std::int64_t>>("y"));
          auto x = std::make_unique<ROOT::RField<double>>("x");
          x->SetHalfPrecision();
          members.push_back(std::move(x));
          model->AddField(std::make_unique<ROOT::RRecordField>("p", std::move(members)));
          struct Point { std::int64_t y; double x; };
          auto p = std::static_pointer_cast<Point>(model->GetDefaultEntry().GetPtr<void>("p"));
          auto number = model->GetDefaultEntry().GetPtr<std::int64_t>("n");
          auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", "rvec.root");
          for (*number = 9; *number < 12; ++*number) {
            *v = ROOT::RVec<double>(*number % 3, *number + 0.5);
            *p = {-*number, *number / 4.0};
            writer->Fill();
          }
          writer.reset();
          TFile file("bare.root", "RECREATE");
          TTree("Events", "").Write();
        }""")
    root.WriteOtherKinds()
    write_tree("empty.root", Events={"other": np.int32([])})
    uproot.recreate("nothing.root").close()
    inputs = ["plain.root", "turned.root", "zstd.root", "rvec.root"]

    sheaf("copy", "bare.root", "empty.root", *inputs, "nothing.root", "-o", "out.root")
    assert arrays_of("out.root").tolist() == in_root(root) == entries
    assert clusters_of("out.root") == [12]
    sheaf("copy", *inputs[::-1], "-o", "out.root", "--threads", 2, "--cluster-size", 256, ranks=2)
    wanted = [one for first in (9, 6, 3, 0) for one in entries[first : first + 3]]
    assert arrays_of("out.root").tolist() == in_root(root) == wanted

    for key, path in enumerate(["bare.root", *inputs[:3], "nothing.root"]):
        sheaf("copy", path, "-o", "tasks.root", "--task", key)
    sheaf("commit", "tasks.root", "--keys", "0-4")
    assert arrays_of("tasks.root").tolist() == in_root(root, "tasks.root") == entries[:9]


def test_a_tree_merges_with_its_import_by_root(root, samples):
    columns = ("--columns", "run,nMuon,Muon_p[th]*,nJet,Jet_pt,HLT_IsoMu2?")
    tree, imported = samples / NANOAOD, samples / IMPORTED
    sheaf("copy", imported, tree, imported, "-o", "out.root", *columns)
    with uproot.open("out.root") as copy, uproot.open(tree) as one, uproot.open(imported) as other:
        names = copy["Events"].keys()
        assert len(names) == 10
        wanted = [row for file in (other, one, other) for row in file["Events"].arrays(names)[names].tolist()]
        assert copy["Events"].arrays().tolist() == wanted
    assert [row["nJet"] for row in in_root(root)] == [len(row["Jet_pt"]) for row in wanted]

    # Tasks do not see each other's inputs, so the projections must be dropped by name.
    sheaf("copy", imported, "-o", "tasks.root", "--task", 0, *columns, "--drop", "_collection*")
    sheaf("copy", tree, "-o", "tasks.root", "--task", 1, *columns)
    sheaf("commit", "tasks.root", "--keys", "0-1")
    assert arrays_of("tasks.root").tolist() == wanted[:210]
    assert in_root(root, "tasks.root") == in_root(root)[:210]


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("test_")])
def test_any_rntuple_is_joined_and_cut_with_its_values(root, samples, name):
    sheaf("copy", samples / name, "-o", "cut.root", "--compression", "none", "--cluster-size", 256, "--page-size", 64)
    sheaf("copy", samples / name, "cut.root", "-o", "out.root")
    sheaf("copy", samples / name, samples / name, "-o", "kept.root", "--keep-clusters")
    assert repr(arrays_of("out.root", "ntuple").tolist()) == repr(2 * arrays_of(samples / name, "ntuple").tolist())
    assert list(root.HashNTuple("cut.root", "ntuple")) == list(root.HashNTuple(str(samples / name), "ntuple"))
    assert list(root.HashNTuple("out.root", "ntuple")) == list(root.HashNTuple("kept.root", "ntuple"))


def test_differing_columns_are_refused_filled_or_left_out(root):
    write_tree("a.root", Events={"run": [1, 2], "HLT_a": [True, True]})
    write_ntuple("b.root", {"HLT_b": [True], "run": [3], "jets": [[{"pt": 1.0, "tag": 2}]]})
    write_ntuple("c.root", {"run": [4], "jets": [[{"pt": 3.0}, {"pt": 4.0}]]})
    error = error_of("copy", "a.root", "b.root", "-o", "out.root")
    assert all(word in error for word in ("HLT_a", "HLT_b", "--schemas union", "--schemas common"))

    inputs = ("a.root", "b.root", "c.root", "a.root")
    result = record("copy", *inputs, "-o", "out.root", "--schemas", "union", "--cluster-size", 256, ranks=2)
    wanted = {
        "run": [1, 2, 3, 4, 1, 2],
        "HLT_a": [True, True, False, False, True, True],
        "HLT_b": [False, False, True, False, False, False],
        "jets": [[], [], [{"pt": 1, "tag": 2}], [{"pt": 3, "tag": 0}, {"pt": 4, "tag": 0}], [], []],
    }
    assert arrays_of("out.root").tolist() == in_root(root) == ak.Array(wanted).tolist()
    filled = {one["field"]: one["entries"] for one in result["filled"]}
    assert filled == {"HLT_a": 2, "HLT_b": 5, "jets": 4, "jets.tag": 1}

    result = record("copy", "b.root", "c.root", "-o", "out.root", "--schemas", "common")
    wanted = [{"run": 3, "jets": [{"pt": 1}]}, {"run": 4, "jets": [{"pt": 3}, {"pt": 4}]}]
    assert arrays_of("out.root").tolist() == in_root(root) == wanted
    assert [one["field"] for one in result["left_out"]] == ["HLT_b", "jets.tag"]
    assert "one job" in error_of("copy", "b.root", "-o", "t.root", "--schemas", "common", "--task", 0, status=2)


def test_drop_rename_and_patterns_for_one_dataset():
    events = {"Jet_pt": [1.0], "Jet_eta": [2.0], "fixed_pt": [3.0], "L1_a": [True], "run": [5]}
    write_tree("in.root", Events=events, Runs={"run": [6], "sum": [7.0]}, Meta={"run": [8]})
    with uproot.update("in.root") as file:
        file["kept"] = file["plots/gone"] = np.histogram([1])
    rules = ("--columns", "Runs:sum", "--drop", "Events:L1_*,Meta:*,plots:*,Jet_pt")
    renames = ("--rename", "fixed_pt=Jet_pt,Events:Jet_e*=E*", "--rename", "Runs=Sums")
    sheaf("copy", "in.root", "-o", "out.root", *rules, *renames)
    with uproot.open("out.root") as file:
        assert sorted(file.keys(cycle=False)) == ["Events", "Sums", "kept"]
        assert file["Events"].arrays().tolist() == [{"Eta": 2, "Jet_pt": 3, "run": 5}]
        assert file["Sums"].arrays().tolist() == [{"sum": 7}]

    for flag, text, status, message in (
        ("--drop", "Evnts:run", 1, "the datasets are"),
        ("--drop", "Meta", 1, "'Meta:*'"),
        ("--drop", "run", 1, "no column of 'Meta' is left"),
        ("--rename", "Jet_pt=Jet_eta", 1, "two columns would be named 'Jet_eta'"),
        ("--rename", "Jet_pt=a.b", 2, "cannot name a field"),
        ("--rename", "Runs=Meta", 2, "would both be named 'Meta'"),
        ("--columns", "run", 2, "'Events:PATTERN'"),
    ):
        assert message in error_of("copy", "in.root", "-o", "no.root", flag, text, status=status)
    assert listing() == ["in.root", "out.root"]


def test_a_branch_whose_usual_name_is_taken_has_one_name_in_all_inputs():
    write_tree("one.root", Events={"a.b": [1]})
    write_tree("both.root", Events={"a.b": [2], "a_b": [3]})
    assert "'a_b_'" in sheaf("copy", "one.root", "both.root", "-o", "out.root", "--schemas", "union").stderr
    assert arrays_of("out.root").tolist() == [{"a_b_": 1, "a_b": 0}, {"a_b_": 2, "a_b": 3}]
    sheaf("copy", "one.root", "both.root", "-o", "out.root", "--drop", "a_b", "--rename", "a.b=c")
    assert arrays_of("out.root").tolist() == [{"c": 1}, {"c": 2}]


def test_folders_stay_and_a_weight_becomes_a_field(root):
    assert root.gInterpreter.Declare("""
        void WriteWeighted(const char* path, double weight) {
          TFile file(path, "RECREATE");
          file.mkdir("empty", "Nothing here");
          file.mkdir("data", "The events")->cd();
          TTree tree("Events", "");
          int run = 1;
          tree.Branch("run", &run);
          tree.Fill();
          tree.SetWeight(weight);
          tree.BuildIndex("run");
          tree.Write();
        }""")
    root.WriteWeighted("half.root", 0.5)
    root.WriteWeighted("one.root", 1)
    warnings = sheaf("copy", "one.root", "half.root", "-o", "both.root").stderr
    assert "the index of 'data/Events'" in warnings
    assert "'tree_weight'" in warnings
    sheaf("copy", "both.root", "one.root", "-o", "out.root")
    assert [row["tree_weight"] for row in in_root(root, dataset="data/Events")] == [1, 0.5, 1]
    file = root.TFile("out.root")
    assert [file.Get(name).GetTitle() for name in ("empty", "data")] == ["Nothing here", "The events"]
    sheaf("copy", "half.root", "-o", "less.root", "--drop", "tree_weight,empty:*")
    with uproot.open("less.root") as less:
        assert less.keys(cycle=False) == ["data", "data/Events"]
        assert less["data/Events"].keys() == ["run"]


def test_lists_as_people_save_them():
    names = ["a.root", "b c.root", "d,e #1.root", "f.root"]
    for index, name in enumerate(names):
        write_tree("next.root", Events={"id": [index], "x": [0], "y": [0], "z z": [0]})
        Path("next.root").rename(name)
    lines = {
        "# from the grid": [],
        "": [],
        "  a.root\t": [0],
        "b c.root  # late": [1],
        "d,e #1.root": [2],
        "'file:f.root',": [3],
        '"a.root", "b c.root"': [0, 1],
        "f.root a.root": [3, 0],
        "~/[af].root": [0, 3],
    }
    Path("files.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    Path("drop.txt").write_text("x, y  # unused\nz z\n")
    copy = ("copy", "-o", "out.root")
    sheaf(*copy, "f.root", "@files.txt", "--drop", "@drop.txt", variables={"HOME": Path.cwd()}, ranks=2)
    assert arrays_of("out.root").tolist() == [{"id": i} for ids in ([3], *lines.values()) for i in ids]

    for content, status, message in (
        ("a.root\n".encode("utf-16"), 2, "UTF-8"),
        (b"# none\n", 2, "lists no file"),
        (b"a.root\n'f.root\n", 2, "line 2 of 'files.txt'"),
        (b"a.root\ngone.root\n", 1, "gone.root"),
    ):
        Path("files.txt").write_bytes(content)
        assert message in error_of(*copy, "@files.txt", status=status)


def test_bad_inputs_are_skipped_whole_and_named():
    inputs = write_noise([100, 5000, 5000, 100, 100])
    Path(inputs[3]).write_bytes(Path(inputs[3]).read_bytes()[:700])
    sheaf("copy", inputs[1], "-o", "late.root", "--cluster-size", "10k")
    damaged = bytearray(Path("late.root").read_bytes())
    damaged[len(damaged) * 3 // 4] ^= 1  # In one of its last clusters.
    Path("late.root").write_bytes(damaged)
    Path("zero.root").touch()
    bad = ["gone.root", "late.root", "zero.root", inputs[3]]
    copy = ("copy", bad[0], inputs[0], *bad[1:3], inputs[2], bad[3], inputs[4], "--threads", 2, "-o", "out.root")
    assert "gone.root" in error_of(*copy)

    warnings = sheaf(*copy, "--skip-bad", "--json", "record.json", ranks=2).stderr
    skipped = json.loads(Path("record.json").read_text())["skipped"]
    assert [one["input"] for one in skipped] == bad
    assert "checksum" in skipped[1]["reason"]
    assert all(f"skipped '{path}'" in warnings for path in bad)
    assert arrays_of("out.root").id.tolist() == [*range(100), *range(5100, 10100), *range(10200, 10300)]
    assert arrays_of("out.root", "Runs").run.tolist() == [0, 2, 4]
    with uproot.open("out.root") as file:
        assert file["x"].values().sum() == 5200

    assert "no input is left" in error_of("copy", *bad, "-o", "none.root", "--skip-bad")
    task = ("-o", "tasks.root", "--skip-bad", "--drop", "Events:x", "--task")
    assert len(record("copy", "late.root", "zero.root", *task[:3], "--task", 0)["skipped"]) == 2
    assert record("copy", inputs[0], *task, 1)["skipped"] == []
    assert record("commit", "tasks.root", "--keys", "0-1")["entries"] == 101


def test_numbered_files_keep_to_the_limit_and_are_resumed():
    sizes = [3000, 2000, 30_000, 10, 9000, 4000]
    copy = ("copy", *write_noise(sizes), "-o", "out.root", "--max-size", "100k", "--cluster-size", "20k")
    killed(*copy, rule="rename kill 2")
    assert "go on with --resume" in error_of(*copy, status=2)
    assert "other datasets or columns" in error_of(*copy, "--resume", "--drop", "Events:x")
    killed(*copy, "--resume", "--threads", 2, rule="pwrite kill 4")
    result = record(*copy, "--resume", ranks=2)

    outputs = result["outputs"]
    assert [name for name in listing() if name.startswith("out")] == outputs
    assert outputs[:2] == ["out.0000.root", "out.0001.root"]
    lengths = [Path(path).stat().st_size for path in outputs]
    assert max(lengths) <= 100 * 1024
    assert result["file_bytes"] == sum(lengths) > 60_000 * len(outputs)
    assert 0 < result["resumed_entries"] < result["entries"] == sum(sizes) + len(sizes)
    assert ak.concatenate([arrays_of(path).id for path in outputs]).tolist() == list(range(sum(sizes)))
    assert [run for path in outputs for run in arrays_of(path, "Runs").run] == list(range(len(sizes)))
    counts = 0
    for path in outputs:
        with uproot.open(path) as file:
            counts += file["x"].values().sum() if "x" in file else 0
    assert counts == sum(sizes)

    assert "'out.0" in error_of(*copy, status=2).replace(f"{Path.cwd()}/", "")
    assert "too small" in error_of("copy", "in0.root", "-o", "tiny.root", "--max-size", 500)
    assert not list(Path().glob("tiny*"))


def test_joined_clusters_are_resumed():
    copy = ("copy", *write_noise([200] * 20), "-o", "out.root", "--cluster-size", "8k", "--rename", "x=y", "--resume")
    killed(*copy, rule="pwrite kill 5")
    assert 0 < record(*copy, "--direct-io", "--threads", 2)["resumed_entries"] < 4000
    assert arrays_of("out.root").id.tolist() == list(range(4000))
    assert len(clusters_of("out.root")) < 15
    assert_valid("out.root")


def test_large_clusters_pass_untouched_unless_a_size_is_given():
    sheaf("write", "-o", "in.root", "--entries", 200_000, "--cluster-size", "1500k", "--page-size", "64k")
    clusters, pages = clusters_of("in.root"), pages_of("in.root")
    assert len(clusters) > 2
    sheaf("copy", "in.root", "in.root", "-o", "out.root", "--threads", 2)
    assert (clusters_of("out.root"), pages_of("out.root")) == (2 * clusters, 2 * pages)

    sheaf("copy", "in.root", "-o", "out.root", "--page-size", "64k")
    assert (clusters_of("out.root")[:-1], pages_of("out.root")[:9]) == (clusters[:-1], pages[:9])
    sheaf("copy", "in.root", "-o", "one.root", "--cluster-size", "128MiB")
    assert clusters_of("one.root") == [200_000]
    result = record("copy", "in.root", "-o", "cut.root", "--cluster-size", "200k", "--page-size", "4k", ranks=2)
    assert result["payload_bytes"] / result["clusters"] == pytest.approx(200 * 1024, rel=0.2)
    assert max(pages_of("cut.root")) == 512
    assert ak.array_equal(arrays_of("cut.root"), arrays_of("in.root"))
    sheaf("copy", "cut.root", "-o", "out.root", "--keep-clusters", "--page-size", "1k")
    assert (clusters_of("out.root"), pages_of("out.root")) == (clusters_of("cut.root"), pages_of("cut.root"))


def test_many_small_inputs_take_no_more_than_with_hadd():
    random = np.random.default_rng(1)
    small = write_tree("small.root", Events={"x": np.float32(random.normal(size=10)), "n": np.arange(10)})
    inputs = [shutil.copy(small, f"{index}.root") for index in range(100)]
    run("hadd", "-v", 0, "-f505", "hadd.root", *inputs)
    result = record("copy", *inputs, "-o", "out.root", "--threads", 2, ranks=2)
    assert (result["entries"], result["clusters"]) == (1000, 1)
    assert Path("out.root").stat().st_size <= 1.1 * Path("hadd.root").stat().st_size
