"""`sheaf copy`, `verify` and `recover` as functions.

Each runs the command in a process of its own, so a damaged input that crashes ROOT is an exception here.
"""

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from sheaf.library import Location, SheafError, encode, library_path

# By these the command would take itself for a rank of the job that this process belongs to.
_LAUNCHER_VARIABLES = ("OMPI_COMM_", "PMIX_RANK", "PMIX_NAMESPACE", "PMIX_SERVER_", "PMI_", "MV2_COMM_", "PALS_")
_WARNING = "sheaf: warning: "


class Record(dict[str, Any]):
    """A command's result record. Its keys are attributes too."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"the record has no '{key}'")
        return self[key]


def _flags(key: str, value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [f"{old}={new}" for old, new in value.items()]
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    for item in items or [""]:
        text = os.fspath(item) if isinstance(item, os.PathLike) else str(item)
        if not text:
            raise SheafError(f"{key} is empty; leave it out, or give None")
        yield f"--{key.replace('_', '-')}={text.lower() if isinstance(item, bool) else text}"


def _run(command: str, inputs: Iterable[Location], options: Mapping[str, object]) -> Record:
    flags = [flag for key, value in options.items() if value is not None for flag in _flags(key, value)]
    alone = {name: value for name, value in os.environ.items() if not name.startswith(_LAUNCHER_VARIABLES)}
    alone.pop("SLURM_STEP_NUM_TASKS", None)
    with tempfile.TemporaryDirectory(prefix="sheaf-") as folder:
        record = Path(folder) / "record.json"
        words: list[Location] = [library_path().resolve().parents[1] / "bin/sheaf", command, *flags]
        words += [f"--json={record}", "--", *inputs]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            list(map(encode, words)), env=alone, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE
        ) as job:
            try:
                lines = job.communicate()[1].decode(errors="replace").splitlines()
            except BaseException:
                job.terminate()  # It stops in order, and leaves what can be resumed or recovered.
                job.communicate()
                raise
        for line in lines:
            if line.startswith(_WARNING):
                warnings.warn(line.removeprefix(_WARNING), RuntimeWarning, stacklevel=3)
        if job.returncode != 0:
            cause = "\n".join(line.removeprefix("sheaf: ") for line in lines if not line.startswith(_WARNING))
            raise SheafError(cause or f"sheaf {command} ended with status {job.returncode}")
        found: Record = json.loads(record.read_bytes(), object_hook=Record)
        return found


def copy(inputs: Location | Iterable[Location], output: Location, **options: object) -> Record:
    """Copies RNTuples and TTrees into one file, and returns the result record.

    Each option is a flag of `sheaf copy`, as in skip_bad=True, columns=["nJet", "Jet_*"] or rename={"old": "new"}.
    """
    if options.get("compression", "") is None:  # As `File` reads it.
        options["compression"] = "none"
    return _run("copy", [inputs] if isinstance(inputs, str | os.PathLike) else inputs, options | {"output": output})


def verify(path: Location) -> Record:
    """Checks a file's keys, extents and checksums. Raises SheafError at the first fault."""
    return _run("verify", [path], {})


def recover(path: Location, output: Location | None = None, **options: object) -> Record:
    """Makes a valid file of the complete clusters of an unfinished one. A store's dataset needs no `output`.

    Each option is a flag of `sheaf recover`, as in in_place=True or threads=4.
    """
    return _run("recover", [path], options | {"output": output})
