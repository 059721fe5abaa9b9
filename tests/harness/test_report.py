"""Tables, recommendations, figures, the page and comparisons, from made-up records."""

import json
import re

import matplotlib as mpl
import pytest

from analysis import figures, recommend, results, status, style
from analysis.__main__ import main
from analysis.report import write_report
from analysis.store import ResultError

from .made_up import CLUSTER, VERSIONS, invent, plan_of
from .sweeps import rows

EXPERIMENT = """
settings: {target: lustre, entries: 1e6, ranks_per_node: 2, stripe_count: 8, cluster_size: 1m}
axes: {strategy: [send-data, send-metadata, one-sided], nodes: [1, 2]}
figure: {series: strategy}
"""


def rate(labels):
    if labels["tool"] != "sheaf":
        return {"buffered": 2e9, "shared-file": 8e9}.get(labels["mode"], 9e9)
    return labels["nodes"] * {"send-data": 5e8, "send-metadata": 1e9, "one-sided": 0.995e9}[labels["strategy"]]


def drawn(folder, experiment, site=CLUSTER, how=rate, **options):
    (loaded,) = results.load(invent(plan_of(folder, experiment, site, **options), how)).experiments
    with mpl.rc_context(style.theme()):
        return figures.draw(loaded)


@pytest.fixture(scope="module")
def outdir(tmp_path_factory):
    folder = invent(plan_of(tmp_path_factory.mktemp("report"), EXPERIMENT), rate, noise=0.02)
    write_report(results.load(folder))
    return folder


def test_a_row_per_repeat_and_per_experiment(outdir):
    assert len(rows(outdir / "results.csv")) == 6 * 5
    assert len(rows(outdir / "ceilings.csv")) == (3 + 4) * 5
    assert rows(outdir / "status.csv") == [{"experiment": "mine", "status": "measured", "reason": ""}]
    assert (outdir / "figures/mine.pdf").read_bytes().startswith(b"%PDF")


def test_tables_give_the_share_of_the_matching_ceiling(outdir):
    one, two = (row for row in rows(outdir / "tables/mine.csv") if row["strategy"] == "send-metadata")
    shares = [float(one["percent_of_fio"]), float(one["percent_of_ior"]), float(two["percent_of_ior"])]
    assert shares == pytest.approx([50, 12.5, 25], rel=0.05)
    assert two["percent_of_fio"] == ""  # fio ran on one node.


def test_ties_are_reported_as_ties(outdir):
    advice = json.loads((outdir / "recommended/scratch.json").read_text())
    assert {s["strategy"] for s in (advice["settings"], *advice["ties"])} == {"send-metadata", "one-sided"}
    assert [entry["settings"]["strategy"] for entry in advice["cases"][0]["slower"]] == ["send-data"]
    assert (advice["schema_version"], advice["measured_at"]["nodes"]) == (1, 2)
    assert advice["settings"]["stripe_count"] == 8
    assert "cluster_size" not in advice["settings"]


def test_the_page_is_self_contained_and_in_order(outdir):
    page = (outdir / "report.html").read_text()
    assert re.findall('<h2 id="(.*?)"', page) == ["recommendations", "claims", "figures", "not-run", "provenance"]
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#].*?)"', page)} == {"data:"}


def test_only_like_is_ranked_against_like(tmp_path):
    """Neither skipping compression nor writing separate files may win against a compressed shared file."""
    speeds = {"unbuffered": 1e8, "buffered": 2e8, "separate writers": 9e8, "uncompressed": 9e9}
    folder = invent(plan_of(tmp_path, "threads-fig3"), lambda labels: speeds[labels["variant"]])
    advice = recommend.recommend(results.load(folder))["devnull"]
    assert (advice["settings"]["local_lock"], advice["settings"]["compression"], advice["ties"]) == ("cluster", 505, [])


