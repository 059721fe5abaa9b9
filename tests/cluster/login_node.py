"""What a test can do from the throwaway cluster's login node."""

import subprocess
from pathlib import Path

CEPHFS = Path("/run/cephfs")


def run(*command, status=0, timeout=120, **options):
    """Runs a command, and fails the test unless it exits with `status`."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done
