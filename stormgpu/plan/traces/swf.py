"""The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a line, and comments after `;`."""

import math
import re
from collections.abc import Iterable, Iterator

from stormgpu.spec.problems import Problems

_FIELDS = (
    *("job", "submit", "wait", "run", "processors", "cpu_time", "used_memory", "requested_processors"),
    *("requested_time", "requested_memory", "status", "user", "group", "executable", "queue", "partition"),
    *("preceding_job", "think_time"),
)
HEADER = (*_FIELDS, "start", "nodes")
# By meaning, as a load's `columns` would give them.
MEANINGS = {"at": "submit", "started": "start", "runtime": "run", "pods": "nodes", "state": "status"}
MEANINGS |= {"total_cpu": "processors"}
_LINE = re.compile(r"\s*-?[0-9]{1,15}(\.[0-9]{0,15})?(\s+-?[0-9]{1,15}(\.[0-9]{0,15})?){17}\s*")
_SIZE = re.compile(r";\s*Max(Nodes|Procs):\s*([1-9][0-9]{0,8})")
_STATES = {"0": "FAILED", "1": "COMPLETED", "5": "CANCELLED"}
# The parts of a job that was swapped out, whose whole has a line of its own.
_PARTS = ("2", "3", "4")


def is_swf(lines: Iterable[str]) -> bool:
    return bool(_LINE.fullmatch(next((line for line in lines if line.strip()[:1] not in ("", ";")), "")))


def rows(path: str, lines: Iterable[str], problems: Problems) -> Iterator[tuple[int, list[str]]]:
    """Each job's line, and its cells for HEADER. The format writes -1 for what is unknown."""
    machine: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if size := _SIZE.match(line):
            machine[size[1]] = int(size[2])
        if line.strip()[:1] in ("", ";"):
            continue
        if not _LINE.fullmatch(line):
            problems.add(f"{path}:{number}", "a job of the Standard Workload Format is 18 numbers; mend or remove it")
            continue
        job = {name: "" if text.startswith("-") else text for name, text in zip(_FIELDS, line.split(), strict=True)}
        if job["status"] in _PARTS:
            continue
        job["status"] = _STATES.get(job["status"], "")
        job["processors"] = job["processors"] or job["requested_processors"] or "0"
        start = f"{float(job['submit'] or 0) + float(job['wait'] or 0):f}" if job["run"] else ""
        nodes = math.ceil(float(job["processors"]) * machine["Nodes"] / machine["Procs"]) if len(machine) == 2 else 1
        yield number, [*job.values(), start, str(nodes)]
