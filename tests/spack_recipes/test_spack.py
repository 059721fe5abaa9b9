"""The Spack manifest and recipes agree with the project and, given checkouts of them, with Spack's own data."""

import ast
import json
import os
import re
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest
import yaml
from packaging.requirements import Requirement

from .recipes import OWN_PACKAGES, SOURCE, Recipe, Spec

MANIFEST = yaml.safe_load((SOURCE / "spack.yaml").read_text())
SITE = yaml.safe_load((SOURCE / "spack/site.example.yaml").read_text())
PINS = {spec.name: spec for spec in map(Spec.parse, MANIFEST["spack"]["specs"])}
OWN = {path.parent.name.replace("_", "-") for path in OWN_PACKAGES.glob("*/package.py")}
RECIPE = Recipe("sheaf", [OWN_PACKAGES])
NEEDS = {spec.name: spec for spec in reversed(RECIPE.dependencies())}
CMAKE = (SOURCE / "CMakeLists.txt").read_text()
VIRTUAL = {"c", "cxx", "mpi"}


def checkout(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} names no checkout; docs/spack.md says how to make one")
    return Path(os.environ[variable])


def test_the_recipe_sets_exactly_the_options_that_cmake_has():
    defined = RECIPE.declared("self.define") + RECIPE.declared("self.define_from_variant")
    assert sorted(defined) == sorted(re.findall(r"^option\((\w+)", CMAKE, re.MULTILINE))
    assert {call.args[1].value for call in RECIPE.calls("self.define_from_variant")} <= set(RECIPE.declared("variant"))


def test_the_recipe_depends_on_what_cmake_looks_for():
    least = dict(re.findall(r"find_package\((\w+) ([\d.]+) REQUIRED", CMAKE))
    least["cmake"] = re.search(r"cmake_minimum_required\(VERSION ([\d.]+)", CMAKE)[1]
    for name, version in least.items():
        assert NEEDS[name.lower().replace("_", "-")].versions.partition(":")[0] == version
    assert set(re.findall(r"find_plain_library\((\w+)", CMAKE)) <= set(NEEDS)


def test_root_is_the_series_of_the_conda_environment():
    version = re.search(r"root_base=(\S+)", (SOURCE / "environment.yml").read_text())[1]
    series = version.rpartition(".")[0]
    assert NEEDS["root"].versions.endswith(f":{series}")
    assert PINS["root"].versions.startswith(series + ".")
    assert PINS["root"].variants["cxxstd"] == re.search(r"CMAKE_CXX_STANDARD (\d+)", CMAKE)[1]


def test_each_pin_is_one_version_that_the_own_recipes_allow():
    assert not [name for name, pin in PINS.items() if ":" in pin.versions]
    for name in OWN:
        for needed in Recipe(name, [OWN_PACKAGES]).dependencies():
            assert needed.name not in PINS or needed.allows(PINS[needed.name].versions), (name, needed)


def test_the_slurm_plugin_is_the_one_that_the_cluster_tests_run():
    tested = re.search(r"^snakemake-executor-plugin-slurm==(\S+)", (SOURCE / "requirements.txt").read_text(), re.M)[1]
    assert PINS["py-snakemake-executor-plugin-slurm"].versions == tested


def test_all_that_the_workflow_imports_is_pinned():
    folders = ["analysis", "reframe", "workflows"]
    imported = set()
    for path in (path for folder in folders for path in (SOURCE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                imported.add(node.module.split(".")[0])
    foreign = imported - sys.stdlib_module_names - {"analysis", "workflows"}
    assert "pandas" in foreign
    assert [name for name in foreign if not {name.lower(), f"py-{name}", f"py-py{name}"} & set(PINS)] == []


def test_the_pins_satisfy_pyproject():
    project = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]
    extras = [text for extra in project["optional-dependencies"].values() for text in extra]
    renamed = {"reframe-hpc": "reframe", "distributed": "py-dask"}
    for needed in map(Requirement, [f"python{project['requires-python']}", *project["dependencies"], *extras]):
        pin = PINS.get(renamed.get(needed.name, needed.name)) or PINS[f"py-{needed.name}"]
        assert pin.versions in needed.specifier, needed


@pytest.mark.parametrize(("document", "schema"), [(MANIFEST, "spack"), (SITE, "packages")], ids=["manifest", "site"])
def test_spacks_schema_accepts_it(document, schema):
    jsonschema.validate(document, json.loads((checkout("SHEAF_SPACK_SCHEMAS") / f"schemas/{schema}.json").read_text()))


def test_spack_has_each_package_version_and_variant():
    folders = [OWN_PACKAGES, checkout("SHEAF_SPACK_PACKAGES") / "repos/spack_repo/builtin/packages"]
    specs = [*PINS.values(), *(spec for name in OWN for spec in Recipe(name, [OWN_PACKAGES]).dependencies())]
    specs += [Spec.parse(f"{name} {entry['prefer'][0]}") for name, entry in MANIFEST["spack"]["packages"].items()]
    for entry in SITE["packages"].values():  # An external package may have any version.
        specs.append(Spec.parse(re.sub(r"@\S+", "", entry["externals"][0]["spec"])))
    for spec in specs:
        if spec.name in VIRTUAL:
            continue
        recipe = Recipe(spec.name, folders)
        # Spack does not concretize to a deprecated version.
        assert any(map(spec.allows, set(recipe.declared("version")) - recipe.deprecated())), spec
        assert set(spec.variants) <= set(recipe.declared("variant")), spec
        assert all(f'"{value}"' in recipe.text for value in spec.variants.values() if value), spec
