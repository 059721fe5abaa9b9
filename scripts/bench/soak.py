"""Kills a rank of a writing job at a random moment, recovers the file, and checks it with uproot; over and over.

The check does not trust sheaf's scanner to say what was written. Each writer finishes writing a cluster before it
writes the next, so the recovered events must be each writer's first ones without a gap, with the values that an
undisturbed run gives them, and all but one cluster per writer of the space that the job had reserved must be back.
"""

import argparse
import contextlib
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import awkward as ak
import numpy as np
import psutil
import uproot

from analysis.records.description import ONE_PROCESS_STRATEGIES

from .commands import STRATEGIES, command_line, sheaf

ENDLESS = 10**11
REFERENCE_ENTRIES = 300_000
PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Trial:
    """One job and the moment of its death."""

    strategy: str
    ranks: int
    threads: int
    direct: bool
    in_place: bool
    victim: int
    kill_at_bytes: int
    cluster_bytes: int

    @classmethod
    def draw(cls, seed: int, ranks: int, cluster_bytes: int) -> "Trial":
        """The strategies take turns, and the rest follows from the seed."""
        generator = random.Random(seed)
        choices = [name for name in STRATEGIES if ranks <= 2 or name not in ONE_PROCESS_STRATEGIES]
        strategy = choices[seed % len(choices)]
        ranks = 1 if strategy in ONE_PROCESS_STRATEGIES else ranks
        has_two_threads, direct, in_place = (generator.random() < 0.5 for _ in range(3))
        size = generator.randrange(1, (20 + 2 * ranks) * cluster_bytes)
        return cls(
            strategy, ranks, 1 + has_two_threads, direct, in_place, generator.randrange(ranks), size, cluster_bytes
        )


@cache
def first_values(writers: int) -> list[ak.Array]:
    """The particles of each writer's first events, from a run that nobody disturbs."""
    with tempfile.TemporaryDirectory() as folder:
        options = ("--entries", REFERENCE_ENTRIES, "--threads", writers, "--compression", "none")
        paths = sheaf("write", "-o", Path(folder) / "reference.root", *options, "--separate-files")["outputs"]
        return [read_events(Path(path)).particles for path in paths]


def read_events(path: Path) -> ak.Array:
    """All events of a file, by uproot."""
    with uproot.open(path) as file:
        return file["Events"].arrays()


def write_and_kill(trial: Trial, output: Path, partial: Path) -> None:
    """Start the job, and kill one of its ranks once the file has grown to the trial's size."""
    options = ["--strategy", trial.strategy, "--threads", trial.threads, *(["--direct-io"] if trial.direct else [])]
    sizes = (
        "--cluster-size",
        trial.cluster_bytes,
        "--buffer-size",
        "16k",
        "--alignment",
        "4k",
        "--compression",
        "none",
    )
    words = command_line("sheaf", ["write", "-o", output, "--entries", ENDLESS, *options, *sizes], trial.ranks)
    log = output.with_suffix(".log")
    with log.open("w") as errors, subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors) as job:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            ranks: list[psutil.Process] = []
            while not ranks or partial.stat().st_size < trial.kill_at_bytes:
                if job.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the job ended or stalled before it was killed: {log.read_text()}")
                if not ranks and partial.exists():
                    ranks = psutil.Process(job.pid).children() or [psutil.Process(job.pid)]
                time.sleep(0.001)
            ranks[trial.victim].kill()
            job.wait(PATIENCE_SECONDS)
            psutil.wait_procs(ranks, PATIENCE_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError):
                job.terminate()


def check_events(trial: Trial, path: Path) -> None:
    """Fail unless each writer's events are its first, with their values."""
    events = read_events(path)
    ids = ak.to_numpy(events.eventId)
    for writer in np.unique(ids // ENDLESS):
        mine = ids // ENDLESS == writer
        if not np.array_equal(ids[mine] % ENDLESS, np.arange(mine.sum())):
            raise RuntimeError(f"the events of writer {writer} have a gap")
        count = min(mine.sum(), REFERENCE_ENTRIES)
        expected = first_values(2 * trial.ranks)[writer][:count]
        if not ak.array_equal(events.particles[mine][:count], expected, same_content_types=False):
            raise RuntimeError(f"the events of writer {writer} have other values")


def run_trial(trial: Trial, parent: Path) -> Counter[str]:
    """Kill, recover and check once, and count what happened."""
    with tempfile.TemporaryDirectory(prefix="sheaf-soak-", dir=parent) as folder:
        output, partial = Path(folder) / "out.root", Path(folder) / "out.root.partial"
        write_and_kill(trial, output, partial)
        size = partial.stat().st_size
        if output.exists():
            raise RuntimeError("a killed job published its file")
        try:
            report = sheaf("recover", partial, "-o", output, *(["--in-place"] if trial.in_place else []))
        except RuntimeError:
            if size > 8192:  # The file header and the schema.
                raise
            return Counter({"kills": 1, "before the schema was written": 1})
        sheaf("verify", output)
        check_events(trial, output)
        extent = trial.cluster_bytes + (8192 if trial.direct and trial.strategy == "aggregator-key" else 4096)
        lost = max(0, -(-(size - 8192) // extent) - report["clusters"])
        if lost > trial.ranks * trial.threads:
            raise RuntimeError(f"{lost} clusters are lost, more than one per writer")
        return Counter({"kills": 1, "clusters recovered": report["clusters"], "clusters lost in flight": lost})


def main() -> None:
    """Run the trials that the command line asks for, and print the counts."""
    parser = argparse.ArgumentParser(prog="./run soak", description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--cluster-kib", type=int, default=64, help="a multiple of 4; from 260, writers write behind")
    parser.add_argument("--jobs", type=int, default=2, help="trials at a time")
    parser.add_argument("--seed", type=int, default=0, help="of the first trial")
    parser.add_argument("--dir", type=Path, default=Path(), help="a folder on the file system to try")
    arguments = parser.parse_args()

    def attempt(seed: int) -> Counter[str]:
        trial = Trial.draw(seed, arguments.ranks, 1024 * arguments.cluster_kib)
        try:
            return run_trial(trial, arguments.dir)
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            print(f"seed {seed}, {trial}: {error}", flush=True)
            return Counter({"kills": 1, "failures": 1})

    def show() -> None:
        print(", ".join(f"{count} {name}" for name, count in total.items()), flush=True)

    total: Counter[str] = Counter(failures=0)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        try:
            for counts in pool.map(attempt, range(arguments.seed, arguments.seed + arguments.kills)):
                total.update(counts)
                if total["kills"] % 100 == 0 or total["kills"] == arguments.kills:
                    show()
        except KeyboardInterrupt:
            pool.shutdown(cancel_futures=True)
            show()
            raise SystemExit(f"stopped; --seed {arguments.seed + total['kills']} goes on from here") from None
    raise SystemExit(1 if total["failures"] else 0)


if __name__ == "__main__":
    main()
