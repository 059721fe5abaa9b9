"""Every test in this folder runs on the login node of the throwaway cluster."""

import os
import tempfile
from pathlib import Path

import pytest

from .login_node import CEPHFS, run, wait_until_idle


@pytest.fixture(autouse=True, scope="session")
def cluster():
    """Skips outside the cluster. Inside it, a service that is missing fails the test."""
    if "SHEAF_CLUSTER" not in os.environ:
        pytest.skip("needs Slurm and Ceph: ./run test-cluster")
    nodes = run("sinfo", "--partition=main", "--noheader", "--responding", "--Node", "--format=%N").stdout.split()
    assert nodes == ["node1", "node2"]
    assert run("srun", "-N2", "findmnt", "-no", "FSTYPE", CEPHFS).stdout.split() == ["fuse.ceph-fuse"] * 2


@pytest.fixture
def emptied_queue():
    """For a test that submits jobs which would wait, or run, for long."""
    yield
    run("scancel", f"--user={os.getuid()}")
    wait_until_idle()


def folder_in(pool):
    with tempfile.TemporaryDirectory(dir=CEPHFS / pool) as folder:
        yield Path(folder)


@pytest.fixture
def replicated():
    """An empty CephFS folder whose files go to the replicated pool."""
    yield from folder_in("replicated")


@pytest.fixture
def erasure():
    """An empty CephFS folder whose files go to the erasure-coded pool."""
    yield from folder_in("erasure")
