"""The options of one sweep, from `snakemake --config`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import documents
from .errors import SweepError


@dataclass(frozen=True)
class Options:
    site: str
    scale: str
    experiments: list[str]
    outdir: Path
    seed: int
    other_builds: str
    beside: list[Path]
    repeats: int | None = None
    max_repeats: int | None = None
    calibration: Path | None = None


def parse_options(config: Mapping[str, Any]) -> Options:
    """Opens no site and no experiment, so that figures can be redrawn where neither exists."""
    # Snakemake has already guessed types; the schema wants the text.
    typed = {key: [str(v) for v in value] if isinstance(value, list) else str(value) for key, value in config.items()}
    found = documents.validate(documents.convert(typed, "options", "--config"), "options", "--config")
    names = [name.strip() for item in found["experiments"] for name in item.split(",") if name.strip()]
    if found.get("max_repeats", found.get("repeats", 0)) < found.get("repeats", 0):
        raise SweepError("--config: max_repeats is below repeats")
    site = found["site"]
    site_name = Path(site).stem if documents.is_path(site) else site.lower()
    found.setdefault("outdir", f"results/{site_name}-{found['scale']}")
    for key in found.keys() & {"outdir", "calibration"}:
        found[key] = Path(found[key]).expanduser().resolve()
    found["beside"] = [Path(name).expanduser().resolve() for item in found["beside"] for name in item.split(",")]
    found["experiments"] = [] if names == ["all"] else names
    return Options(**found)
