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
# The variable that chooses the second Slurm, which has the same partition main.
WITHOUT_ACCOUNTING = {"SLURM_CONF": "/etc/slurm/plain.conf"}


def snakemake(checkout=None):
    """The first words of a sweep under Slurm. By default the checkout is the working directory."""
    where = (
        ["--snakefile", checkout / "Snakefile", "--profile", checkout / "slurm"] if checkout else ["--profile", "slurm"]
    )
    return ["snakemake", *where]


def run(*command, status=0, timeout=120, **options):
    """Runs a command, and fails the test unless it exits with `status`."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def record(folder, *arguments, launcher=()):
    """Runs sheaf, and returns the result record that it leaves in `folder`."""
    run(*launcher, "sheaf", *arguments, "--json", folder / "record.json")
    return json.loads((folder / "record.json").read_text())


def wait_for(find, what, last_words=lambda: None):
    """Returns what `find` finds, once it does. `last_words` gives the output of a program that has ended too early."""
    deadline = time.monotonic() + SWEEP_SECONDS
    while not (found := find()):
        assert not (said := last_words()), said
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.2)
    return found


def wait_until_idle():
    """A job that was told to end still holds its nodes, and may still write, for a moment."""
    wait_for(lambda: not run("squeue", "--all", "--noheader").stdout, "an empty queue")


def job_facts(job):
    words = run("scontrol", "show", "--oneliner", "job", job).stdout.split()
    return dict(word.split("=", 1) for word in words if "=" in word)


def running_job(last_words):
    """Waits for the only job to run, and returns its id."""
    command = ("squeue", "--all", "--noheader", "--states=RUNNING", "--format=%i")
    return wait_for(lambda: run(*command).stdout.strip(), "a job to run", last_words)


def preempt(job):
    """An urgent job takes its nodes. The job's own QOS says whether it is then cancelled or requeued."""
    facts = job_facts(job)
    where = (f"--partition={facts['Partition']}", f"--nodelist={facts['NodeList']}")
    run("srun", "--qos=urgent", "--exclusive", "--time=5", "--mpi=none", *where, "true")


def osd_reads():
    """How often the OSDs have read from their disks. While clients only write, each is a read-modify-write."""
    counters = [json.loads(run("ceph", "daemon", f"osd.{osd}", "perf", "dump", "bluestore").stdout) for osd in range(3)]
    return sum(counter["bluestore"]["read_lat"]["avgcount"] for counter in counters)
