"""No state of a job is waited for without end, and a job in a long queue is not given up."""

import asyncio
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from workflows.config.errors import SweepError
from workflows.running.executor import Executor
from workflows.running.job_states import ENDED
from workflows.running.watch import FORGOTTEN, GIVEN_UP, Watch

PATIENCE, LONG = 3600, 3 * 3600
GONE = SweepError("slurm_load_jobs error: Invalid job id specified")


class Waiter:
    def __init__(self):
        self.now = 0
        self.said = []
        self.watch = Watch("7", {"patience": PATIENCE}, self.said.append, lambda: self.now)

    def wait(self, seconds=LONG, step=300):
        for _ in range(0, seconds, step):
            if ending := self.watch.look():
                return ending
            self.now += step
        return None


@pytest.fixture
def waiter(slurm_answers):
    slurm_answers["--states=RUNNING"] = "6|mine|normal|cpu"
    return Waiter()


@pytest.mark.parametrize("state", sorted(ENDED))
def test_an_ended_job_is_reported_at_once_from_the_queue_or_the_accounts(slurm_answers, state):
    slurm_answers.show_job(state)
    assert Waiter().watch.look().state == state
    slurm_answers["squeue"], slurm_answers["sacct "] = GONE, f"REQUEUED\n{state} by 2000"
    assert Waiter().watch.look().state == state


@pytest.mark.parametrize("queue", [GONE, ""])
@pytest.mark.parametrize("accounts", ["", "RUNNING", "PENDING", SweepError("disabled")])
def test_a_job_that_has_vanished_has_ended(slurm_answers, waiter, queue, accounts):
    slurm_answers["squeue"], slurm_answers["sacct "] = queue, accounts
    assert waiter.watch.look().state == FORGOTTEN


FOR_EVER = [
    {"state": "RUNNING"},
    {"state": "SUSPENDED"},
    {"state": "PENDING", "reason": "SomethingNew", "start": "2031-01-01T00:00:00"},
    {"state": "PENDING", "reason": "InvalidAccount", "qos": "(null)", "start": "2031-01-01T00:00:00"},
    *(
        {"state": "PENDING", "reason": reason}
        for reason in (
            *("None", "Priority", "Resources", "BeginTime", "Dependency", "Reservation", "Licenses"),
            *("QOSGrpCpuLimit", "QOSMaxJobsPerUserLimit", "AssocGrpCPURunMinutesLimit", "AssocMaxJobsLimit"),
            *("MaxNodePerAccount", "ReqNodeNotAvail, Reserved for maintenance", "ReqNodeNotAvail, UnavailableNodes:b"),
            "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions",
        )
    ),
]
FOR_A_WHILE = [
    *({"state": state} for state in ("COMPLETING", "CONFIGURING", "STOPPED", "STAGE_OUT", "RESIZING", "SIGNALING")),
    *({"state": state} for state in ("REQUEUED", "REQUEUE_FED", "EXPEDITING", "?", "SOMETHING_NEW")),
    {"state": "SUSPENDED", "priority": 0},
    {"state": "PENDING", "reason": "JobHeldAdmin", "priority": 0},
    {"state": "PENDING", "reason": "PartitionTimeLimit", "partition": "cpu,debug"},
    {"state": "PENDING", "reason": "PartitionDown", "start": "2031-01-01T00:00:00"},
    *(
        {"state": "PENDING", "reason": reason}
        for reason in ("AssocGrpBillingMinutes", "QOSGrpWallLimit", "QOSUsageThreshold", "Something; new")
    ),
]
NOT_AT_ALL = [
    *({"state": state} for state in ("SPECIAL_EXIT", "REQUEUE_HOLD", "RESV_DEL_HOLD", "REVOKED")),
    *(
        {"state": "PENDING", "reason": reason}
        for reason in (
            *("PartitionConfig", "BadConstraints", "DependencyNeverSatisfied", "InvalidAccount", "InvalidQOS"),
            *("QOSMinCpuNotSatisfied", "AssocMaxCpuMinutesPerJobLimit", "QOSMaxMemoryPerNode", "JobHoldMaxRequeue"),
            *("launch failed requeued held", "Reservation night was deleted"),
        )
    ),
]


