"""The ReFrame checks under Slurm, on two nodes and CephFS."""

import shlex
from concurrent.futures import ThreadPoolExecutor

from analysis.records.store import Store
from tests.harness.faults import FAULTY_SHEAF
from tests.nightly.nights import Nightly

from .login_node import job_facts, preempt, run, running_job

SITE = f"""
extends: test-cluster
nodes: {{cores: 1, threads_per_core: 2}}
programs: {{sheaf: {FAULTY_SHEAF}, ior: no-such-program}}
nightly: {{targets: erasure, strategies: lock-file, caches: [], entries: 20000, repeats: 1}}
"""


def test_the_checks_run_as_jobs_on_both_nodes(tmp_path):
    nightly = Nightly(tmp_path, SITE)
    # What scrontab sets, and what would leave the checks' jobs without an environment.
    done = nightly(SLURM_EXPORT_ENV="NONE", SLURM_MEM_PER_CPU="100000", SBATCH_ACCOUNT="guests")
    assert done.returncode == 0, done.stdout
    assert nightly.cases("skipped").keys() == {"Ceiling %target=erasure %tool=ior"}
    assert len(nightly.cases("passed")) == 8

    records = [
        r for r in Store(nightly.results / "latest").records() if (r["tool"], r["workload"]) == ("sheaf", "write")
    ]
    assert [(record["result"]["nodes"], record["verified"]) for record in records] == [(2, True)] * 3
    jobs = {record["provenance"]["job_id"] for record in records}
    assert [job_facts(job)["Account"] for job in jobs] == ["guests"] * 2
    assert "--stripe-count 2" in (nightly.results / "latest/logs/preflight-erasure.log").read_text()


def test_a_preempted_job_fails_its_check(tmp_path, emptied_queue):
    """The site counts on hardware threads, so its job only starts if the login environment's hint is left out."""
    site = f"""
    extends: slurm
    nodes: {{count: 2, cores: 3, threads_per_core: 2}}
    scheduler: {{partition: strict, qos: cancelled}}
    environment: {{setup: "[[ -z $SLURM_JOB_ID ]] || sleep 400"}}
    programs: {{sheaf: {FAULTY_SHEAF}}}
    nightly: {{targets: devnull}}
    """
    nightly = Nightly(tmp_path, site)
    with ThreadPoolExecutor() as pool:
        night = pool.submit(nightly, "-n", "^Preflight", SLURM_HINT="nomultithread")
        job = running_job(lambda: night.done() and night.result().stdout)
        preempt(job)
    assert night.result().returncode == 1
    assert f"Slurm's job {job} ended as PREEMPTED" in nightly.cases("failure")["Preflight %target=devnull"]


def test_slurm_takes_the_options_of_the_scrontab_entry(tmp_path):
    """Debian 12 has no scrontab, whose options are those of sbatch."""
    nightly = Nightly(tmp_path, SITE + "inputs: {data: $MY_DATA}\nenvironment: {variables: {TOKEN: $MY_SECRET}}")
    *options, line = nightly(
        "scrontab", MY_DATA="/my data", MY_SECRET="secret", SBATCH_QOS="single"
    ).stdout.splitlines()
    script = "\n".join(["#!/bin/sh", *(option.replace("#SCRON", "#SBATCH") for option in options), "true"])
    assert "in partition main" in run("sbatch", "--test-only", input=script).stderr
    assert "#SCRON --qos=single" in options
    words = shlex.split(line)
    assert words[:5] == ["30", "2", "*", "*", "*"]
    assert {"MY_DATA=/my data", "SBATCH_QOS=single", f"SHEAF_NIGHTLY={nightly.results}", "nightly"} < set(words)
    assert "MY_SECRET" not in line
