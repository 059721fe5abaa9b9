"""Which jobs of a real Slurm are waited for."""

import itertools

import pytest

from workflows.running import job_states
from workflows.running.job_states import Outlook, outlook, queued
from workflows.running.watch import GIVEN_UP, Watch

from .login_node import job_facts, run, wait_for

pytestmark = pytest.mark.usefixtures("emptied_queue")
FINE, STALLED, HOPELESS = Outlook


def submit(options=""):
    return run("sbatch", "--parsable", "--output=/dev/null", *options.split(), "--wrap=exec sleep 400").stdout.strip()


def once(job, status):
    """The job's outlook when its state or reason has become `status`."""
    wait_for(lambda: status in (job_facts(job)["JobState"] + job_facts(job)["Reason"]), f"{status} of job {job}")
    return outlook(queued(job, None))[0]


def ending(job):
    """With an hour between two looks."""
    watch = Watch(job, {"patience": 7200}, print, itertools.count(step=3600).__next__)
    return wait_for(watch.look, f"the end of job {job}")


def test_a_job_that_waits_its_turn_is_told_from_one_that_can_never_start(monkeypatch):
    first = submit("-t5 --qos=single --account=students --exclusive")
    assert once(first, "RUNNING") is FINE
    cases = [
        ("-t5 -N1 --qos=single", "QOSMaxNodePerUserLimit", FINE),
        ("-t5 -N2 --qos=single", "QOSMaxNodePerUserLimit", HOPELESS),
        ("-t5 -N1 --account=students", "AssocGrpNodeLimit", FINE),
        ("-t5 -N2 --account=students", "AssocGrpNodeLimit", HOPELESS),
        ("-t30 --account=students", "AssocMaxWallDurationPerJobLimit", HOPELESS),
        ("-t2-0", "PartitionTimeLimit", HOPELESS),
        ("-t5 -N1 -p strict", "PartitionNodeLimit", HOPELESS),
        ("-t5 -N3 -p strict", "QOSMaxNodePerJobLimit", HOPELESS),
        ("-t30 -N2 -p strict", "QOSMaxWallDurationPerJobLimit", HOPELESS),
        ("--begin=tomorrow", "BeginTime", FINE),
        (f"--dependency=afterok:{first}", "Dependency", FINE),
        ("--hold", "JobHeldUser", STALLED),
    ]
    jobs = [submit(options) for options, _, _ in cases]
    assert [(case[0], case[1], once(job, case[1])) for job, case in zip(jobs, cases, strict=True)] == cases
    assert once(whole := submit("-N2"), "Resources") is FINE
    # If the running job is the one that waits, as the nightly's under scrontab, it will not make room.
    monkeypatch.setattr(job_states, "_OWN_JOB", first)
    assert [outlook(queued(job, None))[0] for job in (jobs[0], whole)] == [STALLED] * 2

    given_up = ending(jobs[1])
    assert given_up.state == GIVEN_UP
    assert "(QOSMaxNodePerUserLimit): it alone exceeds the limit of node=1. It has been cancelled" in given_up.message
    assert job_facts(jobs[1])["JobState"] == "CANCELLED"


def test_a_job_that_is_stopped_or_loses_its_node_ends_the_wait():
    stopped, lost = submit("-w node1"), submit("-w node2 --no-requeue")
    once(stopped, "RUNNING")
    run("scontrol", "suspend", stopped)
    assert once(stopped, "SUSPENDED") is STALLED
    run("scontrol", "resume", stopped)
    run("scontrol", "requeuehold", "State=SpecialExit", stopped)
    assert once(stopped, "SPECIAL_EXIT") is HOPELESS

    once(lost, "RUNNING")
    run("scontrol", "update", "node=node2", "state=down", "reason=test")
    run("scontrol", "update", "node=node2", "state=drain", "reason=test")  # Or it returns as soon as it answers.
    try:
        assert ending(lost).state == "NODE_FAIL"
        assert "it needs 2 node(s), and only 1 are in service" in ending(submit("-N2")).message
    finally:
        run("scontrol", "update", "node=node2", "state=resume")
    run("srun", "-w", "node2", "true")
