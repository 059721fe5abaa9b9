"""What a test can do from the throwaway cluster's login node."""

import json
import subprocess
import time
from pathlib import Path

CEPHFS = Path("/run/cephfs")
# A file NAME in XROOTD_FOLDER is f"{XROOTD}/NAME", and the same under the other two.
XROOTD_FOLDER = Path("/run/cluster/xrootd")
XROOTD = "root://127.0.0.1:1094/"
XROOTD_DELAYED = "root://127.0.0.1:1095/"  # 20 ms more a round trip.
HTTP = "http://127.0.0.1:1094"
RADOS = "rados://objects"
RADOS_ERASURE = "rados://objects-ec"
S3 = "s3://sheaf"
TWO_NODES = ("srun", "-N2", "-n2")
SWEEP_SECONDS = 400


def snakemake(checkout=None):
    """The first words of a sweep under Slurm. By default the checkout is the working directory."""
    where = (
        ["--snakefile", checkout / "Snakefile", "--profile", checkout / "slurm"] if checkout else ["--profile", "slurm"]
    )
    return ["snakemake", *where, "--slurm-init-seconds-before-status-checks", "3"]


def run(*command, status=0, timeout=120, **options):
    """Runs a command, and fails the test unless it exits with `status`."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def record(folder, *arguments, launcher=()):
    """Runs sheaf, and returns the result record that it leaves in `folder`."""
    run(*launcher, "sheaf", *arguments, "--json", folder / "record.json")
    return json.loads((folder / "record.json").read_text())


def wait_until_idle():
    """A job that was told to end still holds its nodes, and may still write, for a moment."""
    deadline = time.monotonic() + 120
    while queue := run("squeue", "--noheader").stdout:
        assert time.monotonic() < deadline, queue
        time.sleep(0.2)


def osd_reads():
    """How often the OSDs have read from their disks. While clients only write, each is a read-modify-write."""
    counters = [json.loads(run("ceph", "daemon", f"osd.{osd}", "perf", "dump", "bluestore").stdout) for osd in range(3)]
    return sum(counter["bluestore"]["read_lat"]["avgcount"] for counter in counters)