def test_labels_stay_text(tmp_path):
    label = r"=1+1 <script>$\bad{$"
    site = CLUSTER.replace("kind: lustre", f"kind: lustre, label: '{label}'")
    variants = {label: {}, "_b": {"threads": 2}}
    text = json.dumps({"title": label, "settings": {"target": "lustre", "entries": 10}, "variants": variants})
    page = write_report(results.load(invent(plan_of(tmp_path, text, site), lambda _: 1e6)))
    assert "<script>" not in page.read_text()
    assert "=1+1 &lt;script&gt;" in page.read_text()
    assert {row["variant"] for row in rows(page.with_name("results.csv"))} == {f"'{label}", "_b"}


def test_a_strategy_looks_the_same_in_every_figure():
    alone = style.looks([("one-sided",)], ["strategy"])["one-sided",]
    among = style.looks([(4, "lock-file"), (4, "one-sided"), (8, "one-sided")], ["stripe_count", "strategy"])
    assert among[4, "one-sided"] == alone
    assert (among[8, "one-sided"].colour, among[8, "one-sided"].marker) == (alone.colour, alone.marker)
    assert among[8, "one-sided"].dashes != alone.dashes
    every = style.looks([(name,) for name in style.STRATEGIES], ["strategy"]).values()
    assert len({look.colour for look in every}) == len({look.marker for look in every}) == 7


def test_a_figure_draws_its_records_and_ceilings(tmp_path):
    figure = drawn(tmp_path, EXPERIMENT)
    (axes,) = figure.axes
    heights = [list(line.get_ydata()) for line in axes.lines]
    assert axes.get_ylabel() == "bandwidth (MB/s)"
    for expected in ([500, 1000], [1000, 2000], [2000, 2000], [8000, 8000]):
        assert pytest.approx(expected, rel=0.02) in heights
    assert "site cluster (16 nodes of 128 cores) at scale paper" in figure.get_supxlabel()


def test_a_panel_draws_the_best_of_its_many_ceilings(tmp_path):
    def how(labels):
        return 1e9 * labels["stripe_count"] * (1 + labels.get("direct_io", 0)) if labels["tool"] == "ior" else 5e9

    figure = drawn(tmp_path, "aggregation-fig5", how=how)
    for axes, best in zip(figure.subfigs[0].axes, (16, 32), strict=True):
        ior = [line.get_ydata() for line in axes.lines if line.get_marker() in ("+", "x")]
        assert [list(values) for values in ior] == [pytest.approx([best] * 5, rel=0.05)] * 2
    labels = [label.get_text() for label in figure.subfigs[0].legends[0].get_texts()]
    assert len(labels) == 5 + 3 + 2
    assert "IOR: shared-file, best layout" in labels


@pytest.mark.parametrize(("ceiling", "scale"), [(2e9, "linear"), (9e10, "log")])
def test_a_high_ceiling_does_not_flatten_the_series(tmp_path, ceiling, scale):
    figure = drawn(tmp_path, EXPERIMENT, how=lambda labels: 1e9 if labels["tool"] == "sheaf" else ceiling)
    assert figure.axes[0].get_yscale() == scale


def test_stand_ins_published_values_and_oversubscription_are_marked(tmp_path):
    site = "extends: local\nnodes: {cores: 1}\nprograms: {ior: no-such-program}"
    figure = drawn(tmp_path, "aggregation-fig3", site, lambda _: 1e8, scale="quick")
    published, measured = sorted(figure.axes, key=lambda axes: not axes.patches)
    assert "local disk stands in for Lustre" in figure.get_suptitle()
    assert "ranks" in measured.get_xlabel()
    assert published.get_title().startswith("Published, not measured here")
    assert [bar.get_width() for bar in published.patches] == [17.2, 6.4, 16.4, 16.6]
    one_rank, two_ranks = measured.collections[1].get_facecolor()
    assert list(two_ranks) == [1, 1, 1, 1] != list(one_rank)
    assert "IOR is not installed" in " ".join(figure.get_supxlabel().split())


