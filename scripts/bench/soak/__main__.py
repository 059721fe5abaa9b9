"""Kills jobs, recoveries, tasks, commits and resumed jobs at drawn system calls, and judges with uproot and ROOT.

It keeps an installed copy of sheaf and its counts in DIR/sheaf-soak, and goes on from there when it is run again.
Remove that folder to begin anew, with the present build.
"""

import argparse
import json
import shutil
import signal
import time
from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .finishing import Resume, Tasks
from .judge import SurpriseError
from .runs import Calls, Runner, install
from .trial import Knowledge, Trial

STATE_VERSION = 1
KINDS: dict[str, type[Trial | Tasks | Resume]] = {"recover": Trial, "tasks": Tasks, "resume": Resume}


@dataclass
class State:
    """What the trials from `first_seed` up to `next_seed` have given."""

    ranks: int
    first_seed: int
    next_seed: int
    seconds: float = 0
    counts: dict[str, int] = field(default_factory=lambda: {"kills": 0, "surprises": 0})
    calls: dict[str, dict[str, int]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path, ranks: int, seed: int) -> "State":
        if not path.exists():
            return cls(ranks, seed, seed)
        stored = json.loads(path.read_text())
        if (version := stored.pop("version", None)) != STATE_VERSION:
            raise SystemExit(f"{path} has version {version}, and this soak reads version {STATE_VERSION}")
        state = cls(**stored)
        if (state.ranks, state.first_seed) != (ranks, seed):
            raise SystemExit(
                f"{path} is of --ranks {state.ranks} --seed {state.first_seed}; give those, or another --dir"
            )
        return state

    def save(self, path: Path) -> None:
        unfinished = path.with_suffix(".partial")
        unfinished.write_text(json.dumps({"version": STATE_VERSION, **asdict(self)}))
        unfinished.replace(path)

    def show(self) -> None:
        counts = ", ".join(f"{count} {name}" for name, count in sorted(self.counts.items()))
        print(f"{counts}; {self.seconds / max(1, self.counts['kills']):.2f} s a kill", flush=True)


def attempt(home: Path, seed: int, ranks: int, kinds: list[str], knowledge: Knowledge) -> Counter[str]:
    """Run one trial. After a surprise, keep its folder and print all that its commands have said."""
    folder, kept = home / f"trial-{seed}", home / f"surprise-{seed}"
    for left in (folder, kept):  # By a soak that was itself killed before it had counted this trial.
        shutil.rmtree(left, ignore_errors=True)
    folder.mkdir()
    (folder / "commands.log").touch()
    trial = KINDS[kinds[seed % len(kinds)]](seed // len(kinds), ranks, Runner(home / "installed", folder), knowledge)
    try:
        counts = trial.run()
    except SurpriseError as surprise:
        report = f"seed {seed}, {trial.job}: {surprise}\n{(folder / 'commands.log').read_text()}"
        (folder / "surprise.txt").write_text(report)
        print(f"{report}Its files are in {folder.rename(kept)}", flush=True)
        return Counter(["surprises"])
    shutil.rmtree(folder)
    return counts


def soak(home: Path, state: State, kills: int, jobs: int, kinds: list[str]) -> None:
    """Go on until there are so many kills and surprises. Trials are counted in the order of their seeds."""
    calls: dict[str, Calls] = {job: Counter(made) for job, made in state.calls.items()}
    knowledge = Knowledge(calls)
    running: deque[Future[Counter[str]]] = deque()
    start = time.monotonic() - state.seconds
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while True:
                # Twice as many as can run, so that a slow trial leaves no core idle.
                while len(running) < min(2 * jobs, kills - state.counts["kills"] - state.counts["surprises"]):
                    seed = state.next_seed + len(running)
                    running.append(pool.submit(attempt, home, seed, state.ranks, kinds, knowledge))
                if not running:
                    return
                hundreds = state.counts["kills"] // 100
                for name, count in running.popleft().result().items():
                    state.counts[name] = state.counts.get(name, 0) + count
                state.next_seed += 1
                state.seconds = time.monotonic() - start
                state.calls = {job: dict(made) for job, made in calls.copy().items()}
                state.save(home / "state.json")
                if state.counts["kills"] // 100 > hundreds:
                    state.show()
        finally:
            pool.shutdown(cancel_futures=True)


def main(words: list[str] | None = None) -> int:
    """The status is 1 if any trial so far has had a surprise."""
    parser = argparse.ArgumentParser(prog="./run soak", description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="in all, with those of earlier runs")
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS), help="take turns; default: all")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=2, help="trials at a time")
    parser.add_argument("--seed", type=int, default=0, help="of the first trial")
    parser.add_argument("--dir", type=Path, default=Path(), help="a folder on the file system to try")
    arguments = parser.parse_args(words)

    home = arguments.dir.resolve() / "sheaf-soak"
    home.mkdir(parents=True, exist_ok=True)
    state = State.load(home / "state.json", arguments.ranks, arguments.seed)
    if state.next_seed > state.first_seed:
        print(f"going on from seed {state.next_seed}, with the sheaf in {home / 'installed'}", flush=True)
    install(home / "installed")
    try:
        soak(home, state, arguments.kills, arguments.jobs, arguments.kinds)
    except KeyboardInterrupt:
        print("stopped; the same command goes on from here")
        return 1
    finally:
        state.show()
    return 1 if state.counts["surprises"] else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    raise SystemExit(main())
