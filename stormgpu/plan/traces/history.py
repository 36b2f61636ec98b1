"""What a batch system's history has that a plain trace has not: starts and ends, states, and sizes of whole jobs."""

import functools
import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from stormgpu.plan.traces import cells
from stormgpu.plan.traces.rows import column_name
from stormgpu.plan.traces.table import TraceColumn, whole
from stormgpu.spec import limits

_NEVER_RAN = "never started, and are replayed with no run time"
FRACTION = "ask for a fraction of a GPU, rounded up to a whole one"
NEVER_ENDED = "have not ended, and run for ever"
_UNEVEN = "have GPUs that do not divide among their nodes, rounded up for each pod"
_UNKNOWN_STATE = "have a state that is none of Slurm's, and are replayed as successes"
_FAILURES = ("FAILED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE", "ERROR", "OOM")
_SUCCESSES = ("COMPLET", "SUCCE", "CANCEL", "RUNNING", "PENDING", "PREEMPTED", "REQUEUED", "SUSPENDED", "RESIZING")

STATE = TraceColumn("state", str.upper, numeric=False)


class Skipped(Exception):
    """The row is no job that could be replayed. The reason completes "these rows ..."."""

    def __init__(self, reason: str, count: int = 1, what: str = "rows") -> None:
        super().__init__(f"{what} that {reason}")
        self.count = count


def moment_if_any(text: str) -> cells.Moment | None:
    return None if text.lower() in ("unknown", "none", "nat", "n/a") else cells.moment(text)


STARTED, ENDED = (TraceColumn(field, moment_if_any, dated=True) for field in ("started", "ended"))


def mapped(mapping: Mapping[str, str], own: dict[str, TraceColumn]) -> dict[str, TraceColumn]:
    """By the file's names, the columns that `columns:` gives a meaning."""
    known = own | {
        "started": STARTED,
        "ended": ENDED,
        "state": STATE,
        # A job that never ran may have no nodes.
        "pods": whole("pods", 0, limits.PODS_PER_JOB),
        "total_gpus": TraceColumn("total_gpus", functools.partial(cells.amount, high=10**7)),
        "total_cpu": TraceColumn("total_cpu", lambda text: cells.amount(text, 10**7) * 1000),
        "total_memory_gib": TraceColumn("total_memory", cells.scaled(1 << 30, limits.MEMORY_BYTES)),
    }
    return {column_name(heading): known[meaning] for meaning, heading in mapping.items()}


def ended_as(fields: dict[str, Any], tally: Counter[str]) -> None:
    if state := fields.pop("state", None):
        fields["fails"] = state.startswith(_FAILURES)
        tally[_UNKNOWN_STATE] += not state.startswith((*_FAILURES, *_SUCCESSES))


def divide(fields: dict[str, Any], tally: Counter[str]) -> None:
    """Each node of a job becomes a pod."""
    pods = fields["pods"] = fields.get("pods") or 1
    if "total_gpus" in fields:
        tally[_UNEVEN] += pods > 1 and fields["total_gpus"] % pods > 0
        total = fields.pop("total_gpus")
        fields["gpus"] = total if pods == 1 else math.ceil(total / pods)
    for total, each in (("total_cpu", "cpu_milli"), ("total_memory", "memory_bytes")):
        if total in fields:
            fields[each] = math.ceil(fields.pop(total) / pods)
    most = {"gpus": limits.GPUS_PER_POD, "cpu_milli": limits.CPU_MILLI, "memory_bytes": limits.MEMORY_BYTES}
    if any(fields.get(key, 0) > limit for key, limit in most.items()):
        raise Skipped("ask for more on one node than any has")


def lived(fields: dict[str, Any], times: tuple[float | None, ...], tally: Counter[str]) -> None:
    """Adds the run time and the wait of a job in a file that has starts."""
    at, started, ended = times
    # Some systems write 0 for a time that never came.
    if started is None or (started == 0 and at):
        tally[_NEVER_RAN] += 1
        fields["runtime_s"] = 0.0
        return
    if "runtime_s" not in fields:
        if ended is not None and ended < started:
            raise Skipped("end before they start")
        tally[NEVER_ENDED] += ended is None
        fields["runtime_s"] = None if ended is None else min(ended - started, limits.SECONDS)
    if at is not None:
        fields["waited_s"] = max(0.0, started - at)
