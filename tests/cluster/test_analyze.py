"""Under Slurm, an analysis starts its Dask workers inside the allocation."""

import json
import os

import pytest

from tests.command.independent import counts_of, histogram

from .login_node import XROOTD, XROOTD_FOLDER, run


@pytest.mark.lengthy
def test_workers_start_on_each_node_and_read_from_xrootd(replicated):
    path = XROOTD_FOLDER / f"analyze-{os.getpid()}.root"
    run("sheaf", "generate", "b2hhh", "-o", path, "--entries", 40_000, "--cluster-size", "1MB", "--compression", 501)
    try:
        command = f"sheaf analyze b2hhh {XROOTD}/{path.name} --mode dask-ssh --workers 1 --tasks 4 --json record.json"
        batch = ("sbatch", "--wait", "--nodes=2", "--output=log", "--wrap", f"{command} --listen 127.0.0.1")
        run(*batch, cwd=replicated, env=os.environ | {"EXTRA_CLING_ARGS": "-O0"}, timeout=400)
        result = json.loads((replicated / "record.json").read_text())
        assert counts_of(result) == histogram("b2hhh", path)
    finally:
        path.unlink()
        print((replicated / "log").read_text())
    assert (result["launcher"], result["workers"], result["nodes"]) == ("srun", 2, 2)
    assert result["source_bytes"] > 0
