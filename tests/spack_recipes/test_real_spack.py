"""Spack itself reads the manifest. It needs GCC 13 or later among its compilers, and fetches its own recipes."""

import json
import os
import shutil
import subprocess

import pytest

from .recipes import SOURCE

pytestmark = pytest.mark.skipif("SHEAF_SPACK" not in os.environ, reason="SHEAF_SPACK names no spack command")


@pytest.fixture
def spack(tmp_path):
    """Runs Spack on a copy of the manifest, with the example as the site's file."""
    shutil.copy(SOURCE / "spack.yaml", tmp_path)
    shutil.copytree(SOURCE / "spack", tmp_path / "spack")
    shutil.copy(SOURCE / "spack/site.example.yaml", tmp_path / "spack/site.yaml")
    return lambda *arguments: subprocess.run([os.environ["SHEAF_SPACK"], "-e", tmp_path, *arguments], check=True)


def test_changing_a_version_changes_one_line(spack, tmp_path):
    spack("change", "openmpi@5.0.3")
    before, after = ((folder / "spack.yaml").read_text().splitlines() for folder in (SOURCE, tmp_path))
    assert [new for old, new in zip(before, after, strict=True) if old != new] == ["  - openmpi@5.0.3 fabrics=ucx"]


def test_the_manual_s_changes_have_a_solution(spack, tmp_path):
    for change in ("openmpi@5.0.3", "ior+lustre", "sheaf+rados"):
        spack("change", change)
    spack("concretize")
    nodes = {
        node["name"]: node for node in json.loads((tmp_path / "spack.lock").read_text())["concrete_specs"].values()
    }
    assert nodes["sheaf"]["parameters"]["dev_path"] == str(tmp_path)
    assert nodes["xrootd"]["version"].startswith("5.")
    assert nodes["py-snakemake-executor-plugin-slurm"]["namespace"] == "sheaf"
    assert [name for name in ("openmpi", "lustre", "ceph") if "external" not in nodes[name]] == []
