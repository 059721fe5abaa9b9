"""What both `sheaf-sweep check` and the nightly require of a storage."""

from collections.abc import Sequence

from analysis.records.store import Json

from ..config.errors import SweepError
from .caller import Caller, Events


class BrokenPromiseError(SweepError):
    """Its message names no path or host, so that a report can share it."""


class DamageError(SweepError):
    """What was written without an error cannot be read back. The message is sheaf's."""


def shares_locks(probed: Json) -> bool:
    return bool(probed["locks"] and probed["shared"])


def require_values(caller: Caller, read: Json, events: Events) -> None:
    """`read` is a record of `sheaf read`."""
    if (found := read["digest"]) != (expected := caller.digest(events)):
        raise BrokenPromiseError(
            f"the values read back have the digest {found}, and those of ROOT's own writer {expected}"
        )


def replace_dataset(caller: Caller, address: str, each: int, options: Sequence[str] = ()) -> Events:
    """Writes other events under a name that is taken. All ranks must then read those."""
    events = Events(caller.ranks, each)
    caller.together("write", "-o", address, "--entries", str(each), *options)
    require_values(caller, caller.together("read", address), events)
    return events


def listed(caller: Caller, url: str) -> list[Json]:
    """What the listing of the store's folder says of the dataset at `url`."""
    folder, _, name = url.rpartition("/")
    return [entry for entry in caller.alone("store", "list", folder)["datasets"] if entry["url"].endswith(f"/{name}")]


def list_and_remove(caller: Caller, url: str) -> None:
    if (count := len(listed(caller, url))) != 1:
        raise BrokenPromiseError(f"the store lists the dataset {count} times")
    caller.alone("store", "remove", url)
    if listed(caller, url):
        raise BrokenPromiseError("the store still lists the dataset after its removal")


def clear_cache(caller: Caller, cache: str) -> None:
    if held := caller.alone("cache", "clear", cache)["bytes"]:
        raise BrokenPromiseError(f"the cache still holds {held} bytes after it was cleared")
