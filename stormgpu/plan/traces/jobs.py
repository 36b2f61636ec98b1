"""A trace of jobs: Alibaba's openb pod list, or stormgpu's own columns."""

import functools
import math
import re
from collections import Counter
from typing import Any

from msgspec.structs import replace

from stormgpu.plan.traces import cells
from stormgpu.plan.traces.naming import Renamer
from stormgpu.plan.traces.table import SIZE_COLUMNS, Column, Table, whole
from stormgpu.spec import limits, names, units
from stormgpu.spec.problems import Problems
from stormgpu.spec.workload import Load, Template

_FRACTION = "ask for a fraction of a GPU, rounded up to a whole one"
_NEVER_RAN = "never ran in the trace, and run as long as they existed"
_NEVER_ENDED = "have no deletion time, and run for ever"


def numeric_priority(name: str) -> int | None:
    """The value of a priority that a trace gave as a number."""
    match = re.fullmatch(r"(minus-)?([0-9]{1,9}|1000000000)", name)
    return int(match[2]) * (-1 if match[1] else 1) if match else None


def _columns(tenants: Renamer, priorities: Renamer) -> dict[str, Column]:
    def priority(text: str) -> str:
        if not re.fullmatch(r"[-+]?[0-9][0-9.,]*", text):
            return priorities(text)
        return str(units.whole(text, -(10**9), 10**9)).replace("-", "minus-")

    def plan_output(_: str) -> None:
        raise ValueError("this is the output of `plan --json`, where `gpus` is for a whole job; a trace's is per pod")

    return {
        **dict.fromkeys(["at", "at_s", "submit_time"], Column("at", cells.moment)),
        **dict.fromkeys(["runtime", "runtime_s", "duration", "duration_s"], Column("runtime_s", cells.lifetime)),
        **dict.fromkeys(["gpus", "num_gpu"], Column("gpus", functools.partial(cells.amount, high=limits.GPUS_PER_POD))),
        **SIZE_COLUMNS,
        "pods": whole("pods", 1, limits.PODS_PER_JOB),
        "tenant": Column("tenant", tenants, numeric=False),
        **dict.fromkeys(["priority", "qos"], Column("priority", priority, numeric=False)),
        **dict.fromkeys(["model", "gpu_spec"], Column("models", cells.models, numeric=False)),
        "fails": Column("fails", cells.flag, numeric=False),
        "name": Column("name", str, numeric=False),
        "op": Column("op", plan_output, numeric=False),
        "gpu_milli": whole("gpu_milli", 0, 1000),
        "pod_phase": Column("fails", lambda phase: phase.lower() == "failed", numeric=False),
        "creation_time": Column("at", cells.moment),
        "scheduled_time": Column("scheduled", cells.moment),
        "deletion_time": Column("deleted", cells.moment),
    }


def _unused(load: Load) -> set[str]:
    """Fields that the load overrides, so that a bad column can be worked around without editing the file."""
    overridable = ("tenant", "priority", "models", "pods", "cpu_milli", "memory_bytes", "runtime_s")
    unused = {"name", *(field for field in overridable if getattr(load, field) is not None)}
    if load.failure_rate is not None:
        unused.add("fails")
    if load.runtime_s is not None:
        unused |= {"scheduled", "deleted", *(["at"] if load.arrival is not None else [])}
    return unused


