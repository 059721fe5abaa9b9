"""Dependencies point one way, as docs/architecture.md lists them."""

import ast
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SOURCES = sorted(path for path in (CHECKOUT / "src").rglob("*") if path.suffix in (".cpp", ".hpp"))
# From the top. A folder may use those of the layers below.
LAYERS = [
    ["cli"],
    ["workloads"],
    ["sheaf/bindings"],
    ["sheaf", "sheaf/settings", "sheaf/write", "sheaf/input"],
    ["sheaf/cache"],
    ["sheaf/placement", "sheaf/objstore"],
    ["sheaf/remote"],
    ["sheaf/format", "sheaf/codec", "sheaf/storage"],
    ["sheaf/rootio"],
    ["sheaf/base"],
]
LEVELS = {folder: level for level, layer in enumerate(LAYERS) for folder in layer}
INSTALLED_BESIDE = {"sheaf/base/error.hpp", "sheaf/storage/layout.hpp"}


def folder_of(name):
    folders = Path(name).parts[:-1]
    return "/".join(folders[: 2 if folders[0] == "sheaf" else 1])


def includes():
    for path in SOURCES:
        for included in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            yield path.relative_to(CHECKOUT / "src").as_posix(), included


def test_no_folder_includes_one_above_it():
    pairs = list(includes())
    assert len(pairs) > 500
    assert [pair for pair in pairs if LEVELS[folder_of(pair[1])] < LEVELS[folder_of(pair[0])]] == []


def test_folders_of_one_layer_do_not_include_each_other():
    """The interface and its implementation do, as they are one part."""
    edges = {(folder_of(name), folder_of(included)) for name, included in includes()}
    assert {(a, b) for a, b in edges if a != b and LEVELS[a] == LEVELS[b] != LEVELS["sheaf"]} == set()
    assert {(a, b) for a, b in edges if a < b and (b, a) in edges and "sheaf" not in (a, b)} == set()


def test_workloads_use_the_public_headers_and_base():
    used = {folder_of(included) for name, included in includes() if folder_of(name) == "workloads"}
    assert used == {"workloads", "sheaf", "sheaf/base"}


def test_public_headers_include_only_what_is_installed():
    public = {name for name, _ in includes() if folder_of(name) == "sheaf" and name.endswith(".hpp")} | INSTALLED_BESIDE
    used = {included for name, included in includes() if name in public}
    assert {included for included in used if folder_of(included) != "sheaf"} == INSTALLED_BESIDE


def test_only_rootio_names_roots_internals_or_tests_its_version():
    telling = re.compile(r"ROOT::Internal|ROOT_VERSION|SHEAF_ROOT_640")
    assert {path.parent.name for path in SOURCES if telling.search(path.read_text())} == {"rootio"}


@pytest.mark.parametrize(
    ("package", "unknown"),
    [
        ("analysis", {"workflows", "sheaf", "ROOT"}),
        ("workflows", {"sheaf", "ROOT"}),
        ("python", {"analysis", "workflows"}),
    ],
)
def test_python_packages_know_only_those_below(package, unknown):
    imported = set()
    for path in (CHECKOUT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                imported.add(node.module.partition(".")[0])
    assert "pathlib" in imported
    assert imported & unknown == set()
