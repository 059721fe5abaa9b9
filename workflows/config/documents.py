"""Reads a YAML file against one of the schemas in workflows/schemas/.

YAML's own guesses (`null`, `no`, `010`, `1:30`) are switched off: every scalar is read as text, and the schema says
what it means. The schema's `format` names a parser in values.py.
"""

import copy
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jsonschema

from . import values, yaml_file
from .errors import SweepError, suggest
from .schemas import schema

PACKAGE = Path(__file__).resolve().parent.parent
SCHEMA_VERSION = 1

Json = dict[str, Any]
Where = Sequence[str | int]
# Given a parent file and the file that extends it, returns what is inherited.
Inheritance = Callable[[Json, Json], Json]


def mistake(source: object, where: Where, problem: str) -> SweepError:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in where).removeprefix(".")
    return SweepError(f"{source}: {key}: {problem}" if key else f"{source}: {problem}")


def require_text(name: str, what: str) -> None:
    if yaml_file.NO_TEXT.search(name):
        raise SweepError(f"{what} {name!a} has a control character or is not UTF-8, which records cannot hold")


def home_expanded(name: str) -> Path:
    """A `~` that starts nobody's name stays."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def _spelling(word: str) -> str:
    return re.sub(r"[\s_-]+", "", word.lower())


def known_word(word: str, valid: Sequence[str]) -> str | None:
    """The one of `valid` that `word` is, whatever its letter case, dashes, underscores and spaces."""
    return word if word in valid else next((name for name in valid if _spelling(name) == _spelling(word)), None)


class _Converter:
    """Gives text the types that a schema asks for, and its keys and words their usual spelling."""

    def __init__(self, source: object, root: Json) -> None:
        self.source, self.root = source, root

    def convert(self, value: Any, rule: Json, where: Where) -> Any:
        if "$ref" in rule:
            rule = self.root["$defs"][rule["$ref"].rpartition("/")[2]]
        if rule.get("type") == "object":
            return self.mapping(value, rule, where)
        if rule.get("type") == "array":
            if isinstance(value, str) and rule.get("format") == "command":
                return self.parse(values.words, value, where)
            items = value if isinstance(value, list) else [value] if value else []
            converted = [self.convert(item, rule["items"], (*where, index)) for index, item in enumerate(items)]
            if groups := rule["items"].get("x-groups"):
                return [member for word in converted for member in groups.get(word, [word])]
            return converted
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, str):
            hint = "; several values belong under 'axes'" if isinstance(value, list) and "settings" in where else ""
            raise mistake(self.source, where, f"takes a single value{hint}")
        return self.scalar(value, rule, where)

    def scalar(self, text: str, rule: Json, where: Where) -> Any:
        if not text:
            raise mistake(self.source, where, "has no value")
        if word := known_word(text, [*rule.get("enum", ()), *rule.get("x-words", ()), *rule.get("x-groups", ())]):
            return word
        if "enum" in rule:
            raise mistake(self.source, where, f"'{text}' is not valid; {suggest(text, rule['enum'])}")
        parser = values.PARSERS.get(rule.get("format") or str(rule.get("type")))
        if parser not in (None, values.anything):
            text = text.strip()
        return self.parse(parser, text, where, rule.get("x-words", ())) if parser else text

    def parse(self, parser: Callable[[str], Any], text: str, where: Where, words: Sequence[str] = ()) -> Any:
        try:
            return parser(text)
        except ValueError as error:
            shown = text if len(text) <= 200 else f"{text[:40]}…"
            raise mistake(
                self.source, where, f"'{shown}' {error}" + "".join(f"; '{w}' also works" for w in words)
            ) from None

    def mapping(self, value: Any, rule: Json, where: Where) -> Json:
        if not isinstance(value := value or {}, dict):
            raise mistake(self.source, where, "takes lines of the form 'key: value'")
        properties = rule.get("properties", {})
        converted = {}
        for typed, item in value.items():
            key = known_word(typed, list(properties)) or typed  # So --direct-io is direct_io.
            patterns = [sub for pattern, sub in rule.get("patternProperties", {}).items() if re.search(pattern, key)]
            item_rule = properties.get(key) or (patterns[0] if patterns else rule.get("additionalProperties"))
            if not item_rule:
                hint = " Any other option of sheaf is written with its dashes." if "patternProperties" in rule else ""
                raise mistake(self.source, (*where, typed), f"unknown key; {suggest(typed, properties)}{hint}")
            if key in converted:
                raise mistake(self.source, (*where, typed), f"repeats the key '{key}'")
            converted[key] = self.convert(item, item_rule, (*where, key))
        return converted


def _with_defaults(value: Any, rule: Json, root: Json) -> Any:
    if "$ref" in rule:
        rule = root["$defs"][rule["$ref"].rpartition("/")[2]]
    if isinstance(value, list):
        return [_with_defaults(item, rule["items"], root) for item in value]
    if not isinstance(value, dict):
        return value
    properties = rule.get("properties", {})
    defaults = {key: copy.deepcopy(sub["default"]) for key, sub in properties.items() if "default" in sub}
    return {
        key: _with_defaults(item, sub, root) if (sub := properties.get(key) or rule["additionalProperties"]) else item
        for key, item in (value | {key: defaults[key] for key in defaults if key not in value}).items()
    }


def _merged(base: Json, changes: Json) -> Json:
    """Mappings merge key by key; lists and scalars are replaced."""
    both = {key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict)}
    return base | changes | {key: _merged(base[key], changes[key]) for key in both}


def convert(content: Json, kind: str, source: object) -> Json:
    return _Converter(source, schema(kind)).mapping(content, schema(kind), ())


def _is_further_word(error: jsonschema.ValidationError) -> bool:
    return isinstance(error.schema, dict) and error.instance in error.schema.get("x-words", ())


def validate(document: Json, kind: str, source: object) -> Json:
    """Returns `document` with the schema's defaults filled in."""
    root = schema(kind)
    errors = jsonschema.Draft202012Validator(root).iter_errors(document)
    error = jsonschema.exceptions.best_match(error for error in errors if not _is_further_word(error))
    if error:
        rule = error.schema if isinstance(error.schema, dict) else {}
        problem = f"'{error.instance}' {rule['x-problem']}" if "x-problem" in rule else error.message
        raise mistake(source, list(error.absolute_path), problem)
    return dict(_with_defaults(document, root, root))


