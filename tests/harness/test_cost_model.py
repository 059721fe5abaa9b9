"""The model of cost against the values that the aggregation paper states, and what it makes of large sites."""

from dataclasses import replace

import pytest

from analysis.records.labels import matches
from workflows.config.errors import SweepError
from workflows.planning.model import Model, Observation
from workflows.steps.listing import ask_for_consent, describe

from .made_up import CLUSTER, own, plan_of

LARGE = CLUSTER.replace("count: 16", "count: 128")
# Each value that is left out has others in the fit that share its ceilings.
LEFT_OUT = {
    "aggregation-fig1": ["one-sided, 4 nodes"],
    "aggregation-fig2": ["best strategy, 16 nodes"],
    "aggregation-fig3": ["file locks, peak"],
    "aggregation-fig4": ["send-metadata, peak", "one-sided, peak"],
    "aggregation-fig5": ["8 stripes, buffered, peak"],
    "aggregation-fig6": ["one-sided, 64 KiB, peak"],
}


def published(folder):
    """The site, and each stated value in bytes a second with its points. A peak is taken to be at the most nodes."""
    plan = plan_of(folder, ",".join(LEFT_OUT))
    stated = {}
    for experiment in plan.experiments:
        for value in experiment.view["published"]["values"]:
            selector = {key: [wanted] for key, wanted in value["at"].items()}
            points = [point for point in own(plan, experiment.id) if matches(point.labels, selector)]
            points = [
                point for point in points if "strategy" in selector or point.labels["strategy"] == "send-metadata"
            ]
            stated[experiment.id, value["label"]] = max(points, key=lambda point: point.nodes), 1e9 * value["value"]
    return plan.site, stated


def fitted(site, stated, error=1.0):
    seen = [Observation(*pair) for (name, label), pair in stated.items() if label not in LEFT_OUT[name]]
    wrong = {(kind, name): error * 5e9 for kind in ("node", "stripe", "file system") for name in site.targets}
    return Model(site, wrong if error != 1 else {}).fitted(seen)


@pytest.mark.parametrize("error", [1, 0.1, 10], ids=["usual guesses", "low guesses", "high guesses"])
def test_it_meets_the_papers_points_and_ratios(tmp_path, error):
    site, stated = published(tmp_path)
    model = fitted(site, stated, error)
    factors = {key: model.rate(point) / value for key, (point, value) in stated.items()}
    assert len(factors) == 22
    assert {key: factor for key, factor in factors.items() if not 0.5 < factor < 2} == {}
    for name, one, other in [
        ("aggregation-fig5", "8 stripes, buffered, peak", "1 stripe, buffered"),
        ("aggregation-fig6", "send-metadata, 64 KiB, peak", "send-metadata, 4 KiB, peak"),
    ]:
        assert factors[name, one] / factors[name, other] == pytest.approx(1, abs=0.3)


def test_no_number_of_nodes_passes_a_stripe_or_the_file_system(tmp_path):
    text = "settings: {target: lustre, nodes: all, ranks_per_node: fill, entries: 1M}\naxes: {stripe_count: [1, -1]}"
    plan = plan_of(tmp_path, text, LARGE.replace("kind: lustre", "kind: lustre, bandwidth: 30 GB/s"))
    one, every = own(plan)
    assert (one.nodes, one.parameters["entries"]) == (128, 10**6)
    assert Model(plan.site).rate(one) < 3e9
    assert 28e9 < Model(plan.site).rate(every) < 30e9


def test_a_large_site_is_measured_whole_without_paying_for_send_data_and_only_with_consent(tmp_path):
    plan = plan_of(tmp_path, "storage-write", LARGE)
    hours = [(task.point, task.point.nodes * task.estimate.seconds) for task in plan.open_tasks]
    assert max(point.nodes for point, _ in hours) == 128
    assert sum(h for point, h in hours if point.labels.get("strategy") == "send-data") < 0.15 * sum(h for _, h in hours)
    assert 5 * sum(h for point, h in hours if point.target == "scratch") < 500 * 3600
    with pytest.raises(SweepError, match=r"this sweep writes [\d.]+ [TP]B .*add confirmed=yes"):
        ask_for_consent(plan)
    plan.options = replace(plan.options, confirmed=True)
    ask_for_consent(plan)
    assert "no point uses more than 16 of the site's 128 nodes" in describe(
        plan_of(tmp_path, "aggregation-fig3", LARGE)
    )
