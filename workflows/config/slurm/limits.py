"""The limits that Slurm's accounting puts on one job: those of its QOS, its partition's QOS, and its account."""

import math
import os
import pwd
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from . import client

Row = dict[str, str]
Amounts = dict[str, float]

# The columns of sacctmgr. A limit that is shared with other jobs also binds a job that is alone.
_SIZES = ("MaxTRES", "MaxTRESPU", "MaxTRESPA", "GrpTRES")
_MINUTES = ("MaxTRESMins", "GrpTRESRunMins")
_JOBS = ("MaxJobs", "MaxJobsPU", "MaxJobsPA", "GrpJobs")
_SHARED = ("GrpTRES", "GrpTRESRunMins", "GrpJobs")
_OF_BOTH = ("MaxWall", "MaxTRES", "MaxTRESMins", *_SHARED)
_OF_QOS = ("Name", "Flags", "MinTRES", "MaxTRESPU", "MaxTRESPA", "MaxJobsPU", "MaxJobsPA", *_OF_BOTH)
_OF_ASSOCIATION = ("Account", "ParentName", "Partition", "DefaultQOS", "QOS", "MaxJobs", *_OF_BOTH)


def amounts(text: str) -> Amounts:
    """Of a list of resources such as cpu=4,mem=2G,node=1. A bare number counts jobs."""
    found = re.findall(r"(?:^|,)(?:([^=,]+)=)?([\d.]+)([KMGTP]?)(?=,|$)", text)
    return {name or "jobs": float(number) * 1024 ** " KMGTP".index(unit or " ") for name, number, unit in found}


def _smallest(limits: Iterable[Amounts]) -> Amounts:
    return dict(sorted((pair for limit in limits for pair in limit.items()), key=lambda pair: -pair[1]))


@dataclass(frozen=True)
class Limits:
    most: Amounts = field(default_factory=dict)
    least: Amounts = field(default_factory=dict)
    minutes: Amounts = field(default_factory=dict)  # Of each resource, times how much of it the job has.
    seconds: float = math.inf

    def exceeded_by(self, resources: Mapping[str, float], seconds: float) -> str | None:
        """The limit that a job would exceed even if it were the only one."""
        for name, amount in {"jobs": 1, **resources}.items():
            if amount > self.most.get(name, math.inf):
                return f"{name}={self.most[name]:.0f}"
            if amount * seconds / 60 > self.minutes.get(name, math.inf):
                return f"{self.minutes[name]:.0f} {name}-minutes"
        return None


def _table(kind: str, columns: tuple[str, ...], *where: str) -> list[Row]:
    found = client.rows("sacctmgr", "--noheader", "--parsable2", "show", kind, *where, f"format={','.join(columns)}")
    return [dict(zip(columns, row, strict=False)) for row in found]


def _lineage(own: Row, cluster: str) -> Iterator[Row]:
    """A user's association, then its account and the accounts above that."""
    yield own
    accounts = {row["Account"]: row for row in _table("association", _OF_ASSOCIATION, cluster, "user=")}
    name = own["Account"]
    while row := accounts.pop(name, None):
        yield row
        name = row["ParentName"]


def _associations(cluster: str, partition: str, account: str | None) -> list[Row]:
    where = [f"user={pwd.getpwuid(os.getuid()).pw_name}", f"account={account}" if account else "onlydefaults"]
    own = _table("association", _OF_ASSOCIATION, cluster, *where)
    fitting = [row for wanted in (partition, "") for row in own if row["Partition"] == wanted]
    return list(_lineage(fitting[0], cluster)) if fitting else []


def _usual_qos(associations: list[Row]) -> str:
    if not associations:
        return "normal"
    allowed = associations[0]["QOS"].split(",")
    return associations[0]["DefaultQOS"] or (allowed[0] if len(allowed) == 1 else "") or "normal"


def limits(partition: Row, account: str | None, qos: str | None, clusters: str | None = None) -> Limits:
    """Raises SweepError if Slurm enforces limits but does not tell them."""
    settings = client.lines("scontrol", "show", "config", clusters=clusters)
    config = dict(re.findall(r"^(\w+) *= (.*)", "\n".join(settings), re.MULTILINE))
    if "limits" not in config.get("AccountingStorageEnforce", ""):
        return Limits()
    associations = _associations(f"cluster={config['ClusterName']}", partition["PartitionName"], account)
    known = {row["Name"]: row for row in _table("qos", _OF_QOS)}
    of_job, of_partition = known.get(qos or _usual_qos(associations), {}), known.get(partition.get("QoS", ""), {})
    both = [of_job, of_partition] if "OverPartQOS" in of_job.get("Flags", "") else [of_partition, of_job]

    def binding(column: str) -> Amounts:
        """The first to set a limit decides. A user's association already shows the per-job limits that it inherits."""
        of_account = _smallest(amounts(row.get(column, "")) for row in associations[: None if column in _SHARED else 1])
        return of_account | amounts(both[1].get(column, "")) | amounts(both[0].get(column, ""))

    return Limits(
        most=_smallest(map(binding, (*_SIZES, *_JOBS))),
        least=binding("MinTRES"),
        minutes=_smallest(map(binding, _MINUTES)),
        seconds=client.seconds(next(filter(None, (row.get("MaxWall") for row in (*both, *associations[:1]))), "")),
    )