def shipped(kind: str) -> list[str]:
    return sorted(path.stem for path in (PACKAGE / f"{kind}s").glob("*.yaml"))


def is_path(name: str) -> bool:
    return "/" in name or name.lower().endswith((".yaml", ".yml"))


def locate(name: str, kind: str, beside: Path) -> Path:
    """The file of a shipped site or experiment, or the file that `name` is a path to."""
    if is_path(name):
        return beside / home_expanded(name)
    if found := known_word(name, shipped(kind)):
        return PACKAGE / f"{kind}s" / f"{found}.yaml"
    raise SweepError(f"there is no {kind} '{name}'; {suggest(name, shipped(kind))} (a path to a .yaml file also works)")


def load(path: Path, kind: str, inherit: Inheritance | None = None, _seen: Sequence[Path] = ()) -> Json:
    """Reads a file and, through `extends`, those that it builds on."""
    if path.resolve() in _seen:
        raise mistake(path, ("extends",), "the files extend each other in a circle")
    require_text(path.stem, f"the name of the {kind}")
    content = yaml_file.read(path)
    if not isinstance(content, dict):
        raise mistake(path, (), "must consist of lines of the form 'key: value'")
    # The version comes first: a newer file's keys are no mistakes.
    version = next((value for key, value in content.items() if known_word(key, ["schema_version"])), SCHEMA_VERSION)
    if str(version).removesuffix(".0") != str(SCHEMA_VERSION):
        raise mistake(path, ("schema_version",), f"is {version}, and this release reads {SCHEMA_VERSION}")
    document = convert(content, kind, path)
    if inherit and "extends" in document:
        try:
            parent = locate(document["extends"], kind, path.parent)
        except SweepError as error:
            raise mistake(path, ("extends",), str(error)) from None
        document = _merged(inherit(load(parent, kind, inherit, (*_seen, path.resolve())), document), document)
    return validate(document, kind, path)
