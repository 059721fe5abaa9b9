"""Builds paper.pdf: gathers all that the manuscript in paper/ shows from the records, and has Typst set it."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from ..findings import claims, provenance, recommend
from ..findings.status import status_of
from ..records import ownership, stats, text
from ..records.description import STRATEGIES
from ..records.results import Experiment, Results
from ..records.store import Json, ResultError, write_atomically
from . import figures

_MANUSCRIPT = Path(__file__).resolve().parents[2] / "paper"
_MOST_PROCESSES = 4
_FIGURES_PER_PROCESS = 8


class NoTypstError(ResultError):
    """Everything else can still be written."""


def _reach(experiment: Experiment) -> set[tuple[int, str]]:
    """On how many nodes, and which kinds of storage, it was measured."""
    return {(point.nodes, point.labels.get("kind", "")) for point in experiment.measured}


def _natural(experiment: Experiment) -> tuple[str, int]:
    """So that fig10 follows fig9."""
    stem = experiment.id.rstrip("0123456789")
    return stem, int(experiment.id.removeprefix(stem) or 0)


def _figure(experiment: Experiment, site: int, picture: str) -> Json:
    published = experiment.view.get("published")
    return {
        "id": experiment.id,
        "site": site,
        "picture": picture,
        "title": figures.title(experiment),
        "description": experiment.view.get("description", ""),
        "caption": figures.caption(experiment),
        "warnings": experiment.warnings,
        "published": published["source"]["part"] if published else None,
    }


def _draw_all(wanted: list[tuple[Experiment, Path]]) -> None:
    """Drawing takes most of the time. Each process that helps must first load Matplotlib."""
    draw = partial(figures.write_figure, only_bare=True)
    helpers = min(_MOST_PROCESSES, len(os.sched_getaffinity(0)), len(wanted) // _FIGURES_PER_PROCESS)
    with ProcessPoolExecutor(helpers) if helpers > 1 else ThreadPoolExecutor(1) as pool:
        list(pool.map(draw, *zip(*wanted, strict=True)))


def _figures(sites: list[Results], folder: Path, draws: bool) -> list[Json]:
    """A further site's figure is shown if it reaches a number of nodes or a storage that no earlier one does."""
    shown, drawn = [], []
    reached: dict[str, set[tuple[int, str]]] = {}
    pairs = [(experiment, index) for index, results in enumerate(sites) for experiment in results.experiments]
    for experiment, index in sorted(pairs, key=lambda pair: (_natural(pair[0]), pair[1])):
        if _reach(experiment) <= reached.setdefault(experiment.id, set()):
            continue
        reached[experiment.id] |= _reach(experiment)
        root = folder.parent if index == 0 else folder / str(index)
        drawn.append((experiment, root))
        shown.append(_figure(experiment, index, figures.bare_path(experiment, root).relative_to(folder).as_posix()))
    if draws:
        _draw_all(drawn)
    return shown


def _has_stand_in(experiment: Experiment) -> bool:
    inputs = experiment.manifest.get("inputs", {})
    is_made_up = any(entry["generated"] for name, entry in inputs.items() if name != "synthetic")
    return bool(experiment.measured) and (bool(experiment.stand_ins) or is_made_up)


def _case(ranking: Json) -> str:
    shape = [text.counted(ranking["case"][f"{noun}s"], noun) for noun in ("node", "rank", "thread")]
    return ", ".join([*shape, *filter(None, [text.settings(ranking["measured_with"])])])


def _site(results: Results) -> Json:
    manifest, facts = results.experiments[0].manifest, provenance.facts(results)
    verdicts = claims.judge(results)
    statuses = {experiment.id: status_of(experiment) for experiment in sorted(results.experiments, key=_natural)}
    measured = {point.target for point in results.points.values()}
    labels = {n: t["label"] for e in results.experiments for n, t in e.manifest["targets"].items()}
    advice = [(entry["target"]["label"], entry["cases"][0]) for entry in recommend.recommend(results).values()]
    return {
        **{key: manifest["site"][key] for key in ("name", "description", "nodes", "cores")},
        "caveat": results.experiments[0].caveat,
        "scale": ", ".join(facts["scale"]),
        "days": sorted({moment[:10] for moment in provenance.period(results)}),
        "versions": {k.removeprefix("version of "): v for k, v in facts.items() if k.startswith("version of ")},
        "storage": [label for name, label in labels.items() if name in measured],
        "records": results.record_count,
        "statuses": [{"id": name, "status": status, "reason": reason} for name, (status, reason) in statuses.items()],
        "stand_ins": results.stand_ins,
        "with_stand_ins": [experiment.id for experiment in results.experiments if _has_stand_in(experiment)],
        "single_runs": sum(all(len(p.records) == 1 for p in e.measured) for e in results.experiments if e.measured),
        "verdicts": [asdict(verdict) | {"target": labels.get(verdict.target, "")} for verdict in verdicts],
        "advice": [
            {
                "storage": label,
                "case": _case(top),
                "settings": text.settings({key: win["value"] for key, win in top["wins"].items()}) or "none",
                "rate": text.number(top["best"]["bytes_per_second"] / 1e6),
                "ties": len(top["ties"]),
                "slower": len(top["slower"]),
            }
            for label, top in advice
        ],
    }


def _typeset(source: Path, pdf: Path) -> None:
    """With Typst's Python package, or else its program, which is what Spack has."""
    try:
        import typst
    except ModuleNotFoundError:
        if not shutil.which("typst"):
            raise NoTypstError("the paper needs Typst; install it with pip, or put its program on PATH") from None
        done = subprocess.run(["typst", "compile", source, pdf], capture_output=True, text=True, check=False)
        if done.returncode:
            raise ResultError(f"Typst cannot set {source}: {done.stderr.strip()}") from None
        return
    try:
        typst.compile(str(source), output=str(pdf), ignore_system_fonts=True)
    except typst.TypstError as error:
        raise ResultError(f"Typst cannot set {source}: {error}") from None


def write_paper(sites: list[Results], root: Path, draws: bool = True) -> Path:
    """Works in `root`/paper. Without `draws`, the report of the only site has just left the figures there."""
    if not any(experiment.measured for results in sites for experiment in results.experiments):
        raise ResultError(f"nothing is measured in {sites[0].root}, so there is no paper to build")
    folder = root / "paper"
    if folder.resolve() == _MANUSCRIPT:
        raise ResultError(f"{root} holds the manuscript; choose another outdir")
    ownership.claim(root)
    folder.mkdir(exist_ok=True)
    for source in _MANUSCRIPT.iterdir():
        shutil.copyfile(source, folder / source.name)
    data = {
        "sites": [_site(results) for results in sites],
        "figures": _figures(sites, folder, draws),
        "strategies": [asdict(strategy) for strategy in STRATEGIES.values()],
        "method": {
            "confidence": round(100 * (1 - 2 * stats.ALPHA)),
            "close": round(100 * (1 - claims.RELATIONS["close"][0])),
            "linear": round(100 * claims.RELATIONS["linear"][0]),
            "far": claims.RELATIONS["far-greater"][0],
        },
    }
    write_atomically(folder / "results.json", json.dumps(data, indent=1))
    _typeset(folder / "main.typ", root / "paper.pdf")
    return root / "paper.pdf"
