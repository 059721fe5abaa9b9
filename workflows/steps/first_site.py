"""Writes a commented site file from what this machine, Slurm and `sheaf probe` tell."""

import json
import math
import os
import platform
import re
import tempfile
from pathlib import Path

import jinja2

from analysis.records import text
from analysis.records.description import STORES
from analysis.records.store import Json, write_atomically

from ..config import machine
from ..config.errors import SweepError
from ..config.site import Site, load_site
from ..config.slurm import client
from ..config.slurm.launcher import launcher
from ..config.slurm.partition import partition as slurm_partition
from ..services import programs


def _probe(folder: Path, site: Site) -> Json:
    with tempfile.TemporaryDirectory() as private:
        record = Path(private, "probe.json")
        command = [*programs.program(site, "sheaf"), "probe", str(folder), "--json", str(record)]
        return programs.Shell(site, Path(private, "log")).record(command, f"sheaf probe {folder}", record)


def _target(folder: Path, taken: list[Json], site: Site) -> Json:
    found = _probe(folder, site)
    is_local = site.scheduler["kind"] == "none" or found["file_system"] in ("tmpfs", "ramfs")
    kind = machine.storage_kind(folder, "disk" if is_local else "shared")
    names = [kind, *(f"{kind}{number}" for number in range(2, len(taken) + 2))]
    return found | {
        "name": next(name for name in names if name not in (target["name"] for target in taken)),
        "kind": kind,
        "is_memory": found["file_system"] in ("tmpfs", "ramfs"),
        "folder": str(folder).replace("$", "$$"),  # One dollar sign would start a variable.
        "mount_point": re.sub(r"\s", " ", found["mount_point"]),
    }


def _base(partition: str | None) -> Site:
    """The shipped site that fits this machine, with what it leaves open filled in."""
    name = machine.usual_site()
    if name != "slurm":
        if partition:
            raise SweepError("this machine has no Slurm, and so no partition")
        return load_site(name, Path.cwd())
    try:
        chosen = slurm_partition({"partition": partition}).name
    except SweepError as error:
        raise SweepError(str(error).replace("scheduler.partition", "--partition")) from None
    with tempfile.TemporaryDirectory() as private:
        path = Path(private, "site.yaml")
        path.write_text(f"extends: slurm\nscheduler: {{partition: {_quoted(chosen)}}}")
        return load_site(str(path), Path.cwd())


def _name(path: Path, base: Site) -> str:
    """The file's, unless that says nothing: then the cluster's, or the machine's."""
    if path.stem != "site":
        return path.stem
    settings = client.lines("scontrol", "show", "config") if base.scheduler["kind"] == "slurm" else []
    cluster = re.search(r"^ClusterName *= *(\w[\w.-]*)", "\n".join(settings), re.MULTILINE)
    return cluster[1] if cluster else re.sub(r"[^\w-]", "", platform.node().partition(".")[0]) or "local"


def _quoted(value: object) -> str:
    """As a site file reads it back: YAML takes JSON's strings."""
    return json.dumps(str(value), ensure_ascii=not str(value).isprintable())


def write_first_site(path: Path, folders: list[Path], overwrite: bool, partition: str | None = None) -> None:
    """Without `folders`, the target is $SHEAF_SCRATCH, $SCRATCH or the working directory."""
    if path.exists() and not overwrite:
        raise SweepError(f"{path} exists; name another file with --output, or replace it with --force")
    if path.suffix not in (".yaml", ".yml"):
        raise SweepError(f"{path} must end in .yaml, or it would be taken for the name of a shipped site")
    base = _base(partition)
    usual = Path(os.environ.get("SHEAF_SCRATCH") or os.environ.get("SCRATCH") or ".")
    targets: list[Json] = []
    for folder in dict.fromkeys(folder.expanduser().resolve() for folder in folders or [usual]):
        targets.append(_target(folder, targets, base))
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"quoted": _quoted, "size": text.decimal_size}
    mpi = programs.sheaf_versions(base)["mpi"]
    content = environment.from_string(Path(__file__).with_suffix(".yaml.j2").read_text()).render(
        name=_name(path, base),
        base=base,
        minutes=math.floor(base.scheduler.get("time_limit", 0) / 60),
        targets=targets,
        has={tool: programs.is_installed(base, tool) for tool in ("fio", "ior", "xrootd")},
        mpi=mpi,
        stores=[scheme for scheme, store in STORES.items() if not store.is_folder],
        slurm_launcher=launcher(mpi) if base.scheduler["kind"] == "slurm" else "",
        access=client.access(base.scheduler),
    )
    write_atomically(path, content)
