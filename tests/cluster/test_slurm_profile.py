"""`snakemake --profile slurm`, in a copy of the checkout that has never run anything."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from analysis.records.store import Store
from tests.harness import faults
from tests.harness.made_up import write
from tests.harness.sweeps import CHECKOUT, ODD, statuses

from .login_node import (
    SWEEP_SECONDS,
    WITHOUT_ACCOUNTING,
    job_facts,
    preempt,
    run,
    running_job,
    snakemake,
    wait_for,
    wait_until_idle,
)


@pytest.fixture
def clone(tmp_path):
    (folder := tmp_path / "bob's %j #1").mkdir()
    for name in ("workflows", "analysis", "data", "paper"):
        shutil.copytree(CHECKOUT / name, folder / name, symlinks=True)
    for name in ("Snakefile", "slurm"):
        shutil.copy(CHECKOUT / name, folder, follow_symlinks=False)
    return folder


def request_of(job):
    found = job_facts(job)
    return [found[key] for key in ("NodeList", "NumTasks", "CPUs/Task", "OverSubscribe", "TimeLimit", "MinMemoryNode")]


class Sweep(subprocess.Popen):
    def last_words(self):
        return self.poll() is not None and self.communicate()[1]

    def said(self, status):
        said = self.communicate(timeout=SWEEP_SECONDS)[1]
        assert self.returncode == status, said
        return said


@contextlib.contextmanager
def started(command, folder, **variables):
    with Sweep(command, cwd=folder, env=os.environ | variables, stderr=subprocess.PIPE, text=True) as sweep:
        try:
            yield sweep
        finally:
            sweep.kill()


def test_the_bare_profile_keeps_to_slurms_limits_and_outlasts_a_requeue(clone, emptied_queue):
    """In a hidden partition that gives two nodes or none, each with three of its four cores, of two threads."""
    for shipped in (clone / "workflows/experiments").iterdir():  # They would take hours.
        shipped.unlink()
    experiment = """
    settings: {target: scratch, entries: 2000, ranks_per_node: 2, strategy: one-sided}
    axes: {nodes: [1, 3]}
    repeats: {min: 1, max: 1}
    ceilings: {tools: []}
    """
    write(clone / "workflows/experiments/small.yaml", experiment)
    (clone / "bin").mkdir()
    writing = shlex.quote(str(clone / "writing"))
    hang = f"[ $1 != write ] || [ $SLURM_RESTART_COUNT ] || {{ touch {writing}; sleep 400; }}"
    write(clone / "bin/sheaf", f'#!/bin/sh\n{hang}\nexec {shlex.quote(shutil.which("sheaf"))} "$@"').chmod(0o755)
    variables = {"PATH": f"{clone / 'bin'}:{os.environ['PATH']}", "SHEAF_SCRATCH": "", "SCRATCH": ""}
    variables |= {"SBATCH_PARTITION": "strict", "SBATCH_QOS": "requeued", "SBATCH_ACCOUNT": "guests"}

    with started(["snakemake", "--profile", "slurm"], clone, **variables) as sweep:
        wait_for((clone / "writing").exists, "the first write", sweep.last_words)
        preempt(job := running_job(sweep.last_words))
        run("scontrol", "update", f"job={job}", "StartTime=now+2")  # Slurm would wait for two minutes.
        said = sweep.said(status=0)
    assert "1 job on up to 2 nodes of 3 cores in partition strict" in said
    outdir = clone / "results/slurm-quick"
    (record,) = Store(outdir).records()
    assert (record["result"]["nodes"], record["result"]["ranks"], record["verified"]) == (1, 2, True)
    assert Store(outdir).problems() == {}
    facts = job_facts(record["provenance"]["job_id"])
    assert [facts[key] for key in ("JobId", "Restarts", "NumNodes", "Account")] == [job, "1", "2", "guests"]
    (log,) = clone.glob(f".snakemake/slurm_logs/**/{job}.log")
    assert log.read_text().count("preflight of scratch") == 2
    assert (outdir / "report.html").exists()


def test_a_detached_campaign_submits_a_preempted_job_again_and_ends_with_its_report(clone, emptied_queue):
    site = """
    extends: test-cluster
    scheduler: {qos: cancelled}
    environment: {setup: "[[ -z $SLURM_JOB_ID || -e again ]] || { echo $SLURM_JOB_ID >again; sleep 400; }"}
    """
    write(clone / "mine.yaml", site)
    write(clone / "one.yaml", "settings: {target: erasure, entries: 2000}\nceilings: {tools: []}")
    command = [sys.executable, "-m", "workflows.command"]
    options = ["--site=mine.yaml", "--experiments=one.yaml", "--scale=smoke"]
    assert "The campaign runs as Slurm's job" in run(*command, "run", "--detach", *options, cwd=clone).stdout
    job = wait_for(lambda: (clone / "again").exists() and (clone / "again").read_text().strip(), "the first job")
    assert ": running job n1-" in run(*command, "status", cwd=clone).stdout
    preempt(job)
    wait_until_idle()
    outdir = clone / "results/mine-smoke"
    said = (outdir / "logs/campaign.log").read_text()
    assert f"Slurm's job {job} ended as PREEMPTED. What it has left to do is submitted again" in said
    assert statuses(outdir) == {"one": "measured"}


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


def test_a_cancelled_job_is_resumed_also_without_accounting(clone, replicated, emptied_queue):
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
    store = Store(clone / ODD)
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
    with started(command, clone, HANG="1") as first:
        wait_for(lambda: list(store.records()) and list(replicated.glob("*/*.partial")), "a write", first.last_words)
        (before,) = store.records()
        job = before["provenance"]["job_id"]
        assert request_of(job) == ["node[1-2]", "2", "2", "NO", "00:10:00", "2G"]
        comment = run("squeue", "--noheader", "--jobs", job, "--format=%k").stdout.strip()
        run("scancel", job)
        said = first.said(status=1)
    assert f"Slurm's job {job} ended as CANCELLED" in said
    assert "the same command runs what is missing" in said
    assert statuses(store.root) == {"two": "partial"}
    wait_until_idle()

    # As if Snakemake had been killed with a job in the queue.
    held = run("sbatch", "--parsable", "--hold", f"--comment={comment}", "--wrap=true").stdout.strip()
    refusal = run(*command, cwd=clone, status=1).stderr
    run("scancel", held)
    assert f"`scancel {held}`" in refusal

    run(*command, cwd=clone, env=os.environ | WITHOUT_ACCOUNTING, timeout=SWEEP_SECONDS)
    (after,) = (record for record in store.records() if record != before)
    assert before in list(store.records())
    assert int(after["provenance"]["job_id"]) >= 100_000  # The other Slurm's.
    assert (after["result"]["nodes"], after["verified"]) == (2, True)
    log = (store.root / "logs" / f"{after['point']}.log").read_text()
    assert [line.split()[1] for line in log.splitlines() if " verify " in line] == ["mpirun"]
    assert statuses(store.root) == {"two": "measured"}
    assert list(clone.rglob("MARK")) == []
    assert list(replicated.iterdir()) == []


def test_a_site_without_a_scheduler_is_refused(clone):
    said = run(*snakemake(), "--config", "site=local", "experiments=threads-fig3", cwd=clone, status=1).stderr
    assert "site local has no scheduler" in said