@pytest.mark.parametrize("job", FOR_EVER, ids=str)
def test_a_job_that_runs_or_waits_its_turn_is_never_given_up(slurm_answers, waiter, job):
    slurm_answers.show_job(**job)
    assert (waiter.wait(), waiter.said) == (None, [])


@pytest.mark.parametrize(
    ("job", "seconds"), [*((j, PATIENCE) for j in FOR_A_WHILE), *((j, 300) for j in NOT_AT_ALL)], ids=str
)
def test_any_other_job_is_cancelled_in_time(slurm_answers, waiter, job, seconds):
    slurm_answers.show_job(**job)
    ending = waiter.wait()
    assert (ending.state, waiter.now, slurm_answers.calls[-1]) == (GIVEN_UP, seconds, "scancel 7")
    assert job.get("reason", job["state"]) in ending.message
    assert len(waiter.said) == (seconds == PATIENCE)


@pytest.mark.parametrize("nodes", ["", SweepError("Access denied")])
def test_a_job_in_line_is_kept_where_the_nodes_cannot_be_seen(slurm_answers, waiter, nodes):
    slurm_answers["sinfo"] = nodes
    slurm_answers.show_job("PENDING", "Resources")
    assert waiter.wait() is None


def test_patience_starts_anew_when_a_job_is_released(slurm_answers, waiter):
    for _ in range(3):
        slurm_answers.show_job("PENDING", "JobHeldUser", priority=0)
        assert waiter.wait(PATIENCE) is None
        slurm_answers.show_job("PENDING", "Priority")
        assert waiter.wait(900) is None


def test_a_silent_slurm_is_no_ending_but_is_not_waited_for_without_end(slurm_answers, waiter):
    slurm_answers["squeue"] = slurm_answers["scancel"] = SweepError("Unable to contact slurm controller")
    message = waiter.wait().message
    assert waiter.now == PATIENCE
    assert "Unable to contact" in message
    assert "try `scancel 7`" in message


@pytest.mark.parametrize(
    ("limit", "why"),
    [({"GrpTRES": "mem=2G"}, "mem="), ({"GrpJobs": "0"}, "jobs=0"), ({"GrpTRESRunMins": "cpu=400"}, "400 cpu-minutes")],
)
def test_a_job_that_alone_exceeds_a_limit_of_a_parent_account_is_given_up(slurm_answers, waiter, limit, why):
    slurm_answers.enforce(accounts=[{"Account": "mine", "ParentName": "top"}, {"Account": "top"} | limit])
    slurm_answers.show_job("PENDING", "AssocGrpMemLimit")
    assert f"it alone exceeds the limit of {why}" in waiter.wait().message


def test_a_users_limit_that_none_of_their_jobs_uses_up_does_not_clear(slurm_answers, waiter):
    slurm_answers["--states=RUNNING"] = ""
    slurm_answers.show_job("PENDING", "QOSMaxBillingPerUser")
    assert "no other job is seen" in waiter.wait().message


def test_slurm_is_asked_ever_more_rarely(slurm_answers, waiter):
    slurm_answers.show_job("RUNNING")
    waiter.wait(3600, step=1)
    assert 120 < len(slurm_answers.calls) < 200


@pytest.mark.parametrize("has_marker", [True, False])
def test_a_sweep_judges_a_forgotten_job_by_its_marker(slurm_answers, tmp_path, has_marker):
    slurm_answers["squeue"] = GONE
    executor = object.__new__(Executor)
    executor.campaign, executor.logger = Mock(site=SimpleNamespace(scheduler={"patience": PATIENCE})), Mock()
    executor.workflow = SimpleNamespace(execution_settings=SimpleNamespace(latency_wait=-1))
    executor.report_job_success, executor.report_job_error = Mock(), Mock()
    (tmp_path / "done").touch()
    marker = tmp_path / ("done" if has_marker else "missing")
    job = SimpleNamespace(external_jobid="7", aux={"slurm_logfile": "log"}, job=Mock(output=[marker], restart_times=2))

    async def still_active():
        return [job async for job in executor.check_active_jobs([job])]

    assert asyncio.run(still_active()) == []
    assert (executor.report_job_success.called, executor.report_job_error.called) == (has_marker, not has_marker)
