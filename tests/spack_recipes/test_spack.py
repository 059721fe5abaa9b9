"""The Spack manifest and recipes agree with the project, and with what Spack is known to do."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from .recipes import OWN_PACKAGES, SOURCE, Recipe, Spec

MANIFEST = yaml.safe_load((SOURCE / "spack.yaml").read_text())
PINS = {spec.name: spec for spec in map(Spec.parse, MANIFEST["spack"]["specs"])}
OWN = {path.parent.name.replace("_", "-") for path in OWN_PACKAGES.glob("*/package.py")}
RECIPE = Recipe("sheaf")
NEEDS = {spec.name: spec for spec in reversed(RECIPE.dependencies())}
CMAKE = (SOURCE / "CMakeLists.txt").read_text()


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


def test_the_recipe_allows_no_major_version_that_cmake_refuses():
    cache = (Path(os.environ["SHEAF_BUILD"]) / "CMakeCache.txt").read_text()
    strict = []
    for name, major in re.findall(r"find_package\((\w+) (\d+)[\d.]* REQUIRED", CMAKE):
        folder = re.search(rf"^{name}_DIR:PATH=(/.*)", cache, re.MULTILINE)
        rules = Path(folder[1]).glob("*ConfigVersion.cmake") if folder else []
        if any("PACKAGE_FIND_VERSION_MAJOR" in path.read_text() for path in rules):
            strict.append(name)
            assert not NEEDS[name.lower().replace("_", "-")].allows(f"{int(major) + 1}.0.0"), name
    assert "XRootD" in strict


def test_the_recipe_asks_for_the_root_that_has_the_thread_pool():
    assert "Imt" in re.search(r"find_package\(ROOT .*", CMAKE)[0]
    assert "tbb" in NEEDS["root"].variants


def test_an_old_gcc_is_refused_with_the_version_that_is_needed():
    """Of a conflict, Spack prints the message and not the range."""
    least = int(re.search(r"GCC (\d+) or later", (SOURCE / "docs/install.md").read_text())[1])
    messages = {call.args[0].value: call.keywords[0].value.value for call in RECIPE.calls("conflicts")}
    assert f"GCC {least} or later" in messages[f"%gcc@:{least - 1}"]


def test_the_manifest_is_laid_out_as_spack_writes_it():
    """`spack change` keeps comments, but unindents lists, drops needless quotes and moves a comment behind a value."""
    lines = [line for line in (SOURCE / "spack.yaml").read_text().splitlines() if line.lstrip()[:1] not in ("", "#")]
    assert lines == yaml.dump(MANIFEST, sort_keys=False, width=1000).splitlines()


@pytest.mark.parametrize("left", ["spack.lock", ".spack-env/view", "build-linux-debian12-zen3-abc2345"])
def test_git_ignores_what_spack_leaves_in_the_checkout(left, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    shutil.copy(SOURCE / ".gitignore", tmp_path)
    subprocess.run(["git", "check-ignore", left], cwd=tmp_path, check=True)


def test_root_is_the_series_of_the_conda_environment():
    version = re.search(r"root_base=(\S+)", (SOURCE / "environment.yml").read_text())[1]
    series = version.rpartition(".")[0]
    assert NEEDS["root"].versions.endswith(f":{series}")
    assert PINS["root"].versions.startswith(series + ".")
    assert PINS["root"].variants["cxxstd"] == re.search(r"CMAKE_CXX_STANDARD (\d+)", CMAKE)[1]


def test_each_pin_is_one_version_that_the_own_recipes_allow():
    assert not [name for name, pin in PINS.items() if ":" in pin.versions]
    for name in OWN:
        for needed in Recipe(name).dependencies():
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
    foreign = {name.replace("_", "-") for name in imported - sys.stdlib_module_names - {"analysis", "workflows"}}
    assert "pandas" in foreign
    assert [name for name in foreign if not {name.lower(), f"py-{name}", f"py-py{name}"} & set(PINS)] == []


def test_the_pins_satisfy_pyproject():
    project = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]
    extras = [text for extra in project["optional-dependencies"].values() for text in extra]
    renamed = {"reframe-hpc": "reframe", "distributed": "py-dask"}
    for needed in map(Requirement, [f"python{project['requires-python']}", *project["dependencies"], *extras]):
        pin = PINS.get(renamed.get(needed.name, needed.name)) or PINS[f"py-{needed.name}"]
        assert pin.versions in needed.specifier, needed
