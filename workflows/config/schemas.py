"""Completes the files in workflows/schemas/ with what sheaf says of its options, strategies and stores."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from analysis.records.description import CACHE_KINDS, OPTIONS, STORES, STRATEGIES, Option
from analysis.records.store import Json

# As the value of a parameter: leave it to the command.
UNSET = "default"

_FOLDER = Path(__file__).resolve().parents[1] / "schemas"
# In a schema's list, each of these words stands for all of its kind.
_LISTS = {"$strategies": list(STRATEGIES), "$stores": list(STORES), "$cache-kinds": CACHE_KINDS}


def _spelt_out(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _spelt_out(value) for key, value in part.items()}
    if isinstance(part, list):
        return [word for item in part for word in _LISTS.get(str(item), [_spelt_out(item)])]
    return part


def _rule(option: Option) -> Json:
    if option.type in ("switch", "text"):
        return {"type": "boolean" if option.type == "switch" else "string"}
    if option.type == "choice":
        return {"enum": [UNSET, *option.choices]}
    rule = {"format": option.type, "x-words": [UNSET, *option.choices]}
    # A value beyond sheaf's range fails its own points and no others, so the file is valid. The plan warns of it.
    return rule if option.least is None else rule | {"minimum": min(option.least, 1)}


def _listed(rules: Json) -> Json:
    return {name: {"type": "array", "minItems": 1, "items": rule} for name, rule in rules.items()}


@cache
def schema(kind: str) -> Json:
    loaded: Json = _spelt_out(yaml.safe_load((_FOLDER / f"{kind}.yaml").read_bytes()))
    if settings := loaded.get("$defs", {}).get("settings"):
        own = settings["properties"]
        own |= {key: _rule(option) | own.get(key, {}) for key, option in OPTIONS.items()}
        # An axis is a list of a setting's values, and a selector may also name what the planner adds.
        axes = {**settings, **{part: _listed(settings[part]) for part in ("properties", "patternProperties")}}
        derived = _listed(loaded["$defs"]["derived"]["properties"])
        loaded["$defs"] |= {"axes": axes, "selector": {**axes, "properties": axes["properties"] | derived}}
    return loaded
