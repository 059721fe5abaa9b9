"""The options of one sweep, from `snakemake --config`."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import documents
from .errors import SweepError
from .site import name_of_site

_LISTS = ("experiments", "beside", "places", "given")
_NAMES = ("site", "outdir", "calibration", *_LISTS)


@dataclass(frozen=True)
class Options:
    site: str
    scale: str
    experiments: list[str]
    outdir: Path
    seed: int
    other_builds: str
    beside: list[Path]
    again: bool
    confirmed: bool
    places: list[str]
    given: list[str]
    install: bool
    budget: tuple[float, bool] | None = None
    repeats: int | None = None
    max_repeats: int | None = None
    calibration: Path | None = None


def as_typed(config: Mapping[str, Any], entries: Iterable[str]) -> dict[str, Any]:
    """Snakemake reads each of the `entries` of --config as a number or as YAML. This gives names their text back."""
    typed = dict(config)
    for entry in entries:
        key, _, text = entry.partition("=")
        if key in _NAMES and not (key in _LISTS and isinstance(config[key], list) and not os.path.lexists(text)):
            # What is not on the command line comes from a profile, and Snakemake may have put it in quotes.
            typed[key] = text if any(word.endswith(entry) for word in sys.argv) else text.strip("'\"")
    for key in (key for key in _NAMES if key in typed):
        names = typed[key] if key in _LISTS and isinstance(typed[key], list) else [typed[key]]
        if not all(isinstance(name, str) for name in names):
            raise SweepError(f"{key}: YAML has made {typed[key]!r} of this name; put it in quotes")
    return typed


def _split(items: list[str]) -> list[str]:
    """At commas, except those in the path of something that exists."""
    names = []
    for item in items:
        parts = item.split(",")
        while parts:
            joined = (",".join(parts[:count]) for count in range(len(parts), 0, -1))
            name = next((name for name in joined if os.path.lexists(documents.home_expanded(name))), parts[0].strip())
            names.append(name)
            del parts[: name.count(",") + 1]
    return list(filter(None, names))


def parse_options(config: Mapping[str, Any]) -> Options:
    """Opens no site and no experiment, so that figures can be redrawn where neither exists."""
    # Snakemake has guessed the types of the values that are no names; the schema wants the text.
    typed = {key: [str(v) for v in value] if isinstance(value, list) else str(value) for key, value in config.items()}
    found = documents.validate(documents.convert(typed, "options", "--config"), "options", "--config")
    names = _split(found["experiments"])
    if found.get("max_repeats", found.get("repeats", 0)) < found.get("repeats", 0):
        raise SweepError("--config: max_repeats is below repeats")

    if "outdir" not in found:
        found["outdir"] = f"results/{name_of_site(found['site'])}-{'tune' if 'budget' in found else found['scale']}"
    for key in found.keys() & {"outdir", "calibration"}:
        found[key] = documents.home_expanded(found[key]).resolve()
    documents.require_text(str(found["outdir"]), "the outdir")
    found["beside"] = [documents.home_expanded(name).resolve() for name in _split(found["beside"])]
    found["places"], found["given"] = _split(found["places"]), _split(found["given"])
    found["experiments"] = [] if names == ["all"] else names
    return Options(**found)