def read_jobs(load: Load, path: str, problems: Problems) -> tuple[list[Template], list[str]]:
    """The trace's jobs in time order, sped up and starting at 0, and notes on how it was read."""
    tenants, priorities = Renamer(names.TENANT), Renamer(names.PRIORITY)
    table = Table(path, _columns(tenants, priorities), _unused(load))
    reader = _Reader(load)
    jobs = []
    for place, fields in table.records(load.limit, limits.TRACE_ROWS, problems):
        try:
            jobs.append(reader.job(place, fields))
        except ValueError as error:
            problems.add(place, str(error))
    notes = [*table.notes(), *tenants.notes(), *priorities.notes(), *reader.conclude(problems)]

    if load.arrival is None and not table.has("at_s") and _look_like_dates(jobs):
        problems.add(
            path,
            "its arrival times look like a spreadsheet's day numbers; format them as YYYY-MM-DD HH:MM:SS, "
            "or call the column at_s if they are seconds",
        )

    jobs.sort(key=lambda job: job.at_s)
    origin_s = jobs[0].at_s if jobs else 0.0
    for index, job in enumerate(jobs):
        runtime_s = job.runtime_s / load.speedup if job.runtime_s and reader.has_runtimes else job.runtime_s
        jobs[index] = replace(job, at_s=(job.at_s - origin_s) / load.speedup, runtime_s=runtime_s)
    return jobs, notes


def _look_like_dates(jobs: list[Template]) -> bool:
    # A spreadsheet counts days from 1900. These are the years 2000 to 2050, with a time of day.
    return all(36_526 <= job.at_s < 55_153 for job in jobs) and any(job.at_s % 1 for job in jobs)


class _Reader:
    """Makes a job of each row, and tracks what must hold across rows."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self._tally: Counter[str] = Counter()
        self._time_form: str | None = None
        self._first_without_time: str | None = None
        self._first_without_runtime: str | None = None
        self.has_runtimes = False

    def job(self, place: str, fields: dict[str, Any]) -> Template:
        at, scheduled, deleted = (self._seconds(fields.pop(key, None)) for key in ("at", "scheduled", "deleted"))
        if at is None:
            self._first_without_time = self._first_without_time or place
        if "runtime_s" not in fields and deleted is not None:
            fields["runtime_s"] = self._lived(at, scheduled, deleted)
        elif "runtime_s" not in fields and scheduled is not None:
            fields["runtime_s"] = None
            self._tally[_NEVER_ENDED] += 1
        if "runtime_s" in fields:
            self.has_runtimes = True
        else:
            self._first_without_runtime = self._first_without_runtime or place

        gpus, gpu_milli = fields.pop("gpus"), fields.pop("gpu_milli", 1000)
        if self._load.gpus is None and (gpus % 1 or (gpus and gpu_milli < 1000)):
            self._tally[_FRACTION] += 1
        if self._load.kind == "Pod" and fields.get("pods", 1) > 1:
            raise ValueError("this job has several pods, but its load has `kind: Pod`; use `kind: Job`")
        return Template(at_s=at or 0.0, gpus=math.ceil(gpus), **fields)

    def conclude(self, problems: Problems) -> list[str]:
        notes = [f"{count:,} of its jobs {what}" for what, count in self._tally.items()]
        if self._first_without_time and self._load.arrival is None:
            if self._time_form:
                problems.add(self._first_without_time, "has no arrival time; fill it in, or set `arrival` on the load")
            notes.append("no arrival times, so all jobs arrive at once; set `arrival` to change that")
        if self._first_without_runtime and self._load.runtime_s is None:
            if self.has_runtimes:
                problems.add(self._first_without_runtime, "has no run time; fill it in, or set `runtime` on the load")
            notes.append(f"no run times, so each job runs {Template().runtime_s:g}s; set `runtime` to change that")
        return notes

    def _seconds(self, moment: cells.Moment | None) -> float | None:
        if moment is None:
            return None
        self._time_form = self._time_form or moment.form
        if moment.form != self._time_form:
            raise ValueError(f"this time is {moment.form} but earlier ones are {self._time_form}; use one form")
        return moment.s

    def _lived(self, created: float | None, scheduled: float | None, deleted: float) -> float:
        if (started := created if scheduled is None else scheduled) is None:
            raise ValueError("has a deletion_time but no creation_time or scheduled_time")
        if deleted < started:
            raise ValueError("deletion_time is before the job began")
        if scheduled is None:
            self._tally[_NEVER_RAN] += 1
        return deleted - started