def test_partial_and_empty_sweeps(tmp_path):
    small = results.load(invent(plan_of(tmp_path / "a", EXPERIMENT, CLUSTER.replace("count: 16", "count: 1")), rate))
    assert status.status_of(small.experiments[0]) == ("partial", "3 of 6 points: site cluster has only 1 node")
    assert status.complaints(small, ["mine"]) == []

    short = results.load(invent(plan_of(tmp_path / "b", EXPERIMENT), rate, repeats=2))
    assert status.status_of(short.experiments[0])[0] == "partial"
    assert "run the same command again" in status.complaints(short, ["mine"])[0]

    empty = results.load(invent(plan_of(tmp_path / "c", "threads-fig5", "local"), rate))
    assert status.complaints(empty, ["threads-fig5"])[0] == "nothing was measured"
    assert "site local has no hard disk target" in write_report(empty).read_text()


def test_other_builds_and_settings_are_never_silent(tmp_path):
    invent(plan_of(tmp_path, EXPERIMENT.replace("1e6", "2e6") + "ceilings: {tools: []}"), rate)
    plan = plan_of(tmp_path, EXPERIMENT + "ceilings: {tools: []}", other_builds="keep")
    invent(plan, rate)
    invent(plan, rate, repeats=1, versions=VERSIONS | {"build": "other"})
    page = write_report(results.load(plan.store.root))
    assert "mix 2 builds" in page.read_text()
    assert "Left out: 30 records" in page.read_text()
    assert rows(page.with_name("status.csv"))[0]["reason"] == "the records mix 2 builds"
    assert len(rows(page.with_name("results.csv"))) == 30


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "is damaged"), ('{"schema_version": 2}', "has schema_version 2"), ('{"schema_version": 1}', "lacks bytes")],
)
def test_an_unusable_record_is_named(tmp_path, content, message):
    folder = invent(plan_of(tmp_path, EXPERIMENT), rate, repeats=1)
    next(folder.glob("records/*/001.json")).write_text(content)
    with pytest.raises(ResultError, match=f"001.json {message}"):
        results.load(folder)


def test_compare_finds_the_change_its_size_and_the_provenance(tmp_path, outdir, capsys):
    def slower(labels):
        return rate(labels) * (0.7 if (labels.get("strategy"), labels.get("nodes")) == ("one-sided", 2) else 1)

    plan = plan_of(tmp_path, EXPERIMENT, CLUSTER.replace("srun", "mpirun"))
    after = invent(plan, slower, noise=0.02, seed=1, versions=VERSIONS | {"build": "newer"})
    assert main(["compare", str(outdir), str(after), "--fail-if-slower", "--csv", str(tmp_path / "all.csv")]) == 1
    output = capsys.readouterr().out
    assert "1 of 13 common points changed significantly" in output
    assert float(re.search(r"slower: speed (\S+) %.*one-sided, nodes 2", output)[1]) == pytest.approx(-30, abs=3)
    assert "version of build: made-up -> newer" in output
    assert "launcher: srun" in output
    assert len(rows(tmp_path / "all.csv")) == 13
    assert main(["compare", str(after), str(outdir), "--fail-if-slower"]) == 0


def test_compare_refuses_folders_with_nothing_in_common(tmp_path, outdir, capsys):
    other = invent(plan_of(tmp_path, "threads-fig3", scale="smoke"), lambda _: 1e8)
    assert main(["compare", str(outdir), str(other)]) == 1
    assert "no measured point in common" in capsys.readouterr().err
    assert main(["compare", str(outdir), str(tmp_path)]) == 1
    assert "holds no sweep" in capsys.readouterr().err


def test_volumes_do_not_compete(tmp_path):
    text = "settings: {target: ssd}\naxes: {entries: [1e3, 1e6], direct_io: [no, yes]}\nceilings: {tools: []}"
    speeds = {(1000, False): 9e9, (1000, True): 1e8, (10**6, False): 5e8, (10**6, True): 1e9}
    folder = invent(plan_of(tmp_path, text), lambda labels: speeds[labels["entries"], labels["direct_io"]])
    advice = recommend.recommend(results.load(folder))["ssd"]
    assert (advice["measured_at"]["entries"], advice["settings"]["direct_io"]) == (10**6, True)
