"""One measured process, or rank, of the benchmark `scale`. Rank 0 prints what it has used."""

import argparse
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import sheaf

# A cluster is then one entry, with one page in each column.
OPTIONS: dict[str, Any] = {
    "cluster_size": 1024,
    "compression": "zstd:5",
    "same_page_merging": False,
    "flush_interval": "never",
}
CLUSTERS_IN_A_TASK = 10


def peak_memory() -> int:
    """Bytes, of this process."""
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kibibytes)


def measured(commit: Callable[[], sheaf.Summary]) -> dict[str, float]:
    """What the commit costs this process."""
    wall, cpu = time.perf_counter(), time.process_time()
    summary = commit()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return {"seconds": wall, "cpu": cpu, "peak": peak_memory(), "clusters": summary.clusters}


def fill(file: Any, columns: int, clusters: int) -> None:
    """Add that many clusters of random numbers."""
    values = np.random.default_rng(0).random((columns, CLUSTERS_IN_A_TASK), np.float32)
    arrays = {f"x{column}": values[column] for column in range(columns)}
    dataset = file.add_dataset("Events", arrays)
    for _ in range(clusters // CLUSTERS_IN_A_TASK):
        dataset.extend(arrays)


def main() -> None:
    """Do one step."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["alone", "ranks", "tasks", "commit"])
    parser.add_argument("path")
    parser.add_argument("columns", type=int)
    parser.add_argument("clusters", type=int, help="in all")
    given = parser.parse_args()
    keys = range(given.clusters // CLUSTERS_IN_A_TASK)
    if given.step == "tasks":
        shared = sheaf.SharedFile(given.path, **OPTIONS)
        for key in keys:
            with shared.task(key) as task:
                fill(task, given.columns, CLUSTERS_IN_A_TASK)
    elif given.step == "commit":
        shared = sheaf.SharedFile(given.path, resume=True, **OPTIONS)
        print(json.dumps(measured(lambda: shared.commit(keys))))
    else:
        comm = None
        if given.step == "ranks":
            from mpi4py import MPI  # Importing it starts MPI.

            comm = MPI.COMM_WORLD
        file = sheaf.File(given.path, comm, **OPTIONS)
        fill(file, given.columns, given.clusters // (comm.size if comm else 1))
        if comm:  # Rank 0's time is to be that of the commit, not of waiting for it. A barrier would spin.
            arrived = comm.Ibarrier()
            while not arrived.Test():
                time.sleep(0.01)
        result = measured(file.commit)
        if not comm or comm.rank == 0:
            print(json.dumps(result))


if __name__ == "__main__":
    main()
