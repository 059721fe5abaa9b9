"""What a client can learn of a storage without rights: its versions, and how full it is."""

import contextlib
import re
import shutil
from pathlib import Path

from analysis.records.store import Json

from ..config.site import Target

ROOT = Path("/")


def _texts(*patterns: str) -> list[str]:
    found = []
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        with contextlib.suppress(OSError):
            found.append(path.read_text(errors="replace"))
    return found


def _lustre_name(folder: str) -> str:
    """A mount's source is SERVER:/NAME. Several Lustres may be mounted, and their files carry the name."""
    mounts = [line.split() for text in _texts("proc/self/mounts") for line in text.splitlines()]
    above = [row for row in mounts if row[2:3] == ["lustre"] and Path(folder).resolve().is_relative_to(row[1])]
    return max(above, key=lambda row: len(row[1]))[0].partition(":/")[2].partition("/")[0] if above else ""


def versions(target: Target) -> Json:
    """Only Lustre tells them. A key is left out where it does not."""
    if target.kind != "lustre" or not (name := _lustre_name(target.path)):
        return {}
    imports = _texts(*(f"{top}/osc/{name}-OST*/import" for top in ("proc/fs/lustre", "sys/kernel/debug/lustre")))
    servers = sorted({version for text in imports for version in re.findall(r"target_version: (\S+)", text)})
    found = {"client_version": "".join(_texts("sys/fs/lustre/version")).strip(), "server_version": ", ".join(servers)}
    return {key: f"Lustre {version}" for key, version in found.items() if version}


def fill_level(target: Target) -> float | None:
    with contextlib.suppress(OSError, ZeroDivisionError):
        if target.path:
            usage = shutil.disk_usage(target.path)
            return round(usage.used / usage.total, 3)
    return None
