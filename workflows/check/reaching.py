"""The checks that all others build on: this machine reaches the storage, and so do the launcher's ranks."""

import os
from dataclasses import replace

from analysis.records.text import counted, decimal_size

from ..config.errors import SweepError
from ..running.preflight import check_world
from . import promises
from .promises import BrokenPromiseError
from .results import FAILED, NOT_TRIED, Finding, passed
from .trial import Trial

# What the check writes for each rank, with room for padding.
_BYTES_PER_RANK = 60_000_000
_MORE_NODES = "give --nodes 2 where there is Slurm, or --launcher 'mpirun -H NODE1,NODE2 -n {ranks}'"
_SHARE_IT = "mount it at the same path on every node; for a node's own disk, run the check on that node alone"
_LOCK_REMEDY = (
    "mount it with locks that reach all nodes (Lustre: flock; NFS: without nolock or local_lock; BeeGFS: "
    "tuneUseGlobalFileLocks). Until then use send-length or one-sided, and never run two jobs on one output"
)


def world(trial: Trial) -> str:
    return f"{counted(trial.caller.ranks, 'rank')} on {counted(trial.nodes, 'node')}"


def access(trial: Trial) -> Finding:
    target, is_slurm = trial.target, trial.launch.site.scheduler["kind"] == "slurm"
    if target.kind == "disk" and is_slurm and "SLURMD_NODENAME" not in os.environ:
        return Finding(NOT_TRIED, "this is a node's own disk", "run the check there: srun -N 1 sheaf-sweep check DIR")
    if target.path and not trial.bounded(lambda: os.path.isdir(target.path), "looking at the folder"):  # noqa: PTH112
        return Finding(FAILED, "there is no such folder", "name a folder that exists, and that you may write in")
    trial.make_folder()
    found = trial.probed = trial.probe(trial.caller.alone)
    if trial.family == "server":
        if trial.origin_events:
            promises.require_values(trial.caller, found, trial.origin_events)
        return passed(f"read {found['entries']:,} entries" + " that it had uploaded" * (not trial.is_read_only))
    if trial.family == "store":
        return passed(f"{found['file_system']} takes, returns and removes a blob")
    free, needed = found["free_bytes"], _BYTES_PER_RANK * trial.launch.ranks
    if 0 < free < needed:  # Some FUSE file systems say 0 for "unknown".
        return Finding(FAILED, f"only {decimal_size(free)} are free", f"the check needs {decimal_size(needed)}")
    return passed(f"{found['file_system']}, {decimal_size(free)} free")


def launcher(trial: Trial) -> Finding:
    launch = trial.launch
    nodes, ranks = launch.nodes, launch.ranks
    if trial.target.kind == "disk" and nodes:
        nodes, ranks = 1, max(min(2, ranks), ranks // nodes)
    caller = trial.on_ranks(nodes or 1, ranks)
    if not caller.launcher:
        return Finding(NOT_TRIED, "one process was asked for", "leave out --ranks 1")
    try:
        found = trial.probe(caller.together)
    except SweepError as error:
        if "cannot use the folder" not in str(error):
            raise
        return Finding(FAILED, "rank 0 does not see the folder that this machine made", _SHARE_IT, str(error))
    is_counted = launch.names("ranks", "ranks_per_node") or found["ranks"] == 1
    try:
        check_world(found, nodes or found["nodes"], ranks if is_counted else found["ranks"])
    except SweepError as error:
        raise BrokenPromiseError(str(error)) from None
    if found["versions"] != trial.probed["versions"]:
        return Finding(FAILED, "the ranks run another sheaf than this machine", "give the nodes the same PATH")
    if trial.family == "server" and found["digest"] != trial.probed["digest"]:
        raise BrokenPromiseError("the ranks read other values than one process")
    if not found.get("shared", True):
        return Finding(FAILED, "not every rank sees what rank 0 has written", _SHARE_IT)
    trial.caller, trial.probed = replace(caller, ranks=found["ranks"]), found
    return passed(f"{world(trial)} form one MPI world, and all reach the storage")


def locks(trial: Trial) -> Finding:
    found = trial.probed
    if found["ranks"] == 1:
        return Finding(NOT_TRIED, "it takes two processes", "leave out --ranks 1")
    if not promises.shares_locks(found) and trial.nodes > 1:
        found = trial.probe(trial.on_ranks(1, 2).together) if trial.launch.names("nodes") else found
        if found["nodes"] > 1:
            return Finding(NOT_TRIED, "the launcher cannot put two ranks on one node", "run the check on one node")
    if not promises.shares_locks(found):
        return Finding(FAILED, "locks are missing, or one process does not see another's", _LOCK_REMEDY)
    return passed("a lock that one process holds is seen by the others")


def locks_across_nodes(trial: Trial) -> Finding:
    if trial.nodes == 1:
        return Finding(NOT_TRIED, "all ranks run on one node", _MORE_NODES)
    if not promises.shares_locks(trial.probed):
        return Finding(FAILED, "a lock that one node holds is not seen on the others", _LOCK_REMEDY)
    seen = f"a lock that one node holds is seen on {counted(trial.nodes - 1, 'other node')}"
    return passed(f"{seen}; if sheaf doubts that, name the mount point in SHEAF_SHARED_LOCKS")
