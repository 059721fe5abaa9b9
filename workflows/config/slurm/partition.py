"""The largest and the smallest job that a partition gives this user."""

import math
import os
import re
from dataclasses import dataclass

from ..documents import Json
from ..errors import SweepError
from . import client
from .limits import Limits, Row, limits


@dataclass(frozen=True)
class Partition:
    name: str
    nodes: int  # The most that one job may have.
    cores: int
    threads_per_core: int
    time_limit: float
    min_nodes: int = 1
    node_hours: float = math.inf  # Of one job.


def has_features(features: str, constraint: str | None) -> bool:
    """Knows `a&b` and `a|b`. Any node may fit a constraint with brackets or counts."""
    if not constraint or not re.fullmatch(r"[\w.-]+((&[\w.-]+)*|(\|[\w.-]+)*)", constraint):
        return True
    return any(set(choice.split("&")) <= set(features.split(",")) for choice in constraint.split("|"))


def _number(text: str | None) -> float:
    return int(text) if text and text.isdigit() else math.inf


def _threads_wanted(scheduler: Json) -> float:
    if "nomultithread" in (client.option(scheduler, "hint") or os.environ.get("SLURM_HINT", "")):
        return 1
    return _number(client.option(scheduler, "threads-per-core") or os.environ.get("SLURM_THREADS_PER_CORE"))


def _shape(node: Row, partition: Row) -> tuple[int, int]:
    """The cores that a job gets, and the CPUs in each. Slurm may count either threads or cores as CPUs."""
    total = int(node["CPUTot"])
    threads = max(1, total // (int(node["Sockets"]) * int(node["CoresPerSocket"])))
    usable = int(node.get("CPUEfctv", total - threads * int(node.get("CoreSpecCount", 0))))
    return max(1, int(min(usable, _number(partition.get("MaxCPUsPerNode")))) // threads), threads


def _offer(partition: Row, nodes: list[Row], scheduler: Json) -> Partition:
    name, given = partition["PartitionName"], client.access(scheduler)
    cores, threads = map(min, zip(*(_shape(node, partition) for node in nodes), strict=True))
    try:
        allowed = limits(partition, given.get("account"), given.get("qos"), given.get("clusters"))
    except SweepError:  # Some centres keep sacctmgr from their users. A job that can never start is still noticed.
        allowed = Limits()
    # Jobs take whole nodes, and are charged for all their CPUs.
    cpus = {"node": 1, "cpu": cores * threads}
    most = min(
        len(nodes), _number(partition["MaxNodes"]), *(allowed.most.get(k, math.inf) / n for k, n in cpus.items())
    )
    least = math.ceil(max(1, int(partition["MinNodes"]), *(allowed.least.get(k, 0) / n for k, n in cpus.items())))
    if most < least:
        raise SweepError(
            f"a job in partition '{name}' needs at least {least} whole node(s), and the partition, the QOS and the "
            f"account allow {int(most)}; set scheduler.partition, .qos or .account"
        )
    return Partition(
        name=name,
        nodes=int(most),
        cores=cores,
        threads_per_core=int(min(threads, _threads_wanted(scheduler))),
        time_limit=min(client.seconds(partition["MaxTime"]), allowed.seconds),
        min_nodes=least,
        node_hours=min(allowed.minutes.get(k, math.inf) / n / 60 for k, n in cpus.items()),
    )


def partition(scheduler: Json) -> Partition:
    """The site's or the default partition. Of unequal nodes, or of several partitions, it takes what fits all."""
    name, constraint, clusters = (client.option(scheduler, key) for key in ("partition", "constraint", "clusters"))
    partitions = [row for row in client.show("partition", clusters) if "PartitionName" in row]
    nodes = [
        node for node in client.show("node", clusters) if has_features(node.get("AvailableFeatures", ""), constraint)
    ]
    offers = []
    for row in partitions:
        is_chosen = row["PartitionName"] in name.split(",") if name else row["Default"] == "YES"
        if is_chosen and (own := [n for n in nodes if row["PartitionName"] in n.get("Partitions", "").split(",")]):
            offers.append(_offer(row, own, scheduler))
    if not offers:
        wanted = f"partition '{name}'" if name else "default partition"
        features = f" that have '{constraint}'" if constraint else ""
        known = ", ".join(row["PartitionName"] for row in partitions)
        raise SweepError(f"Slurm has no {wanted} with nodes{features}; set scheduler.partition to one of: {known}")
    largest = max(offers, key=lambda offer: offer.nodes)  # A job runs within one partition.
    return Partition(
        name=name or largest.name,
        nodes=largest.nodes,
        cores=min(offer.cores for offer in offers),
        threads_per_core=min(offer.threads_per_core for offer in offers),
        time_limit=min(offer.time_limit for offer in offers),
        min_nodes=largest.min_nodes,
        node_hours=min(offer.node_hours for offer in offers),
    )
