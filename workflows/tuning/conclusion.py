"""What the tuner has found: in words, as recommendations, and installed."""

import os
import shlex
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

from analysis.findings import tuned
from analysis.records import ownership, text
from analysis.records.store import Json, Point, write_atomically, write_document

from ..config.site import FILE_SYSTEMS, Target
from ..running.options import flags
from .plan import TuningPlan, read_state, state_path


def _won(state: Json, part: str) -> Json:
    return dict(state[part]["settings"]) if state.get(part, {}).get("gain") else {}


def _further(state: Json) -> Json:
    return {key: value for key, value in _won(state, "further").items() if _won(state, "installed").get(key) != value}


def _is_decided(state: Json) -> bool:
    return bool(state.get("is_done") or "gain" in state.get("installed", ()))


def _entry(point: Point, state: Json, outdir: Path) -> Json:
    measured = datetime.fromtimestamp(state_path(outdir, point).stat().st_mtime, UTC)
    return {
        "writers": point.writers,
        "settings": _won(state, "installed"),
        "gain": state.get("installed", {}).get("gain"),
        "further": {key.removeprefix("--").replace("-", "_"): value for key, value in _further(state).items()},
        "further_gain": state.get("further", {}).get("gain"),
        "measured_at": point.parameters,
        "measured_on": measured.date().isoformat(),
    }


def _verdict(point: Point, state: Json) -> list[str]:
    size = text.counted(point.writers, "writer") + f" on {point.nodes} nodes" * (point.nodes > 1)
    if not _is_decided(state):
        why = state.get("failure", "its job has ended first; the same command goes on, if any budget is left")
        return [f"  {size}: undecided: {why}"]
    if state.get("is_cut_short"):
        return [f"  {size}: the budget was too small to prove anything, so keep the defaults"]
    lines = []
    untried = [name for part in ("installed", "further") for name in state.get(part, {}).get("untried", ())]
    untried += [] if "gain" in state.get("further", ()) else ["the options that only a program can set"]
    if untried:
        lines.append(f"  {size}: the budget did not reach {', '.join(name.lstrip('-') for name in untried)}")
    if losers := state.get("installed", {}).get("losers"):
        lines.append(f"  {size}: under half as fast in the search: {'; '.join(map(text.settings, losers))}")
    if further := _further(state):
        words = shlex.join(flags(further, further))
        lines.append(f"  {size}: a program can add {words} for a further {tuned.Gain(**state['further']['gain'])}")
    if not (settings := _won(state, "installed")):
        return [*lines, f"  {size}: keep the defaults"]
    return [*lines, f"  {size}: {text.settings(settings)}: {tuned.Gain(**state['installed']['gain'])}"]


def _install(target: Target, content: Json, plan: TuningPlan) -> str:
    if target.kind not in FILE_SYSTEMS:
        return f"Nothing is installed on {target.name}: a store has no folder for settings."
    if target.is_of_one_node and plan.site.scheduler["kind"] != "none":
        return f"{target.name} is a disk of each node: copy recommended/{target.name}.json there as {tuned.FILE_NAME}."
    path, notes = Path(target.path, tuned.FILE_NAME), []
    before = path.read_bytes() if path.is_file() and not path.is_symlink() else None
    fresh = plan.store.root / "recommended" / f"{target.name}.json"
    if before not in (None, fresh.read_bytes()):
        kept = plan.store.root / "superseded" / f"{target.name}-{datetime.now(UTC):%Y%m%dT%H%M%S}{tuned.FILE_NAME}"
        kept.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, kept)
        notes.append(f"The file that was there is kept as {kept}.")
    write_document(path, content)
    path.chmod(0o644)
    if os.geteuid() not in (0, path.parent.stat().st_uid):
        notes.append("Only your own programs will trust it, as the folder is not yours.")
    return " ".join([f"Installed {path}.", *notes])


def conclude(plan: TuningPlan, installs: bool) -> int:
    """Prints the verdicts last. Fails if a size is undecided, and then installs nothing on its target."""
    outdir, notes, verdicts, status = plan.store.root, [], [], 0
    ownership.claim(outdir)
    for target in plan.site.targets.values():
        states = [(point, read_state(outdir, point)) for point in plan.points if point.target == target.name]
        entries = [_entry(point, state, outdir) for point, state in states if _is_decided(state)]
        content = tuned.content(entries) | {
            "target": {"name": target.name, "kind": target.kind, "label": target.label},
            "site": plan.site.name,
            "builds": [plan.build],
        }
        if not plan.site.caveat:
            write_document(outdir / "recommended" / f"{target.name}.json", content)
        if len(entries) < len(states):
            status = 1
            notes += [f"Nothing is installed on {target.name}, as its tuning is not complete."] * installs
        elif installs and all(state.get("is_cut_short") for _, state in states):
            notes.append(f"Nothing is installed on {target.name}, as nothing is known of it; give a larger budget.")
        elif installs:
            try:
                notes.append(_install(target, content, plan))
            except OSError as error:
                print(f"error: cannot install the settings in {target.path}: {error.strerror}", file=sys.stderr)
                status = 1
        if not target.is_of_one_node and (most := max(point.nodes for point, _ in states)) < plan.site.nodes:
            notes.append(f"The budget reaches {most} of the site's {plan.site.nodes} nodes on {target.name}.")
        given = {"compression": 505} | {k: v for k, v in plan.given.items() if k not in ("threads", "fill")}
        days = ", measured on " + " and ".join(sorted({entry["measured_on"] for entry in entries})) if entries else ""
        verdicts.append(f"{target.label} at {target.path or target.url}, with {text.settings(given)}{days}:")
        verdicts += [line for point, state in states for line in _verdict(point, state)]
    notes += [f"On this site {plan.site.caveat}, so this is no advice."] * bool(plan.site.caveat)
    used = f"Used {plan.amount(plan.spent)} of {plan.amount(plan.budget)}. The records are in {outdir}."
    report = "\n".join([used, *notes, *verdicts, ""])
    write_atomically(outdir / "tuning.txt", report)
    print(report, end="")
    return status
