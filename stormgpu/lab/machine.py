"""How busy the machine under the lab is."""

import os
from collections.abc import Callable, Iterable

import psutil

from stormgpu import clock

# With more of the CPUs idle than this, every program had what it wanted.
_TO_SPARE = 0.03


def _seconds() -> tuple[float, float]:
    """Idle and busy, of the CPUs that we may use."""
    ours = [each for number, each in enumerate(psutil.cpu_times(percpu=True)) if number in os.sched_getaffinity(0)]
    busy = sum(each.user + each.nice + each.system + each.irq + each.softirq + each.steal for each in ours)
    return sum(each.idle + each.iowait for each in ours), busy


def cpu_s(pid: int) -> float | None:
    """That a process has used, where the system tells."""
    try:
        times = psutil.Process(pid).cpu_times()
    except psutil.Error:
        return None
    return times.user + times.system


class CpuMeter:
    def __init__(self, children: Callable[[], Iterable[int]]) -> None:
        self._children = children
        self._start = self._read()

    def _read(self) -> tuple[float, ...]:
        """Then also the CPU time of this process and all its children, and the time skipped."""
        own = sum(os.times()[:4]) + sum(cpu_s(pid) or 0 for pid in self._children())
        return *_seconds(), own, clock.skipped_s()

    def busy(self) -> tuple[float | None, float]:
        """Since it was made: as a share, and in seconds.

        In real time, the run's own work would have spread over the skipped time, and others' would have gone on.
        """
        idle, busy, own, skipped = (now - then for now, then in zip(self._read(), self._start, strict=True))
        if not idle + busy:
            return None, 0
        own = min(own, busy)
        ours = own / (idle + busy + skipped * len(os.sched_getaffinity(0)))
        if idle > _TO_SPARE * (idle + busy) or own == busy:
            others = (busy - own) / (idle + busy)
        else:
            # We may have kept them from more, so they get their share of all that we would have left.
            others = (1 - ours) * (busy - own) / (idle + busy - own)
        return round(ours + others, 3), round(busy, 2)
