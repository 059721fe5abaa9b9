"""What `auto` makes of Slurm's answers, and what jobs then ask for."""

import pytest

from workflows.config.errors import SweepError
from workflows.config.site import load_site
from workflows.config.slurm.launcher import launcher
from workflows.services import programs
from workflows.steps.listing import describe

from .made_up import plan_of, write


def slurm_site(folder, scheduler=""):
    return load_site(str(write(folder / "mine.yaml", f"extends: slurm\nscheduler: {{{scheduler}}}")), folder)


@pytest.mark.parametrize(
    ("scheduler", "expected"),
    [
        ("", ("cpu", 64, 94, 2, 172800)),
        ("constraint: new&ib", ("cpu", 40, 128, 2, 172800)),
        ("options: --hint nomultithread", ("cpu", 64, 94, 1, 172800)),
        ("partition: debug", ("debug", 2, 15, 1, 1800)),
        ("partition: long", ("long", 6, 12, 1, None)),
        ("partition: 'debug,long'", ("debug,long", 6, 12, 1, 1800)),
    ],
)
def test_auto_takes_the_partitions_smallest_node_and_its_limits(tmp_path, slurm_answers, scheduler, expected):
    site = slurm_site(tmp_path, scheduler)
    shape = (site.nodes, site.cores, site.threads_per_core)
    assert (site.scheduler["partition"], *shape, site.scheduler.get("time_limit")) == expected


@pytest.mark.parametrize(
    ("partitions", "scheduler", "message"),
    [
        (None, "partition: gpu", "no partition 'gpu' with nodes; set scheduler.partition to one of: debug, cpu"),
        (None, "partition: empty", "no partition 'empty' with nodes"),
        (None, "constraint: old", "no default partition with nodes that have 'old'"),
        ("PartitionName=cpu Default=NO", "", "no default partition"),
        (SweepError("no controller"), "", "scontrol failed: no controller"),
    ],
)
def test_a_slurm_that_cannot_tell_is_named(tmp_path, slurm_answers, partitions, scheduler, message):
    if partitions:
        slurm_answers["show partition"] = partitions
    with pytest.raises(SweepError, match=message):
        slurm_site(tmp_path, scheduler)


@pytest.mark.parametrize(
    ("of_partition", "of_job", "of_user", "expected"),
    [
        ({}, {}, {"MaxTRES": "node=4", "MaxWall": "01:00:00"}, (4, 3600)),
        ({}, {"MaxTRES": "node=8", "MaxWall": "1-00:00:00"}, {"MaxTRES": "node=4", "MaxWall": "01:00:00"}, (8, 86400)),
        ({"MaxTRES": "node=16"}, {"MaxTRES": "node=8,mem=1T"}, {}, (16, 172800)),
        ({"MaxTRES": "node=16"}, {"MaxTRES": "node=8", "Flags": "DenyOnLimit,OverPartQOS"}, {}, (8, 172800)),
        ({"MaxTRES": "node=16"}, {"MaxTRESPU": "cpu=1000"}, {}, (5, 172800)),
    ],
    ids=["user", "QOS before user", "partition before QOS", "unless the QOS says otherwise", "CPUs of whole nodes"],
)
def test_limits_rank_as_in_slurm(tmp_path, slurm_answers, of_partition, of_job, of_user, expected):
    slurm_answers["show partition"] = slurm_answers["show partition"].replace("QoS=N/A", "QoS=part")
    qos = [of_partition | {"Name": "part"}, of_job | {"Name": "usual"}, {"Name": "normal", "MaxTRES": "node=1"}]
    slurm_answers.enforce(qos, of_user | {"Account": "mine", "DefaultQOS": "usual"})
    site = slurm_site(tmp_path)
    assert (site.nodes, site.scheduler["time_limit"]) == expected


def test_a_limit_on_node_hours_shortens_the_larger_jobs(tmp_path, slurm_answers):
    slurm_answers.enforce([{"Name": "normal", "MaxTRESMins": "node=480", "MinTRES": "node=2"}])
    plan = plan_of(tmp_path, "settings: {target: devnull, entries: 100_000_000_000}\naxes: {nodes: [1, 8]}", "slurm")
    assert {job.nodes: job.time_limit(plan.site) / 3600 for job in plan.jobs} == {1: 4, 8: 1}


def test_the_plan_counts_the_nodes_that_idle(tmp_path, slurm_answers):
    def node_hours(least):
        site = f"extends: slurm\nscheduler: {{min_nodes: {least}}}"
        listing = describe(plan_of(tmp_path, "settings: {target: devnull, entries: 1_000_000_000}", site))
        return float(listing.partition("Estimated node-hours: ")[2].split()[0])

    assert node_hours(4) == pytest.approx(4 * node_hours(1), rel=0.01)


def test_a_rank_gets_whole_cores_or_one_thread(tmp_path, slurm_answers):
    site = slurm_site(tmp_path)
    assert [programs.launcher(site, 1, ranks)[-1] for ranks in (1, 4, 48, 94, 188)] == ["188", "46", "2", "2", "1"]


@pytest.mark.parametrize(
    ("offered", "mpi", "start"),
    [
        ("\tpmix\n\tpmi2\nspecific pmix plugin versions available: pmix_v4", "Open MPI v5.0.11", "srun --mpi=pmix -N"),
        ("srun: none\nsrun: pmix_v3", "Open MPI v4.1.4", "srun --mpi=pmix_v3 -N"),
        ("\tnone\n\tpmi2\n\tcray_shasta", "Open MPI v5.0.11", "mpirun "),
        ("\tpmix\n\tpmi2\n\tcray_shasta", "MPI VERSION : CRAY MPICH version 8.1", "srun --mpi=cray_shasta -N"),
        ("\tpmix\n\tpmi2", "MPICH Version: 4.2", "mpiexec "),
    ],
)
def test_the_launcher_fits_slurms_plugins_and_the_mpi(slurm_answers, offered, mpi, start):
    slurm_answers["--mpi=list"] = offered
    assert launcher(mpi).startswith(start)


def test_the_default_site_does_without_pmix(tmp_path, slurm_answers):
    slurm_answers["--mpi=list"] = "\tnone\n\tpmi2"
    assert slurm_site(tmp_path).launcher[0] == "mpirun"
