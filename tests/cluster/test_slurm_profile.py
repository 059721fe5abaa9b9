"""`snakemake --profile slurm`, in a copy of the checkout that has never run anything."""

import json
import os
import shutil
import subprocess
import time

import pytest

from analysis.store import Store
from tests.harness import faults
from tests.harness.made_up import write
from tests.harness.sweeps import CHECKOUT, statuses

from .login_node import SWEEP_SECONDS, run, snakemake, wait_until_idle


@pytest.fixture
def clone(tmp_path):
    for name in ("workflows", "analysis", "data", "paper"):
        shutil.copytree(CHECKOUT / name, tmp_path / name, symlinks=True)
    for name in ("Snakefile", "slurm"):
        shutil.copy(CHECKOUT / name, tmp_path, follow_symlinks=False)
    return tmp_path


def request_of(job):
    words = run("scontrol", "show", "--oneliner", "job", job).stdout.split()
    found = dict(word.split("=", 1) for word in words if "=" in word)
    return [found[key] for key in ("NodeList", "NumTasks", "CPUs/Task", "OverSubscribe", "TimeLimit", "MinMemoryNode")]


@pytest.mark.lengthy
def test_with_no_site_it_takes_slurms_defaults_and_says_so(clone, replicated):
    experiment = """
    workload: read
    settings: {target: scratch, entries: 20000, ranks_per_node: fill, alignment: 4k}
    variants:
      alone: {ranks_per_node: 1}
      cold: {nodes: 2}
      warm: {nodes: 2, page_cache: warm}
    """
    write(clone / "reads.yaml", experiment)
    command = [*snakemake(), "--config", "experiments=reads.yaml", "repeats=1"]
    env = os.environ | {"SHEAF_SCRATCH": "", "SCRATCH": str(replicated)}
    said = run(*command, cwd=clone, env=env, timeout=SWEEP_SECONDS).stderr
    assert "Site slurm at scale quick. No site was named" in said
    assert "2 jobs on up to 2 nodes of 2 cores in partition main" in said
    assert f"target scratch: CephFS at {replicated}" in said

    outdir = clone / "results/slurm-quick"
    records = {(r["result"]["nodes"], r["result"]["ranks"], r["page_cache"]): r for r in Store(outdir).records()}
    assert records.keys() == {(1, 1, "cold"), (2, 4, "cold"), (2, 4, "warm")}
    assert request_of(records[1, 1, "cold"]["provenance"]["job_id"])[1:] == ["1", "2", "NO", "00:10:00", "0"]
    assert request_of(records[2, 4, "cold"]["provenance"]["job_id"]) == ["node[1-2]", "4", "1", "NO", "00:10:00", "0"]
    for state, action in (("cold", "evict"), ("warm", "load")):
        log = (outdir / "logs" / f"{records[2, 4, state]['point']}.log").read_text()
        (line,) = (line for line in log.splitlines() if f"page_cache.py {action}" in line)
        assert line.startswith("$ srun --mpi=pmix -N 2 -n 2 ")
    assert (outdir / "report.html").exists()
    assert list(replicated.iterdir()) == []


@pytest.mark.lengthy
def test_a_preflight_shows_its_findings_on_the_login_node_and_each_once(clone, replicated):
    site = {"extends": "test-cluster", "targets": {"shared": {"kind": "cephfs", "path": str(replicated)}}}
    experiment = {"settings": {"nodes": 2, "entries": 10**10, "compression": "none"}, "ceilings": {"tools": []}}
    write(clone / "mine.yaml", json.dumps(site))
    write(clone / "huge.yaml", json.dumps(experiment | {"axes": {"strategy": ["send-metadata", "one-sided"]}}))
    config = ["--config", "site=mine.yaml", "experiments=huge.yaml"]
    said = run(*snakemake(), "preflight", *config, cwd=clone, status=1, timeout=SWEEP_SECONDS).stderr
    assert "preflight of shared: cephfs" in said
    assert said.count("are needed in") == said.count("failed, 2 point(s)") == 1


def test_a_cancelled_job_is_resumed(clone, replicated):
    """Under mpirun, which finds the second node only if the job has kept Slurm's variables."""
    site = {
        "extends": "test-cluster",
        "launcher": "mpirun --allow-run-as-root --bind-to none -n {ranks} --map-by ppr:{ranks_per_node}:node",
        "scheduler": {"memory": "2GiB"},
        "programs": {"sheaf": faults.SCRIPT},
        "targets": {"shared": {"kind": "cephfs", "path": str(replicated)}},
    }
    experiment = {
        "settings": {"nodes": 2, "entries": 20000, "cluster_size": "16k", "alignment": "4k"},
        "axes": {"strategy": ["send-metadata", "one-sided"]},
        "ceilings": {"tools": []},
    }
    write(clone / "two.yaml", json.dumps(experiment))
    store = Store(clone / "my $(results)")
    command = [
        *snakemake(),
        "--config",
        "site=mine.yaml",
        "experiments=two.yaml",
        "scale=smoke",
        f"outdir={store.root}",
    ]

    # With HANG set, a write hangs once there is a record.
    hang = f"if compgen -G {json.dumps(str(clone))}'/*/records/*/*.json'; then export FAULT=hang FAULT_IF=' write '; fi"
    write(clone / "mine.yaml", json.dumps(site | {"environment": {"setup": f"if [[ $HANG ]]; then {hang}; fi"}}))
    with subprocess.Popen(
        command, cwd=clone, env=os.environ | {"HANG": "1"}, stderr=subprocess.PIPE, text=True
    ) as first:
        deadline = time.monotonic() + SWEEP_SECONDS
        while not (list(store.records()) and list(replicated.glob("*/*.partial"))):
            assert first.poll() is None, first.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.2)
        (before,) = store.records()
        job = before["provenance"]["job_id"]
        assert request_of(job) == ["node[1-2]", "2", "2", "NO", "00:10:00", "2G"]
        comment = run("squeue", "--noheader", "--jobs", job, "--format=%k").stdout.strip()
        run("scancel", job)
        said = first.communicate(timeout=SWEEP_SECONDS)[1]
    assert first.returncode != 0
    assert "CANCELLED" in said
    assert "the same command runs what is missing" in said
    wait_until_idle()

    # As if Snakemake had been killed with a job in the queue.
    held = run("sbatch", "--parsable", "--hold", f"--comment={comment}", "--wrap=true").stdout.strip()
    refusal = run(*command, cwd=clone, status=1).stderr
    run("scancel", held)
    assert f"`scancel {held}`" in refusal

    run(*command, cwd=clone, timeout=SWEEP_SECONDS)
    (after,) = (record for record in store.records() if record != before)
    assert before in list(store.records())
    assert after["provenance"]["job_id"] != job
    assert (after["result"]["nodes"], after["verified"]) == (2, True)
    log = (store.root / "logs" / f"{after['point']}.log").read_text()
    assert [line.split()[1] for line in log.splitlines() if " verify " in line] == ["mpirun"]
    assert statuses(store.root) == {"two": "measured"}
    assert list(replicated.iterdir()) == []


def test_a_site_without_a_scheduler_is_refused(clone):
    said = run(*snakemake(), "--config", "site=local", "experiments=threads-fig3", cwd=clone, status=1).stderr
    assert "site local has no scheduler" in said
