"""What is refused before the queue, how jobs share the rounds, what a lost job leads to, and old records."""

from collections import Counter
from types import SimpleNamespace

import pytest

from analysis.findings import status
from analysis.records import results
from workflows.config.errors import SweepError
from workflows.config.site import load_site
from workflows.planning.jobs import Order
from workflows.running.account import Account
from workflows.running.campaign import Campaign
from workflows.running.executor import Executor
from workflows.running.watch import Ending
from workflows.services import storage_facts
from workflows.steps.listing import describe
from workflows.steps.progress import describe_progress

from .made_up import CLUSTER, invent, own, plan_of, write

RIVALS = """
settings: {target: lustre, entries: 3e9, compression: none}
axes: {strategy: [send-length, one-sided, lock-file]}
ceilings: {tools: []}
"""
SHORT = CLUSTER.replace("12h", "1h")
KEEP = {"other_builds": "keep"}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("alignment: 1MB, direct_io: yes", "Direct I/O needs a multiple of 4 KiB; kB and MB are powers of 1000"),
        ("stripe_size: 1MB", "stripe_size is 1000000 bytes, and the file system needs a multiple of 64 KiB"),
        ("page_size: 513m", "page_size is 513 MiB, and sheaf takes 64 B to 512 MiB"),
        ("codec: adaptive, compression: lz4", "the codec adaptive writes zstd"),
        ("--pol: flash", "sheaf write has no option --pol; did you mean '--pool'?"),
        ("--sync-interval: often", "option sync-interval: 'often' is not seconds"),
    ],
)
def test_what_sheaf_would_refuse_gets_no_job(tmp_path, settings, reason):
    plan = plan_of(tmp_path, f"settings: {{target: lustre, entries: 10, {settings}}}\nceilings: {{tools: []}}")
    assert (plan.jobs, reason in plan.complaints[0]) == ([], True)
    plan.adopt()
    assert [problem["status"] for problem in plan.store.problems().values()] == ["failed"]


def test_a_site_is_read_as_people_write_it(tmp_path):
    text = """
name: north
launcher: srun -n {ranks}
nodes: {cores: 4}
scheduler: {kind: slurm, time_limit: UNLIMITED}
targets:
  work: {kind: GPFS, path: /work, bandwidth: 20 GB/s}
  disk: {kind: disk, path: /a}
  disk2: {kind: disk, path: /b}
"""
    site = load_site(str(write(tmp_path / "site.yaml", text)), tmp_path)
    work = site.targets["work"]
    assert (site.name, work.kind, work.label, work.bandwidth) == ("north", "shared", "GPFS work", 20 * 10**9)
    assert "time_limit" not in site.scheduler
    for wanted, found in (("disk", ["disk"]), ("local-disk", ["disk", "disk2"])):
        assert [p.target for p in own(plan_of(tmp_path, f"settings: {{target: {wanted}, entries: 1k}}", text))] == found
    assert {point.target for point in own(plan_of(tmp_path, "threads-fig4", text), "threads-fig4")} == {"disk", "disk2"}


def test_jobs_share_the_rounds_and_each_has_all_rivals(tmp_path):
    jobs = plan_of(tmp_path, RIVALS, SHORT).jobs
    assert len(jobs) > 2
    assert {len(job.tasks) for job in jobs} == {3}
    for count, total in (("least", 5), ("most", 15)):
        assert set(
            Counter(t.point.id for job in jobs for t in job.tasks for _ in range(getattr(t, count))).values()
        ) == {total}


def campaign_of(plan):
    campaign = Campaign(plan.site, plan.store.root, "20000101T000000-1")
    campaign.orders = {job.name: Order(job, plan.site, plan.store.root, 0, "") for job in plan.jobs}
    for name, order in campaign.orders.items():
        order.write(campaign.path(name))
    write(plan.store.root / "jobs/lock", "")
    return campaign


def test_a_job_is_left_out_once_its_points_are_precise(tmp_path):
    campaign = campaign_of(plan := plan_of(tmp_path, RIVALS, SHORT))
    assert campaign.begin(plan.jobs[-1].name)
    invent(plan, lambda _: 1e9)
    assert not campaign.begin(plan.jobs[-1].name)


