"""How much a process reads while it processes events, and when."""

import bisect
import threading
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import sheaf

INTERVAL = 0.25
WINDOW = 1.0


@dataclass(frozen=True)
class Reading:
    traffic: sheaf.Traffic
    timeline: list[tuple[float, int]]
    """Seconds since the start and bytes from the origin until then. Empty if they were not sampled."""


class Meter:
    def __init__(self, samples: bool) -> None:
        self._before = sheaf.traffic()
        self._start = time.monotonic()
        self._timeline = [(0.0, 0)]
        self._stopped = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True) if samples else None
        if self._sampler:
            self._sampler.start()

    def _read(self) -> sheaf.Traffic:
        counts = zip(astuple(sheaf.traffic()), astuple(self._before), strict=True)
        traffic = sheaf.Traffic(*(now - before for now, before in counts))
        self._timeline.append((time.monotonic() - self._start, traffic.origin_bytes))
        return traffic

    def _sample(self) -> None:
        while not self._stopped.wait(INTERVAL):
            self._read()

    def stop(self) -> Reading:
        self._stopped.set()
        if self._sampler:
            self._sampler.join()
        return Reading(self._read(), self._timeline if self._sampler else [])


def _bytes_until(timeline: list[tuple[float, int]], moment: float) -> float:
    after = bisect.bisect_right(timeline, moment, key=lambda sample: sample[0])
    if after == len(timeline):
        return timeline[-1][1]
    (start, first), (end, last) = timeline[after - 1 : after + 1]
    return first + (last - first) * (moment - start) / (end - start)


def peak_rate(readings: Sequence[Reading]) -> float | None:
    """The most bytes a second that all processes together fetched in one window, or in a shorter run."""
    timelines = [reading.timeline for reading in readings]
    if not timelines or not all(timelines):
        return None
    duration = max(timeline[-1][0] for timeline in timelines)
    steps = round(WINDOW / INTERVAL)
    moments = [step * INTERVAL for step in range(max(steps, int(duration / INTERVAL) + 1) + 1)]
    totals = [sum(_bytes_until(timeline, moment) for timeline in timelines) for moment in moments]
    return max(last - first for first, last in zip(totals, totals[steps:], strict=False)) / min(WINDOW, duration)
