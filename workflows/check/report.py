"""Shows each result as it comes, and makes the JSON document of all. docs/check.md describes its keys."""

import contextlib
import os
import platform
import shlex
import sys
import time
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from analysis.records.store import Json

from .checks import NAMES, Result
from .launching import Launch
from .places import without_secrets
from .results import FAILED, NOT_TRIED, PASSED, REFUSED
from .trial import Trial

_NAME_WIDTH = max(map(len, NAMES))
_PROBED = ("file_system", "ranks", "nodes", "block_size", "alignment", "direct_io", "preallocate", "targets")
# What a report without host names and paths leaves out, at any depth.
_TELLING = frozenset({"place", "host", "site", "launcher", "message", "mount_point", "mount_options", "pool"})


def say(line: str) -> None:
    """A reader that has gone is no reason to leave the storage untidy."""
    try:
        print(without_secrets(line).encode(errors="backslashreplace").decode(), flush=True)
    except OSError:
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _anonymous(value: object) -> object:
    if isinstance(value, dict):
        return {key: _anonymous(item) for key, item in value.items() if key not in _TELLING}
    return [_anonymous(item) for item in value] if isinstance(value, list) else value


def _entry(result: Result) -> Json:
    texts = {key: without_secrets(text) for key, text in asdict(result.finding).items()}
    return {"name": result.name, **texts, "seconds": round(result.seconds, 2)}


def _target(trial: Trial, results: list[Result]) -> Json:
    probed = trial.probed
    options = probed.get("mount_options", "").split(",")
    return {
        "place": without_secrets(trial.target.url or trial.target.path),
        "kind": "folder" if trial.family == "files" else trial.target.kind,
        **{key: probed[key] for key in (*_PROBED, "layout", "mount_point", "mount_options") if key in probed},
        # Those with a value may hold an address or a user's name.
        "mount_flags": [option for option in options if option and "=" not in option],
        "checks": [_entry(result) for result in results],
    }


@dataclass
class Report:
    launch: Launch
    caveat: str
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    is_complete: bool = False
    _start: float = field(default_factory=time.monotonic)
    _trials: list[tuple[Trial, list[Result]]] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        return [result for _, results in self._trials for result in results]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(result.finding.status for result in self.results)
        return {status: found[status] for status in (PASSED, REFUSED, NOT_TRIED, FAILED)}

    def begin(self, trial: Trial) -> None:
        target = trial.target
        place = without_secrets(target.url or target.path)
        say("\n" * bool(self._trials) + target.name + f" ({place})" * (not target.name.endswith(place)))
        self._trials.append((trial, []))

    def add(self, result: Result) -> None:
        results, finding = self._trials[-1][1], result.finding
        results.append(result)
        if not result.is_reached and len(results) > 1 and not results[-2].is_reached:
            return
        name = result.name if result.is_reached else "all the rest"
        status = finding.status.upper() if finding.status == FAILED else finding.status
        head = f"  {status:<10}{name:<{_NAME_WIDTH}}  "
        say(head + finding.detail)
        if finding.status == FAILED and finding.message:
            say(" " * len(head) + finding.message.removeprefix(f"{finding.detail}: "))
        if finding.remedy:
            say(" " * len(head) + f"-> {finding.remedy}")

    def summary(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.counts.items() if count or status == FAILED)
        return f"{counts} in {time.monotonic() - self._start:.0f} s" + "; stopped early" * (not self.is_complete)

    def document(self, is_anonymous: bool) -> Json:
        content = {
            "command": "check",
            "started": self.started.isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - self._start, 1),
            "complete": self.is_complete,
            "counts": self.counts,
            "caveat": self.caveat,
            "anonymous": is_anonymous,
            "site": self.launch.site.name,
            "host": platform.node(),
            "launcher": shlex.join(self.launch.site.launcher),
            "kernel": platform.release().partition("-")[0] if is_anonymous else platform.release(),
            "versions": next((trial.probed["versions"] for trial, _ in self._trials if trial.probed), None),
            "targets": [_target(trial, results) for trial, results in self._trials],
        }
        kept = _anonymous(content) if is_anonymous else content
        assert isinstance(kept, dict)
        return kept
