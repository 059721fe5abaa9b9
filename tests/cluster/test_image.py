"""The Apptainer image that `./run image` built, under the host's launchers."""

import json
import os
import shutil

import pytest

from analysis.records.store import Store
from tests.command.support import SOURCE, assert_each_event_once
from tests.harness import made_up
from tests.harness.sweeps import statuses

from .login_node import run, snakemake

LAUNCHERS = {
    "mpirun": ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", "2"],
    "srun": ["env", "SLURM_PMIX_TMPDIR=/dev/shm", "srun", "-N2"],
}

pytestmark = pytest.mark.skipif("SHEAF_IMAGE" not in os.environ, reason="SHEAF_IMAGE names no image from ./run image")


@pytest.fixture
def apptainer(monkeypatch):
    """Makes the command line of `apptainer exec` up to the image."""
    ask = 'SHEAF_SOURCE=$0; source "$0/scripts/environment.sh"; printf %s "$SHEAF_TOOLS"'
    tools = run("bash", "-c", ask, SOURCE).stdout
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tools}/apptainer/bin")
    monkeypatch.setenv("APPTAINER_DROP_CAPS", "CAP_SYS_RESOURCE")
    assert shutil.which("apptainer")
    return lambda *options: ["apptainer", "exec", *options, os.environ["SHEAF_IMAGE"]]


@pytest.mark.parametrize(("launcher", "nodes"), [("mpirun", 1), ("srun", 2)])
def test_two_containers_write_one_file(apptainer, replicated, launcher, nodes):
    write = ["sheaf", "write", "-o", "out.root", "--entries=1000", "--json", "out.json"]
    run(*LAUNCHERS[launcher], *apptainer("--bind", replicated), *write, cwd=replicated)
    record = json.loads((replicated / "out.json").read_text())
    assert (record["ranks"], record["nodes"], record["layout"]["file_system"]) == (2, nodes, "cephfs")
    assert_each_event_once(replicated / "out.root", 2000)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_cleanenv_fails_before_writing(apptainer, tmp_path, launcher):
    write = ["sheaf", "write", "-o", tmp_path / "out.root", "--entries=1000"]
    error = run(*LAUNCHERS[launcher], *apptainer("--cleanenv", "--bind", tmp_path), *write, status=1).stderr
    assert "no --cleanenv" in error
    assert not list(tmp_path.iterdir())


def test_a_site_runs_its_jobs_in_the_image_under_srun(apptainer, replicated, tmp_path):
    site = {"extends": "test-cluster", "environment": {"image": os.environ["SHEAF_IMAGE"]}}
    site["targets"] = {"shared": {"kind": "cephfs", "path": str(replicated)}}
    experiment = {"settings": {"nodes": 2, "ranks_per_node": 2, "entries": 20000, "alignment": "4k"}}
    experiment |= {"axes": {"strategy": ["send-metadata", "one-sided"]}, "ceilings": {"tools": ["fio"]}}
    made_up.write(tmp_path / "mine.yaml", json.dumps(site))
    made_up.write(tmp_path / "two.yaml", json.dumps(experiment))
    config = ["site=mine.yaml", "experiments=two.yaml", "scale=smoke", "outdir=out"]
    run(*snakemake(SOURCE), "--config", *config, cwd=tmp_path, timeout=900)

    records = list(Store(tmp_path / "out").records())
    assert {record["tool"] for record in records} == {"sheaf", "fio"}
    assert all(" apptainer --quiet exec " in f" {record['provenance']['command']}" for record in records)
    results = [(r["result"]["nodes"], r["result"]["ranks"], r["verified"]) for r in records if r["tool"] == "sheaf"]
    assert results == [(2, 4, True)] * 2


def test_the_smoke_sweep_needs_no_checkout(apptainer, tmp_path):
    isolated = apptainer("--cleanenv", "--no-home", "--bind", tmp_path)
    chosen = "--experiments=aggregation-fig3,threads-fig3,cache-table1,cache-fig4"
    run(
        *isolated,
        "sheaf-sweep",
        "run",
        "--site=local",
        "--scale=smoke",
        chosen,
        "--outdir=out",
        cwd=tmp_path,
        timeout=900,
    )
    assert list(statuses(tmp_path / "out").values()) == ["measured"] * 4
    assert (tmp_path / "out/report.html").stat().st_size > 0