@pytest.mark.parametrize(
    ("state", "makes_records", "fates"),
    [
        ("TIMEOUT", True, ["again"] * 5),
        ("NODE_FAIL", False, ["again", "again", "the others go on"]),
        ("CANCELLED", True, ["the campaign ends"]),
    ],
)
def test_a_lost_job_is_submitted_again_while_it_gets_somewhere(tmp_path, state, makes_records, fates):
    """Snakemake's side is a stand-in here. tests/cluster has the same under a real Slurm."""
    plan, found = plan_of(tmp_path, RIVALS.replace("3e9", "1000")), []
    campaign, name = campaign_of(plan), plan.jobs[0].name
    job = SimpleNamespace(wildcards=SimpleNamespace(job=name), output=[tmp_path / "done"], attempt=1, restart_times=2)

    def on_error(*_, **__):
        found.append("again" if job.restart_times > job.attempt - 1 else "the campaign ends")
        job.attempt += 1

    executor = SimpleNamespace(campaign=campaign, logger=SimpleNamespace(warning=print), report_job_error=on_error)
    executor.report_job_success = lambda _: found.append("the others go on")
    for number in range(len(fates)):
        campaign.begin(name)
        if makes_records:
            write(plan.store.record_path("p", number), "")
        Executor._after_loss(executor, SimpleNamespace(job=job, aux={"slurm_logfile": ""}), Ending(state, ""))
    assert found == fates
    assert (campaign.orders[name].job.time_limit(plan.site) > 600) == (state == "TIMEOUT")


def test_status_tells_progress_cost_and_end(tmp_path):
    campaign_of(plan := plan_of(tmp_path, RIVALS, SHORT))
    invent(plan, lambda _: 3e9 * 36 / 599, noise=0, repeats=2)
    Account(plan.store.root, plan.jobs[0].name, 4).note(ahead=3600)
    said = describe_progress(plan.store.root)
    for part in (
        "stopped",
        "6 of 15 repeats of 3 points (40 %)",
        "used: 4\n",
        "(modelled): 1.5, at most 6.5",
        "Expected end",
    ):
        assert part in said
    invent(plan, lambda _: 1e9)
    assert ": finished" in describe_progress(plan.store.root)


def test_a_finished_sweep_says_how_old_it_is_and_can_be_measured_again(tmp_path):
    invent(plan_of(tmp_path, RIVALS), lambda _: 1e9)
    assert "every point has its records, from 2000-01-01" in describe(plan_of(tmp_path, RIVALS, **KEEP))
    (again := plan_of(tmp_path, RIVALS, again="yes")).adopt()
    assert (len(again.open_tasks), list(again.store.records())) == (3, [])
    assert len(list(again.store.root.glob("superseded/*/*"))) == 15


def test_repeats_from_before_and_after_a_change_are_not_mixed_in_silence(tmp_path):
    def later(factor):
        def details(_labels, record):
            is_later = record["repeat"] > 3
            origin = record["provenance"] | {"job_started": is_later}
            return {"seconds": record["seconds"] / (factor if is_later else 1), "provenance": origin}

        folder = invent(plan_of(tmp_path, RIVALS, **KEEP), lambda _: 1e9, 0.03, details=details)
        return status.status_of(results.load(folder).experiments[0])[1]

    assert "3 point(s) differs between the jobs" in later(1.9)
    assert "differs" not in later(1.1)


def test_records_from_before_an_upgrade_of_lustre_are_refused(tmp_path, monkeypatch):
    """The files are made up, in the form that Lustre's client gives them."""
    monkeypatch.setattr(storage_facts, "ROOT", tmp_path)
    write(tmp_path / "proc/self/mounts", "mgs@tcp:/work /lustre lustre rw 0 0\n")
    write(tmp_path / "sys/fs/lustre/version", "2.15.5\n")
    for name, version in (("work", "2.16.1.0"), ("other", "2.12.0.0")):
        write(tmp_path / f"proc/fs/lustre/osc/{name}-OST0000-osc-ff/import", f"       target_version: {version}\n")
    plan = plan_of(tmp_path, RIVALS)
    now = storage_facts.versions(plan.site.targets["scratch"])
    assert now == {"client_version": "Lustre 2.15.5", "server_version": "Lustre 2.16.1.0"}
    older = {"versions": {}, "server_version": "Lustre 2.15.2.0"}
    invent(plan, lambda _: 1e9, details=lambda _, record: {"provenance": record["provenance"] | older})
    plan = plan_of(tmp_path, RIVALS)
    plan.build = ""
    with pytest.raises(SweepError, match=r"ran Lustre 2\.15\.2\.0, and it now runs Lustre 2\.16"):
        describe(plan)
