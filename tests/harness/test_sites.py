"""The shipped sites, what `auto` finds, and environments. Slurm, Spack and Apptainer are stand-in scripts here."""

import csv
import io
import json
import os
from types import SimpleNamespace

import psutil
import pytest

from workflows.config.errors import SweepError
from workflows.config.site import load_site
from workflows.planning.jobs import Order
from workflows.running import slurm
from workflows.services import programs

from .made_up import own, plan_of, write
from .sweeps import ONE_POINT, SITE


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a script on PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return lambda name, script: write(tmp_path / "bin" / name, f"#!/bin/bash\n{script}\n").chmod(0o755)


@pytest.mark.parametrize(
    ("variables", "path", "kind"),
    [
        ({}, None, "shared"),
        ({"SCRATCH": "/big/me"}, "/big/me", "lustre"),
        ({"SCRATCH": "/big/me", "SHEAF_SCRATCH": "/big/ceph/me"}, "/big/ceph/me", "cephfs"),
        ({"SCRATCH": "/bigger"}, "/bigger", "shared"),
    ],
)
def test_the_default_site_finds_its_scratch_folder(tmp_path, slurm_answers, monkeypatch, variables, path, kind):
    table = {"/": "ext4", "/big": "lustre", "/big/ceph": "ceph", "/bigger": "gpfs"}
    mounts = [SimpleNamespace(mountpoint=point, fstype=system) for point, system in table.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda **_: mounts)
    for name in ("SCRATCH", "SHEAF_SCRATCH"):
        monkeypatch.setenv(name, variables.get(name, ""))
    target = load_site("slurm", tmp_path).targets["scratch"]
    assert (target.path, target.kind) == (path or str(tmp_path), kind)


def test_vega_runs_the_papers_points_as_the_paper_asked_for_them(tmp_path, monkeypatch):
    with pytest.raises(SweepError, match=r"uses \$SHEAF_LUSTRE, which is not set"):
        load_site("vega", tmp_path)
    monkeypatch.setenv("SHEAF_LUSTRE", "/lustre/me")
    monkeypatch.setenv("SHEAF_CEPHFS", "/ceph/me")
    plan = plan_of(tmp_path, "aggregation-fig3", "vega")
    points = own(plan, "aggregation-fig3")
    assert {(point.target, point.not_run, *point.stand_ins) for point in points} == {("lustre", "")}
    largest = slurm.resources(Order(plan.jobs[-1], plan.site, tmp_path, 0, ""))
    assert [largest[key] for key in ("nodes", "tasks", "cpus_per_task", "mem_mb")] == [16, 2048, 2, 219346]


def test_the_daos_site_labels_its_stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("DAOS_POOL", "pool")
    monkeypatch.setenv("SHEAF_DFUSE", "/dfuse")
    plan = plan_of(tmp_path, "aggregation-fig3", "daos")
    assert plan.site.targets["daos"].url == "daos://pool/sheaf"
    runnable = [point for point in own(plan, "aggregation-fig3") if not point.not_run]
    assert {(p.nodes, *p.stand_ins) for p in runnable} == {
        (nodes, "DAOS through dfuse stands in for Lustre") for nodes in (1, 2, 4)
    }


def test_a_site_with_slurm_does_not_measure_on_the_login_node(sweep, monkeypatch):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    sweep.define(site=SITE + "nodes: {cores: 2}\nscheduler: {kind: slurm}")
    done = sweep.snakemake()
    assert done.returncode != 0
    assert "runs its jobs under Slurm; add --profile slurm" in done.stderr
    assert not sweep.store.root.exists()


def test_spack_is_asked_once_and_its_environment_surrounds_every_command(sweep, stand_in):
    calls = sweep.folder / "calls"
    stand_in("spack", f'echo "spack $*" >>"{calls}"; echo "export FROM_SPACK=yes;"')
    stand_in("traced", f'echo "$FROM_SPACK $2" >>"{calls}"; exec "$@"')
    environment = {"setup": "echo noise", "spack": "./my stack/spack.yaml", "wrapper": "traced"}
    sweep.define(ONE_POINT, SITE + f"environment: {json.dumps(environment)}")
    assert len(sweep.measure()) == 1
    activation = f"spack env activate --sh {sweep.folder / 'my stack'}"
    assert calls.read_text().splitlines() == [activation, "yes --version", "yes probe", "yes write", "yes verify"]


def test_a_spack_environment_that_is_missing_stops_the_sweep(sweep, stand_in):
    stand_in("spack", "echo \"==> Error: No such environment: '$4'\" >&2; exit 1")
    sweep.define(ONE_POINT, SITE + "environment: {spack: stack}")
    with pytest.raises(SweepError, match=r"stack cannot be activated: ==> Error: No such environment: 'stack'$"):
        sweep.measure()


def test_an_image_goes_inside_the_launcher_and_sees_the_targets(sweep, stand_in):
    calls = sweep.folder / "calls"
    note = f'printf "%s\\n" "$@" "$SLURM_PMIX_TMPDIR" >"{calls}"'
    stand_in("apptainer", note + '; until [[ $1 == *.sif ]]; do shift; done; exec "${@:2}"')
    sweep.define(ONE_POINT.replace("target: disk", "target: disk, ranks: 2").replace("local", "one-sided"))
    plain = sweep.orders()[0].job.tasks[0].point.id
    write(sweep.folder / "my site.yaml", SITE + "environment: {image: sheaf.sif}")
    with pytest.raises(SweepError, match=r"environment.image: .*sheaf.sif does not exist"):
        sweep.measure()

    (sweep.folder / "sheaf.sif").touch()
    (record,) = sweep.measure()
    assert record["point"] != plain
    assert " -n 2 apptainer --quiet exec " in record["provenance"]["command"]
    for place in (sweep.disk, sweep.store.root):
        assert ["--mount=type=bind", f"src={place}", f"dst={place}"] in csv.reader(io.StringIO(calls.read_text()))
    assert calls.read_text().endswith("\n/dev/shm\n")


def test_a_comma_in_a_mounted_path_is_quoted(tmp_path):
    (outdir := tmp_path / "a,b").mkdir()
    site = load_site(str(write(tmp_path / "mine.yaml", "extends: local\nenvironment: {image: .}")), outdir)
    assert f'--mount=type=bind,"src={outdir}","dst={outdir}"' in programs.program(site, "sheaf")
