"""The best measured write settings of each target, in the format that `sheaf --settings` loads."""

import json
import math
from collections import defaultdict

from ..records import stats
from ..records.description import WRITING
from ..records.labels import varied
from ..records.results import Experiment, Point, Results, builds_of
from ..records.store import Json, write_document

# Experiments fix these to imitate a paper or to shrink a run. They are advice only if they were compared.
_ONLY_IF_COMPARED = ("codec", "write_behind", "cluster_size", "page_size")
# Candidates compete only at equal values of these: they are the user's situation, not a setting to tune.
_CASE = (
    "nodes",
    "ranks",
    "threads",
    "compression",
    "events",
    "fill",
    "input",
    "files",
    "format",
    "page_cache",
    "cache",
    "cache_target",
)
# How the papers' experiments differ from sheaf's defaults.
_IMITATION = {"codec": "stock", "write_behind": False}


def _is_candidate(point: Point) -> bool:
    ran = point.parameters
    writes_one_file = point.workload in ("write", "copy") and not ran.get("separate_files") and "baseline" not in ran
    return writes_one_file and point.state != "failed"


def _case(point: Point, experiment: Experiment) -> Json:
    """A settings file can hold neither a volume nor a free-form option, so points that differ in one do not compete."""
    names = [*_CASE, *(name for name in point.parameters if name.startswith("--"))]
    volume = {"entries": point.labels["entries"]} if "entries" in experiment.axes else {}
    return {"workload": point.workload} | {n: point.parameters[n] for n in names if n in point.parameters} | volume


def _rank(case: Json, points: list[Point]) -> Json:
    """Orders one case's candidates. Those that a test cannot tell from the fastest are ties."""
    compared = varied(point.parameters for point in points)
    advised = [name for name in WRITING if name in compared or name not in _ONLY_IF_COMPARED]

    def describe(point: Point) -> Json:
        ran = point.parameters
        return {
            "settings": {name: ran[name] for name in advised if ran.get(name, "auto") != "auto"},
            "entries_per_second": float(point.sample("entry_rate").mean()),
            "bytes_per_second": float(point.sample("bandwidth").mean()),
            "margin_95": point.margin if math.isfinite(point.margin) else None,
            "repeats": len(point.records),
            "point": point.id,
        }

    best, *others = sorted(points, key=lambda point: -float(point.sample("entry_rate").mean()))
    ratios = [stats.ratio([other.sample("entry_rate")], [best.sample("entry_rate")]) for other in others]
    slower = stats.holm([ratio.p_value for ratio in ratios])
    rest = [describe(other) | {"share_of_best": ratio.value} for other, ratio in zip(others, ratios, strict=True)]
    return {
        "case": case,
        "oversubscribed": best.oversubscribed,
        "measured_with": {
            n: value for n, value in _IMITATION.items() if best.parameters.get(n) == value and n not in compared
        },
        "best": describe(best),
        "ties": [entry for entry, is_slower in zip(rest, slower, strict=True) if not is_slower],
        "slower": [entry for entry, is_slower in zip(rest, slower, strict=True) if is_slower],
    }


def _relevance(ranking: Json) -> tuple[int, ...]:
    """Prefers what production looks like: a real choice, a core per writer, the defaults, compression, many ranks."""
    case = ranking["case"]
    return (
        bool(ranking["ties"] or ranking["slower"]),
        not ranking["oversubscribed"],
        not ranking["measured_with"],
        case.get("compression", WRITING["compression"].default) != 0,
        case["ranks"] * case["threads"],
        case["ranks"],
        case.get("entries", 0),
    )


def recommend(results: Results) -> dict[str, Json]:
    """A recommendation per target: its most relevant case on top, and every case under `cases`."""
    cases: dict[str, dict[str, dict[str, Point]]] = defaultdict(lambda: defaultdict(dict))
    for experiment in results.experiments if results.gives_advice else []:
        for point in filter(_is_candidate, experiment.measured):
            cases[point.target][json.dumps(_case(point, experiment))][point.id] = point

    recommendations = {}
    for target, groups in sorted(cases.items()):
        manifest = next(e.manifest for e in results.experiments if target in e.manifest["targets"])
        rankings = [_rank(json.loads(case), list(points.values())) for case, points in groups.items()]
        rankings.sort(key=_relevance, reverse=True)
        recommendations[target] = {
            "settings": rankings[0]["best"]["settings"],
            "ties": [tie["settings"] for tie in rankings[0]["ties"]],
            "measured_at": rankings[0]["case"] | rankings[0]["measured_with"],
            "target": {"name": target, **manifest["targets"][target]},
            "site": manifest["site"]["name"],
            "scale": manifest["scale"],
            "builds": list(builds_of(point for group in groups.values() for point in group.values())),
            "cases": rankings,
        }
    return dict(sorted(recommendations.items(), key=lambda item: item[1]["target"]["kind"] == "null"))


def write_recommendations(results: Results, recommendations: dict[str, Json], subfolder: str = "") -> None:
    folder = results.root / "recommended" / subfolder
    (results.root / "recommended").mkdir(exist_ok=True)
    for target in {name for experiment in results.experiments for name in experiment.manifest["targets"]}:
        if target in recommendations:
            write_document(folder / f"{target}.json", recommendations[target])
        else:
            (folder / f"{target}.json").unlink(missing_ok=True)
