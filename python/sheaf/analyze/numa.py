"""Pins the workers of a host to its NUMA domains, in turn."""

import contextlib
import os
from pathlib import Path

NODES = Path("/sys/devices/system/node")
_former: list[set[int]] = []


def _parse(cpu_list: str) -> set[int]:
    ranges = [part.partition("-") for part in cpu_list.strip().split(",") if part]
    return {cpu for first, _, last in ranges for cpu in range(int(first), int(last or first) + 1)}


def domains(allowed: set[int], nodes: Path = NODES) -> list[set[int]]:
    """The allowed CPUs of each domain that has any. Without NUMA they are all one."""
    lists = sorted(nodes.glob("node[0-9]*/cpulist"), key=lambda path: int(path.parent.name.removeprefix("node")))
    return [cpus for path in lists if (cpus := _parse(path.read_text()) & allowed)] or [allowed]


def _restrict(cpus: set[int]) -> None:
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), cpus)


def pin(index: int, nodes: Path = NODES) -> int:
    """Pins this process as its host's worker `index`, and returns which of the domains it got."""
    _former.append(os.sched_getaffinity(0))
    choices = domains(_former[-1], nodes)
    _restrict(choices[index % len(choices)])
    return index % len(choices)


def unpin() -> None:
    if _former:
        _restrict(_former.pop())
