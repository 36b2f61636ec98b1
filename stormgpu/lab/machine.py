"""How busy the machine under the lab is."""

import os

import psutil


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
    def __init__(self) -> None:
        self._start = _seconds()

    def busy(self) -> tuple[float | None, float]:
        """Since it was made: as a share, and in seconds."""
        idle, busy = (now - then for now, then in zip(_seconds(), self._start, strict=True))
        return round(busy / (idle + busy), 3) if idle + busy else None, round(busy, 2)
