"""The C++ sources lie and depend on each other as docs/architecture.md says."""

import re
from collections import Counter
from pathlib import Path

SRC = Path(__file__).parents[2] / "src"
PUBLIC = SRC / "include"
SOURCES = sorted(path for path in SRC.rglob("*") if path.suffix in (".cpp", ".hpp"))
# From the top. A folder may use those of the lines below it, and no other.
LAYERS = [
    "cli",
    "cli/common",
    "baselines",
    "baselines/importer",
    "workloads/synthetic workloads/copy workloads/generate workloads/skim workloads/simulate",
    "workloads/common",
    "sheaf/bindings sheaf/tools",
    "sheaf/tasks",
    "sheaf/write",
    "sheaf/read",
    "sheaf/trees",
    "sheaf/cache sheaf/merge",
    "sheaf/placement sheaf/objstore sheaf/fill",
    "sheaf/format sheaf/codec sheaf/remote",
    "sheaf/storage sheaf/rootio sheaf/settings",
    "sheaf/base",
]
LEVELS = {folder: level for level, layer in enumerate(LAYERS) for folder in layer.split()}


def included_by(path):
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    return [PUBLIC / name if (PUBLIC / name).exists() else SRC / name for name in names]


def folder_of(path):
    """A public header belongs where it is implemented or, without a source, with the highest that it includes."""
    if not path.is_relative_to(PUBLIC):
        return "/".join(path.relative_to(SRC).parent.parts[:2])
    parts = list(SRC.glob(f"sheaf/*/{path.stem}.cpp")) or included_by(path)
    return min(map(folder_of, parts), key=LEVELS.get, default="sheaf/base")


def test_every_source_is_in_a_folder_of_the_design():
    assert {folder_of(path) for path in SOURCES} == set(LEVELS)
    assert [path for path in (SRC / "sheaf").iterdir() if not path.is_dir()] == []
    assert {(path.parent, path.suffix) for path in PUBLIC.rglob("*") if path.is_file()} == {(PUBLIC / "sheaf", ".hpp")}


def test_a_folder_includes_only_those_below_it():
    pairs = [(path, included) for path in SOURCES for included in included_by(path)]
    assert len(pairs) > 500
    crossing = [(a, b) for a, b in pairs if folder_of(a) != folder_of(b)]
    assert [(a, b) for a, b in crossing if LEVELS[folder_of(b)] <= LEVELS[folder_of(a)]] == []


def test_workloads_other_than_copy_use_the_library_through_its_public_headers_and_base():
    workloads = [path for path in SOURCES if folder_of(path).startswith("workloads/") and path.parent.name != "copy"]
    used = {included for path in workloads for included in included_by(path)}
    assert {folder_of(path) for path in used if path.is_relative_to(SRC / "sheaf")} == {"sheaf/base"}


def test_public_headers_include_only_each_other():
    assert {included.parent for path in PUBLIC.rglob("*.hpp") for included in included_by(path)} == {PUBLIC / "sheaf"}


def test_only_rootio_names_roots_internals_and_nothing_asks_for_its_version():
    def folders_with(pattern):
        return {folder_of(path) for path in SOURCES if re.search(pattern, path.read_text())}

    assert folders_with(r"ROOT::Internal|SHEAF_ROOT_") == {"sheaf/rootio"}
    assert folders_with(r"ROOT_VERSION\(") == set()


def test_no_two_headers_define_types_of_one_name():
    """The linker would take the functions of one for both, in silence."""
    names = []
    for text in (path.read_text() for path in SOURCES if path.suffix == ".hpp"):
        space = None
        for opened, name in re.findall(
            r"^namespace (\S+) \{|^(?:class|struct) (\w+)\b[^;:\n]*(?:: [^;\n]*)?\{", text, re.MULTILINE
        ):
            space = opened or space
            names += [(space, name)] * bool(name)
    assert len(names) > 200
    assert [name for name, count in Counter(names).items() if count > 1] == []
