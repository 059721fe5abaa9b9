"""Reads Spack's specs and recipes as text, since Spack itself cannot be installed from a package registry."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).parents[2]
OWN_PACKAGES = SOURCE / "spack/spack_repo/sheaf/packages"


@dataclass
class Spec:
    name: str
    versions: str
    variants: dict[str, str | None]

    @classmethod
    def parse(cls, text):
        name, versions, rest = re.fullmatch(r"([\w-]*)(?:@(\S+))?(.*)", text).groups()
        found = re.findall(r"[+~]([\w-]+)|([\w-]+)=(\S+)", rest)
        return cls(name, versions or ":", {switch or key: value or None for switch, key, value in found})

    def allows(self, version):
        """Spack's ranges: both ends are included, and 6.40 stands for every 6.40.x."""

        def numbers(text):
            return [int(number) for number in re.findall(r"\d+", text)]

        def within(low, colon, high):
            high = numbers(high if colon else low)
            return numbers(low) <= numbers(version) and numbers(version)[: len(high)] <= high

        if not version[0].isdigit():
            return self.versions in (version, ":")
        return any(within(*part.partition(":")) for part in self.versions.split(","))


class Recipe:
    """A package.py, together with those that it derives from."""

    def __init__(self, name, folders):
        paths = [folder / name.replace("-", "_") / "package.py" for folder in folders]
        found = [path for path in paths if path.exists()]
        assert found, f"there is no package {name}"
        self.text = found[0].read_text()
        for base in re.findall(r"from (?:spack_repo\.builtin\.packages\.|\.\.)(\w+)", self.text):
            if (path := folders[-1] / base / "package.py").exists():
                self.text += path.read_text()

    def calls(self, directive):
        nodes = ast.walk(ast.parse(self.text))
        calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == directive]
        return [call for call in calls if call.args and isinstance(call.args[0], ast.Constant)]

    def declared(self, directive):
        return [call.args[0].value for call in self.calls(directive)]

    def deprecated(self):
        """The versions marked so, one by one or by an enclosing `with default_args(deprecated=True)`."""

        def marked(node):
            calls = [item.context_expr for item in node.items] if isinstance(node, ast.With) else [node]
            keywords = [keyword for call in calls if isinstance(call, ast.Call) for keyword in call.keywords]
            return "deprecated=True" in map(ast.unparse, keywords)

        lines = set()
        for node in filter(marked, ast.walk(ast.parse(self.text))):
            lines.update(range(node.lineno, node.end_lineno + 1))
        return {call.args[0].value for call in self.calls("version") if call.lineno in lines}

    def dependencies(self):
        return [Spec.parse(text) for text in self.declared("depends_on")]
