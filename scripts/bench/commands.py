"""Starts the sheaf command on this machine and reads its result record."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Open MPI on one host, with any number of ranks, talking through shared memory only.
MPIRUN = ("mpirun", "--oversubscribe", "--bind-to", "none")
ONE_HOST = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm", "OMPI_MCA_osc": "sm"}


def command_line(arguments: Sequence[object], ranks: int = 1) -> list[str]:
    """The words that run ``sheaf ARGUMENTS`` on that many ranks."""
    launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
    return [str(word) for word in (*launcher, "sheaf", *arguments)]


def sheaf(*arguments: object, ranks: int = 1) -> Record:
    """Run a command that must succeed, and return its record."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "record.json"
        words = command_line([*arguments, "--json", path], ranks)
        result = subprocess.run(words, env=os.environ | ONE_HOST, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"{' '.join(words)} failed: {result.stderr.strip()}")
        record: Record = json.loads(path.read_text())
        return record
