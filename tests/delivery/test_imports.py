"""Python's imports point one way, as docs/architecture.md lists them. Those inside functions count too."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
# From the top. A part may use those of the layers below, and none of its own layer.
LAYERS = [
    ["workflows.command", "workflows.__main__"],
    ["workflows.session"],
    ["workflows.nightly", "workflows.steps"],
    ["workflows.tuning"],
    ["workflows.check"],
    ["workflows.running"],
    ["workflows.planning"],
    ["workflows.services"],
    ["workflows.config"],
    ["analysis.__main__"],
    ["analysis.render"],
    ["analysis.findings"],
    ["analysis.records"],
]
LEVELS = {part: level for level, layer in enumerate(LAYERS) for part in layer}


def imports_of(*packages, folder=CHECKOUT):
    """Each module of the packages, with the modules that it imports."""
    files = {
        ".".join(path.relative_to(folder).with_suffix("").parts): path
        for package in packages
        for path in (folder / package).rglob("*.py")
    }
    found = {name.removesuffix(".__init__"): set() for name in files}
    for name, path in files.items():
        imported = found[name.removesuffix(".__init__")]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                imported |= {inner if (inner := f"{source}.{a.name}") in found else source for a in node.names}
    return found


def part_of(module):
    return ".".join(module.split(".")[:2])


def upward(imports):
    return sorted(
        (module, imported)
        for module, all_imported in imports.items()
        for imported in all_imported & imports.keys()
        if part_of(module) != part_of(imported) and LEVELS[part_of(imported)] <= LEVELS[part_of(module)]
    )


@pytest.fixture(scope="module")
def harness():
    return imports_of("analysis", "workflows")


@pytest.fixture(scope="module")
def module():
    return imports_of("sheaf", folder=CHECKOUT / "python")


def test_every_file_belongs_to_a_layer(harness):
    assert set(map(part_of, harness)) == {"analysis", "workflows", *LEVELS}


def test_no_part_imports_one_above_or_beside_it(harness):
    assert upward(harness) == []


def test_an_upward_import_inside_a_function_would_be_found(tmp_path):
    sources = {
        "planning/plan": "def late():\n from ..running import job",
        "running/job": "import workflows.planning.plan",
    }
    for name, text in sources.items():
        (tmp_path / "workflows" / name).parent.mkdir(parents=True)
        (tmp_path / f"workflows/{name}.py").write_text(text)
    assert upward(imports_of("workflows", folder=tmp_path)) == [("workflows.planning.plan", "workflows.running.job")]


def test_no_modules_import_each_other_in_a_circle(harness, module):
    order = list(graphlib.TopologicalSorter(harness | module).static_order())
    assert order.index("analysis.records.store") < order.index("workflows.command")


def test_the_harness_and_the_module_do_not_know_each_other(harness, module):
    def packages(imports):
        return {name.partition(".")[0] for imported in imports.values() for name in imported}

    assert packages(harness) & {"pathlib", "sheaf", "ROOT"} == {"pathlib"}
    assert packages(module) & {"pathlib", "analysis", "workflows"} == {"pathlib"}
