"""What figures draw and mark, from made-up records."""

import matplotlib as mpl
import pytest

from analysis.findings import claims
from analysis.records import results
from analysis.records.description import STRATEGIES
from analysis.render import figures, style

from .made_up import CLUSTER, STORES, invent, plan_of
from .three_strategies import EXPERIMENT, rate


def draw(experiment):
    with mpl.rc_context(style.theme()):
        return figures.draw(experiment)


def drawn(folder, experiment, site=CLUSTER, how=rate, **options):
    (loaded,) = results.load(invent(plan_of(folder, experiment, site, **options), how)).experiments
    return draw(loaded)


def test_a_strategy_looks_the_same_in_every_figure():
    alone = style.looks([("one-sided",)], ["strategy"])["one-sided",]
    among = style.looks([(4, "lock-file"), (4, "one-sided"), (8, "one-sided")], ["stripe_count", "strategy"])
    assert among[4, "one-sided"] == alone
    assert (among[8, "one-sided"].colour, among[8, "one-sided"].marker) == (alone.colour, alone.marker)
    assert among[8, "one-sided"].dashes != alone.dashes
    every = style.looks([(name,) for name in STRATEGIES], ["strategy"]).values()
    assert len({look.colour for look in every}) == len({look.marker for look in every}) == len(STRATEGIES)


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


def test_one_store_is_never_shown_as_another(tmp_path):
    loaded = results.load(invent(plan_of(tmp_path, "daos-fig3", STORES, scale="quick"), lambda _: 1e8))
    assert {(v.target, v.verdict, v.reason) for v in claims.judge(loaded)} == {
        ("daos", "not-testable", "the claim is about DAOS, and this is RADOS daos"),
        ("bucket", "not-testable", "the claim is about DAOS, and this is S3 bucket"),
    }
    figure = draw(loaded.experiments[0])
    assert {"RADOS daos, sheaf copy", "S3 bucket, sheaf read"} < {axes.get_title() for axes in figure.axes}
    assert "Input: a generated stand-in for B2HHH" in figure.get_suptitle()
    widths = [bar.get_width() for axes in figure.axes if "S3 bucket" in axes.get_title() for bar in axes.patches]
    assert widths == pytest.approx([100] * 8, rel=0.03)
