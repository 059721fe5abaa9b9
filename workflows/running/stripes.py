"""A point's stripes: whether a target can give them, and giving them to a folder for programs that know of none."""

import os
from pathlib import Path

from analysis.records.description import STRIPES
from analysis.records.store import Json
from analysis.records.text import counted

from ..config.errors import CannotRunError, SweepError
from ..config.values import Component, split_components

_CEPH_OBJECT_SIZE = 4 << 20


def asked(ran: Json) -> list[Component]:
    """The ranges of the layout that the parameters spell out. Empty if they leave the count to the folder."""
    if "components" in ran:
        ranges = split_components(ran["components"])
    else:
        ranges = [Component(None, ran["stripe_count"], None)] if "stripe_count" in ran else []
    return [part._replace(stripe_size=part.stripe_size or ran.get("stripe_size")) for part in ranges]


def reported(layout: Json) -> list[Component]:
    """The same of a layout in a record of sheaf."""
    parts = layout.get("components", [layout])
    return [Component(part.get("end"), part["stripe_count"], part["stripe_size"]) for part in parts]


def check_targets(ran: Json, found: Json) -> None:
    """`found` is what `sheaf probe` says. Lustre would give fewer stripes, or use all targets, without a word."""
    if not found.get("targets"):
        return
    pool = ran.get("--pool", found["layout"]["pool"])
    if "--pool" in ran and not found["pools"].get(str(pool)):
        raise CannotRunError(f"Lustre has no target in a pool '{pool}'")
    most = found["pools"].get(str(pool)) or found["targets"]
    if (count := max((part.stripe_count for part in asked(ran)), default=0)) > most and "overstripe" not in ran:
        whose = f"the pool {pool}" if found["pools"].get(str(pool)) else "Lustre"
        raise CannotRunError(f"{count} stripes need overstripe, as {whose} has {counted(most, 'target')}")


def is_partial(ran: Json) -> bool:
    """Whether the parameters change the folder's layout only in part."""
    return bool(ran.keys() & STRIPES) and not (asked(ran) and all(part.stripe_size for part in asked(ran)))


def completed(ran: Json, inherited: Json) -> list[Component]:
    """What sheaf makes of such parameters in a folder whose files get the layout `inherited`."""
    if not asked(ran):
        return [
            part._replace(stripe_size=ran["stripe_size"]) if part.stripe_count else part for part in reported(inherited)
        ]
    usual = inherited["stripe_size"]
    return [
        part if part.stripe_size or (part.end or 0) % usual else part._replace(stripe_size=usual) for part in asked(ran)
    ]


def lfs_command(ranges: list[Component], is_overstriped: bool, folder: Path) -> list[str]:
    words = ["lfs", "setstripe"]
    for end, count, size in ranges:
        words += ["-E", str(end or "eof")] * (len(ranges) > 1)
        if count == 0:
            words += ["-L", "mdt"]
        else:
            words += ["-C" if is_overstriped else "-c", str(count), *(["-S", str(size)] if size else [])]
    return [*words, str(folder)]


def set_on_cephfs(wanted: Component, folder: Path) -> None:
    unit = wanted.stripe_size or _CEPH_OBJECT_SIZE
    objects = unit * -(-_CEPH_OBJECT_SIZE // unit)
    layout = f"stripe_unit={unit} stripe_count={wanted.stripe_count} object_size={objects}"
    os.setxattr(folder, "ceph.dir.layout", layout.encode())


def require(wanted: list[Component], layout: Json) -> None:
    got = reported(layout)
    if len(got) == len(wanted) and all(
        one.end == other.end
        and other.stripe_count in (one.stripe_count, -1)
        and other.stripe_size in (one.stripe_size, None)
        for one, other in zip(got, wanted, strict=True)
    ):
        return

    def spelt(ranges: list[Component]) -> str:
        return ", then ".join(f"{count} stripes of {size or 'any number of'} bytes" for _, count, size in ranges)

    raise SweepError(f"new files in the ceiling's folder get {spelt(got)} instead of {spelt(wanted)}")
