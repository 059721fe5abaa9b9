"""What a job's state in Slurm's queue means for someone who waits for it."""

import enum
import os
import re
from dataclasses import dataclass, fields

from ..config.errors import SweepError
from ..config.slurm import client
from ..config.slurm.limits import amounts, limits
from ..config.slurm.partition import has_features

# A job that Slurm requeues never shows one of these in squeue, though sacct keeps them for its earlier attempts.
ENDED = frozenset(
    ["COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY"]
)
# Slurm itself has put the job aside, or has given it to another cluster that we cannot see.
_PUT_ASIDE = ("SPECIAL_EXIT", "REQUEUE_HOLD", "RESV_DEL_HOLD", "REVOKED")

# Pending reasons. Slurm has some two hundred, and builds most of their names from the limit that they are about.
_NEVER = re.compile(
    r"Partition(NodeLimit|TimeLimit|Config)|BadConstraints|DependencyNeverSatisfied|MaxMemPerLimit|JobHoldMaxRequeue"
    r"|Invalid(Account|QOS)|(Account|QOS)NotAllowed|Reservation(Deleted|Invalid)"
    r"|Reservation \S+ (was deleted|is invalid)"
    r"|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+|.*requeued held|Job's (account|QOS) not permitted.*"
)
_BUDGET = re.compile(r"(QOS|Assoc)Grp(\w+(?<!Run)Minutes|Wall)(Limit)?")
_SHARED_LIMIT = re.compile(
    r"(QOS|Assoc)Grp\w+|(QOS)?Max\w+Per(User|Account)(Limit)?|AssocMax(Jobs|SubmitJob)Limit"
    r"|(QOS|Association)(Job|Resource)Limit|AccountingPolicy"
)
_FOR_NODES = re.compile(r"None|Priority|Resources|ReqNodeNotAvail.*|Nodes required for job are DOWN.*")
_IN_TURN = re.compile(
    r"BeginTime|Dependency|Reservation|Licenses|SchedDefer|JobArrayTaskLimit|BurstBuffer(Resources|StageIn)"
    r"|MaxPoweredUpNodes|MpiPortsBusy|NvidiaImexChannels|ReqNodeNotAvail, Reserved for maintenance"
)
# Under scrontab the one who waits is a job too, and frees nothing while it waits. Read before it is removed.
_OWN_JOB = os.environ.get("SLURM_JOB_ID")


class Outlook(enum.Enum):
    FINE = enum.auto()  # It runs, or waits its turn, however long that takes.
    STALLED = enum.auto()  # It may go on, but nothing says that it will: somebody may have to act first.
    HOPELESS = enum.auto()  # It cannot start as it was submitted.


@dataclass(frozen=True)
class Queued:
    """A line of squeue. The reason is last, as it may be any text."""

    state: str
    priority: str
    partition: str
    account: str
    qos: str
    resources: str
    time_limit: str
    start: str
    nodes: str
    required_nodes: str
    constraint: str
    reason: str


_COLUMNS = "State PriorityLong Partition Account QOS tres-alloc TimeLimit StartTime NodeList ReqNodes Feature Reason"


def queued(job: str, clusters: str | None) -> Queued | None:
    """None once Slurm has forgotten the job. Raises SweepError if Slurm does not answer."""
    columns = ",".join(f"{name}:0;" for name in _COLUMNS.split())
    command = ["squeue", "--all", "--federation", "--noheader", "--states=all", f"--jobs={job}", f"--Format={columns}"]
    try:
        lines = client.lines(*command, clusters=clusters)
    except SweepError as error:
        if "Invalid job id" in str(error):
            return None
        raise
    rows = [line.strip().removesuffix(";").replace("(null)", "").split(";", len(fields(Queued)) - 1) for line in lines]
    found = [Queued(*row) for row in rows if len(row) == len(fields(Queued))]
    if lines and not found:
        raise SweepError(f"squeue printed '{lines[0]}'")
    return min(found, key=lambda job: job.state == "REVOKED", default=None)


