"""What sheaf would refuse of a point, found before the point waits in a queue."""

import re
import tempfile
from pathlib import Path

from analysis.records import text
from analysis.records.description import OPTIONS, WRITING
from analysis.records.store import Json, Point

from ..config.errors import CommandError, SweepError, suggest
from ..config.site import Site
from ..config.values import split_components
from ..services import programs

_STRIPE_STEP = 64 << 10


def misfit_for_direct_io(ran: Json, block: int) -> str:
    for key in ("alignment", "buffer_size"):
        if ran.get("direct_io") and isinstance(ran.get(key), int) and ran[key] % block:
            return _no_multiple(key, ran[key], block, "Direct I/O")
    return ""


def _no_multiple(key: str, size: int, step: int, who: str) -> str:
    hint = "; kB and MB are powers of 1000, so write KiB or MiB" * (size % 1000 == 0)
    return f"{key} is {size} bytes, and {who} needs a multiple of {step >> 10} KiB{hint}"


def refusal_of_options(ran: Json) -> str:
    for key, value in ran.items():
        if key in OPTIONS and OPTIONS[key].is_out_of_range(value):
            asked, least, most = (text.setting_value(key, n) for n in (value, OPTIONS[key].least, OPTIONS[key].most))
            return f"{key} is {asked}, and sheaf takes {least} to {most}"
    ranges = split_components(ran["components"]) if "components" in ran else []
    for size in filter(None, [ran.get("stripe_size"), *(part.stripe_size for part in ranges)]):
        if size % _STRIPE_STEP:
            return _no_multiple("stripe_size", size, _STRIPE_STEP, "the file system")
    for end, _, own in ranges:
        if end and end % (step := own or ran.get("stripe_size", _STRIPE_STEP)):
            return _no_multiple("the end of a component", end, step, "Lustre")
    if ran.get("codec") == "adaptive" and ran.get("compression", 505) // 100 not in (0, 5):
        return f"the codec adaptive writes zstd, and the compression is {ran['compression']}"
    buffer = ran.get("buffer_size", WRITING["buffer_size"].default)
    if isinstance(ran.get("memory_budget"), int) and ran["memory_budget"] < 2 * buffer:
        return f"memory_budget must be twice the buffer size of {text.setting_value('buffer_size', buffer)}, or more"
    return misfit_for_direct_io(ran, 4096)


class Refusals:
    """Asks the site's sheaf about options that the harness does not know, if it can be started here."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._answers: dict[tuple[str, ...], tuple[bool, str]] = {}

    def _ask(self, *words: str) -> tuple[bool, str]:
        """Whether sheaf has refused them, and what it printed."""
        if words not in self._answers:
            with tempfile.TemporaryDirectory() as folder:
                try:
                    command = [*programs.program(self.site, "sheaf"), *words]
                    answer = False, programs.Shell(self.site, Path(folder, "log")).run(command, "sheaf", Path(folder))
                except CommandError as error:
                    answer = True, error.printed
                except SweepError:
                    answer = False, ""
            self._answers[words] = answer
        return self._answers[words]

    def _of_flag(self, workload: str, flag: str, value: object) -> str:
        is_refused, usage = self._ask(workload, "--help")
        known = [] if is_refused else re.findall(r"--[a-z][a-z0-9-]*", usage)
        if known and flag not in known:
            return f"sheaf {workload} has no option {flag}; {suggest(flag, dict.fromkeys(known))}"
        if isinstance(value, bool):
            return ""
        # Only a complaint about this very value counts: /dev/null lacks much that the target may have.
        printed = self._ask("write", "-o", "/dev/null", "--entries", "0", f"{flag}={value}")[1]
        found = re.search(rf"^sheaf: (option {flag[2:]}: .*)", printed, re.MULTILINE)
        return found[1] if found else ""

    def of(self, point: Point) -> str:
        """Empty if nothing speaks against it."""
        if point.tool != "sheaf" or (point.workload == "simulate" and "simulate" in self.site.programs):
            return ""
        flags = [(key, value) for key, value in point.parameters.items() if key.startswith("--")]
        of_flags = (self._of_flag(point.workload, flag, value) for flag, value in flags)
        return refusal_of_options(point.parameters) or next(filter(None, of_flags), "")
