"""Reads YAML with every scalar as text, and within limits that no real site or experiment reaches."""

import re
from pathlib import Path
from typing import Any

import yaml

from .errors import SweepError

_MOST_BYTES = 4 << 20
_MOST_VALUES = 50_000
_MOST_DEPTH = 40
# No path, command or figure can hold these. Python puts a surrogate for each byte of a name that is not UTF-8.
NO_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _problem(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Loader(yaml.BaseLoader):
    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = self._values = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """An alias counts as all that it stands for."""
        before, mark = self._values, self.get_mark()
        if self._depth == _MOST_DEPTH:
            raise _problem(f"is nested more than {_MOST_DEPTH} levels deep", mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        self._values = before + self._sizes.setdefault(node, self._values - before + 1)
        if self._values > _MOST_VALUES:
            raise _problem(f"the file has more than {_MOST_VALUES:,} values", mark)
        return node

    def construct_scalar(self, node: yaml.ScalarNode) -> str:
        """Only quotation marks keep blanks at the ends. JSON writes some characters as two escapes."""
        text = str(super().construct_scalar(node))
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if found := NO_TEXT.search(text):
            raise _problem(f"{found[0]!a} cannot be part of a name or a text", node.start_mark)
        return text if node.style in ("'", '"') else text.strip()

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuses a repeated key, which YAML would let win silently, and merges `<<: *anchor`."""
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise _problem(f"the key '{key.value}' appears twice", key.start_mark)
            seen.add(key.value)
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping


def read(path: Path) -> Any:
    try:
        with path.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise SweepError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > _MOST_BYTES:
        raise SweepError(f"{path}: is larger than {_MOST_BYTES >> 20} MiB, which no site or experiment is")
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "; indent with spaces" if "\\t" in str(error.problem) else ""
        if "\u00a0".encode() in content:
            hint += "; the file has no-break spaces, as text copied from a web page does, and YAML needs plain ones"
        raise SweepError(f"{path}: {line}{error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError):
        raise SweepError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