def _lack_of_nodes(job: Queued, clusters: str | None) -> str | None:
    """Slurm gives the same reasons whether the nodes are busy or broken."""
    if job.required_nodes and "UnavailableNodes" in job.reason:
        return "a node that it must have is down or drained"
    usable = dict.fromkeys(job.partition.split(","), 0)
    try:
        listing = client.rows("sinfo", "--all", "--noheader", "--exact", "--format=%R|%F|%f", clusters=clusters)
    except SweepError:  # Slurm has just said that the job is in line, and nothing speaks against it.
        return None
    for partition, counts, features in listing:
        if partition in usable and has_features(features, job.constraint):
            usable[partition] += sum(map(int, counts.split("/")[:2]))  # Allocated, and idle.
    own = queued(_OWN_JOB, None) if _OWN_JOB else None
    if own and own.state == "RUNNING" and own.partition in usable:
        usable[own.partition] -= int(amounts(own.resources).get("node", 1))
    most, wanted = max(usable.values()), amounts(job.resources).get("node", 1)
    if most < wanted and any(row[0] in usable for row in listing):
        return (
            f"it needs {wanted:.0f} node(s), and only {most} are in service"
            + " beside the job that waits for it" * bool(own)
        )
    return None


def _under_shared_limit(job: Queued, clusters: str | None) -> tuple[Outlook, str]:
    """Slurm gives the same reason whether other jobs use the limit up, or this one alone is too large for it."""
    chosen, wanted = job.partition.split(","), (amounts(job.resources), client.seconds(job.time_limit))
    try:
        partitions = [row for row in client.show("partition", clusters) if row["PartitionName"] in chosen]
        exceeded = [limits(row, job.account, job.qos, clusters).exceeded_by(*wanted) for row in partitions]
    except SweepError:
        exceeded = []
    if exceeded and all(exceeded):
        return Outlook.HOPELESS, f"it alone exceeds the limit of {exceeded[0]}"
    is_own = "PerUser" in job.reason
    if exceeded and not is_own:
        return Outlook.FINE, ""  # The jobs that use it up may be hidden from this user.
    whose = [f"--user={os.getuid()}"] * is_own
    command = ["squeue", "--all", "--noheader", "--states=RUNNING,SUSPENDED", *whose, "--format=%i|%a|%q|%P"]
    others = [row[1:] for row in client.rows(*command, clusters=clusters) if row[0] != _OWN_JOB]
    if any(a == job.account or q == job.qos or p in chosen for a, q, p in others):
        return Outlook.FINE, ""
    return Outlook.STALLED, "no other job is seen to count against that limit"


def _pending(job: Queued, clusters: str | None) -> tuple[Outlook, str]:
    # A job has no QOS where Slurm keeps no accounts, and there no account can be invalid for good.
    reason = "" if job.reason == "InvalidAccount" and not job.qos else job.reason
    if _NEVER.fullmatch(reason):
        # The reason is that of one partition, and another may still take the job.
        return Outlook.STALLED if "," in job.partition else Outlook.HOPELESS, ""
    if job.priority == "0":
        return Outlook.STALLED, "it is held"
    if _BUDGET.fullmatch(reason):
        return Outlook.STALLED, "a budget is spent"
    if _SHARED_LIMIT.fullmatch(reason):
        return _under_shared_limit(job, clusters)
    if _IN_TURN.fullmatch(reason):
        return Outlook.FINE, ""
    if _FOR_NODES.fullmatch(reason):
        lack = _lack_of_nodes(job, clusters)
        return (Outlook.STALLED, lack) if lack else (Outlook.FINE, "")
    # Whatever else the reason is, a job that the scheduler has given a start time is in line.
    is_planned = job.start not in ("N/A", "Unknown", "None", "") and reason not in (
        "PartitionDown",
        "PartitionInactive",
    )
    return Outlook.FINE if is_planned else Outlook.STALLED, ""


def outlook(job: Queued, clusters: str | None = None) -> tuple[Outlook, str]:
    """Of a job that has not ended, with its state in words. Raises SweepError if Slurm does not answer."""
    detail = ""
    if job.state == "PENDING":
        found, detail = _pending(job, clusters)
    elif job.state in _PUT_ASIDE:
        found = Outlook.HOPELESS
    elif job.state == "RUNNING" or (job.state == "SUSPENDED" and job.priority != "0"):  # Until another job has ended.
        found = Outlook.FINE
    else:  # On its way from one state to the next, stopped by hand, or in a state that a later Slurm has added.
        found = Outlook.STALLED
    reason = f" ({job.reason})" if job.reason not in ("", "None") else ""
    return found, f"{job.state}{reason}{': ' * bool(detail)}{detail}"
