"""Checks a target and the launcher from inside the allocation, before any node-hours go into them."""

import contextlib
from pathlib import Path

from analysis.store import Json, Point, build_of
from analysis.text import decimal_size

from ..config.site import NAMES, STRIPED, Target
from ..errors import CannotRunError, SweepError
from ..planning.estimate import volume
from ..planning.jobs import Order
from . import programs, scratch

# The estimate of a file's size is rough, and a full file system is slow.
_SPACE_MARGIN = 1.1
LOCK_STRATEGIES = ("lock-file", "lock-output")


def check_world(record: Json, nodes: int, ranks: int) -> None:
    if (record["ranks"], record["nodes"]) != (ranks, nodes):
        hint = "; it may be starting separate one-rank programs (srun needs --mpi=pmix)" * (
            record["ranks"] == 1 < ranks
        )
        raise SweepError(
            f"the launcher gave an MPI world of {record['ranks']} rank(s) on {record['nodes']} node(s) "
            f"instead of {ranks} on {nodes}{hint}"
        )


def check_build(record: Json, order: Order) -> None:
    if (build := build_of(record["versions"])) != order.build:
        raise SweepError(f"sheaf changed after the sweep started: it was {order.build} and is now {build}")


def probe(order: Order, target: Target, ranks: int, shell: programs.Shell) -> Json:
    """Runs `sheaf probe` under the launcher, and raises if no point could be trusted on this target."""
    site, nodes = order.site, order.job.nodes
    exchange = scratch.exchange_of(order.outdir)
    folder = scratch.folder_of(target, order.outdir)
    path = exchange / "probe.json"
    command = [*programs.launcher(site, nodes, ranks), *programs.program(site, "sheaf"), "probe"]
    with contextlib.ExitStack() as stack:
        stack.enter_context(scratch.temporary(exchange))
        stack.enter_context(scratch.temporary(folder))
        found = shell.record([*command, str(folder or exchange), "--json", str(path)], "sheaf probe", path)
    check_world(found, nodes, ranks)
    check_build(found, order)
    system = found["file_system"]
    if target.kind not in ("null", *([system] if system in STRIPED else ["disk", "shared"])):
        raise SweepError(f"target {target.name} is declared as {NAMES[target.kind]}, but {target.path} is on {system}")
    if target.kind != "null" and not found["shared"]:
        raise SweepError(f"not every rank sees the folder {Path(target.path)} of target {target.name}")
    return found


def check_point(point: Point, order: Order, found: Json) -> None:
    """Raises CannotRunError if the probed target lacks a feature, and SweepError if it lacks space."""
    ran, target = point.parameters, order.site.targets[point.target]
    system = found["file_system"]
    if ran.get("strategy") in LOCK_STRATEGIES and not (found["locks"] and found["shared"]):
        raise CannotRunError(f"{system} at {target.folder} has no locks that every rank sees")
    if target.kind == "null":
        return
    if (ran.get("direct_io") or ran.get("mode") == "direct") and not found["direct_io"]:
        raise CannotRunError(f"{system} has no Direct I/O")
    if (ran.get("preallocate") or ran.get("mode") == "preallocated") and not found["preallocate"]:
        raise CannotRunError(f"{system} cannot preallocate")
    if (needed := _SPACE_MARGIN * volume(point, order.site).scratch) > found["free_bytes"]:
        raise SweepError(
            f"{decimal_size(needed)} are needed in {target.path}, which has {decimal_size(found['free_bytes'])} free"
        )
