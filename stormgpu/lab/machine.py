"""How busy the machine under the lab is."""

import os
from pathlib import Path


def _ticks() -> tuple[int, int]:
    """Idle and all, of the CPUs that we may use."""
    ours = {f"cpu{number}" for number in os.sched_getaffinity(0)}
    rows = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    counters = [[int(word) for word in row[1:9]] for row in rows if row[0] in ours]
    return sum(each[3] + each[4] for each in counters), sum(map(sum, counters))


def cpu_s(pid: int) -> float | None:
    """That a process has used, where the system tells."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class CpuMeter:
    def __init__(self) -> None:
        self._start = _ticks()

    def busy(self) -> tuple[float | None, float]:
        """Since it was made: as a share, and in seconds."""
        idle, total = (now - then for now, then in zip(_ticks(), self._start, strict=True))
        return round(1 - idle / total, 3) if total else None, (total - idle) / os.sysconf("SC_CLK_TCK")
