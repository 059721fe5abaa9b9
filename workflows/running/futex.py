"""Counts a command's futex calls, in a run of its own: strace slows what it watches."""

from pathlib import Path

from ..config.errors import SweepError
from ..config.site import Site
from ..services import programs
from ..services.programs import Shell


def count_futex_calls(arguments: list[str], site: Site, folder: Path, shell: Shell) -> int | None:
    """Of one process of sheaf. None where strace is missing or may not trace."""
    summary = folder / "futex.txt"
    strace = [*programs.program(site, "strace"), "-f", "-c", "-e", "trace=futex", "-o", str(summary)]
    try:
        shell.run([*strace, site.programs["sheaf"], *arguments], "strace")
    except SweepError:
        return None
    # The columns: share of the time, seconds, microseconds a call, calls, errors if there were any, and the name.
    rows = [line.split() for line in summary.read_text().splitlines()]
    return sum(int(row[3]) for row in rows if row[-1:] == ["futex"])
