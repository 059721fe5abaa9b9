"""Reads Spack's specs and recipes as text, so that the everyday tests need no Spack."""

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
    """One of sheaf's own package.py files."""

    def __init__(self, name):
        self.text = (OWN_PACKAGES / name.replace("-", "_") / "package.py").read_text()

    def calls(self, directive):
        nodes = ast.walk(ast.parse(self.text))
        calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == directive]
        return [call for call in calls if call.args and isinstance(call.args[0], ast.Constant)]

    def declared(self, directive):
        return [call.args[0].value for call in self.calls(directive)]

    def dependencies(self):
        return [Spec.parse(text) for text in self.declared("depends_on")]
