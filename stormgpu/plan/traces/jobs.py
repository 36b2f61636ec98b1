"""A trace of jobs: stormgpu's own columns, Alibaba's openb pod list, sacct's output, or any table with `columns`."""

import functools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.plan.traces import cells, history, sacct
from stormgpu.plan.traces.excerpt import Excerpt
from stormgpu.plan.traces.naming import Renamer
from stormgpu.plan.traces.rows import Rows, column_name
from stormgpu.plan.traces.spool import Spool
from stormgpu.plan.traces.table import SIZE_COLUMNS, Column, Table, whole
from stormgpu.spec import limits, names, units
from stormgpu.spec.problems import Problems, unknown
from stormgpu.spec.workload import Load, Template, Trace

_NO_HEADER = ". For other headings give the load `columns`, or init --column; from Slurm use `sacct -P` with AllocTRES"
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
    if any(meaning.startswith("total_") for meaning in load.columns):
        unused.discard("pods")
    if load.failure_rate is not None:
        unused |= {"fails", "state"}
    if load.runtime_s is not None:
        unused |= {"scheduled", "deleted", "elapsed", "raw_elapsed", *(["at"] if load.arrival is not None else [])}
    return unused


def _require(load: Load, path: str, headings: Collection[str]) -> None:
    for heading in load.columns.values():
        if column_name(heading) not in headings:
            raise InputError(f"{path}: `columns` names an {unknown('column', heading, headings)}")


def _table(load: Load, path: str, own: dict[str, Column]) -> tuple[Table, bool]:
    """And whether it is sacct's."""
    if load.columns:
        columns = history.mapped(load.columns, own)
        rows = Rows(path, list(columns), ". Check the headings that `columns` or --column gives")
        if rows.delimiter:
            _require(load, path, rows.header)
        return Table(rows, columns, _unused(load), foreign=True), False
    rows = Rows(path, ["gpus", "num_gpu", *sacct.LANDMARKS], _NO_HEADER)
    if {"gpus", "num_gpu"} & set(rows.header) or not set(sacct.LANDMARKS) & set(rows.header):
        return Table(rows, own, _unused(load)), False
    if problem := sacct.lacks(rows.header):
        raise InputError(f"{path}: {problem}")
    rows.unquoted = sacct.JOB_NAMES
    return Table(rows, sacct.columns(own), _unused(load), foreign=True), True


def read_jobs(load: Load, path: str, seed: int, problems: Problems) -> tuple[Trace, list[str]]:
    """The trace's jobs in time order, sped up and starting at 0, and notes on how it was read."""
    tenants, priorities = Renamer(names.TENANT), Renamer(names.PRIORITY)
    table, from_sacct = _table(load, path, _columns(tenants, priorities))
    reader = _Reader(load, table, from_sacct)
    spool = Spool(reader.jobs(problems))
    _require(load, path, table.headings)
    notes = [*table.notes(), *tenants.notes(), *priorities.notes(), *reader.conclude(problems)]

    if load.arrival is None and not table.has("at_s") and _look_like_dates(spool):
        problems.add(
            path,
            "its arrival times look like a spreadsheet's day numbers; format them as YYYY-MM-DD HH:MM:SS, "
            "or call the column at_s if they are seconds",
        )
    try:
        jobs = Excerpt(spool, load, seed, reader.time_form, has_runtimes=reader.has_runtimes)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if reader.count and not len(jobs):
        problems.add(path, f"its window or sample leaves none of its {reader.count:,} jobs; widen it")
    if repeats := reader.count - jobs.in_all:
        notes.append(f"skipped {repeats:,} jobs that a later row gives again, with the same JobID and Submit")
    if from_sacct and not any(job.gpus for job in spool):
        notes.append("no job has gres/gpu; Slurm records that only if it is in AccountingStorageTRES")
    if len(jobs) < jobs.in_all:
        outside, unsampled = jobs.in_all - jobs.in_window, jobs.in_window - len(jobs)
        notes.append(
            f"took {len(jobs):,} jobs; {outside:,} are outside the window and {unsampled:,} outside the sample"
        )
    return jobs, notes


def _look_like_dates(jobs: Spool) -> bool:
    # A spreadsheet counts days from 1900. These are the years 2000 to 2050, with a time of day.
    return all(36_526 <= job.at_s < 55_153 for job in jobs) and any(job.at_s % 1 for job in jobs)


class _Reader:
    """Makes a job of each row, and tracks what must hold across rows."""

    def __init__(self, load: Load, table: Table, from_sacct: bool) -> None:
        self._load, self._table, self._from_sacct = load, table, from_sacct
        self.count = 0
        # By reason, how many rows and the first one's line.
        self._skipped: dict[str, tuple[int, str]] = {}
        self._tally: Counter[str] = Counter()
        self.time_form: str | None = None
        self._first_without_time: str | None = None
        self._first_without_runtime: str | None = None
        self.has_runtimes = False

    def jobs(self, problems: Problems) -> Iterator[Template]:
        # A job of sacct's has a row for each of its steps too.
        most_rows = limits.TRACE_ROWS * (10 if self._from_sacct else 1)
        for place, fields in self._table.records(self._load.limit, most_rows, problems):
            tally = Counter[str]()
            try:
                copies = sacct.as_history(fields, tally) if self._from_sacct else 1
                job = self._job(place, fields, tally)
            except history.Skipped as reason:
                count, line = self._skipped.get(str(reason), (0, place.rpartition(":")[2]))
                self._skipped[str(reason)] = count + 1, line
            except ValueError as error:
                problems.add(place, str(error))
            else:
                self.count += copies
                if self.count > limits.TRACE_ROWS:
                    raise InputError(f"{place}: more than the limit of {limits.TRACE_ROWS:,} jobs; use `limit`")
                for what in +tally:
                    self._tally[what] += copies
                yield from (replace(job, origin=f"{job.origin}#{n}") if copies > 1 else job for n in range(copies))

    def _job(self, place: str, fields: dict[str, Any], tally: Counter[str]) -> Template:
        at, scheduled, deleted = (self._seconds(fields.pop(key, None)) for key in ("at", "scheduled", "deleted"))
        started, ended = (self._seconds(fields.pop(key, None)) for key in ("started", "ended"))
        history.ended_as(fields, tally)
        history.divide(fields, tally)
        if self._load.runtime_s is None and self._table.gives("started"):
            history.lived(fields, (at, started, ended), tally)
        if at is None:
            self._first_without_time = self._first_without_time or place
        if "runtime_s" not in fields and deleted is not None:
            fields["runtime_s"] = self._lived(at, scheduled, deleted)
        elif "runtime_s" not in fields and scheduled is not None:
            fields["runtime_s"] = None
            tally[_NEVER_ENDED] += 1
        if "runtime_s" in fields:
            self.has_runtimes = True
        else:
            self._first_without_runtime = self._first_without_runtime or place

        gpus, gpu_milli = fields.pop("gpus"), fields.pop("gpu_milli", 1000)
        if self._load.gpus is None and (gpus % 1 or (gpus and gpu_milli < 1000)):
            tally[_FRACTION] += 1
        if self._load.kind == "Pod" and fields.get("pods", 1) > 1:
            raise ValueError("this job has several pods, but its load has `kind: Pod`; use `kind: Job`")
        return Template(at_s=at or 0.0, gpus=math.ceil(gpus), **fields)

    def conclude(self, problems: Problems) -> list[str]:
        notes = [f"{count:,} of its jobs {what}" for what, count in self._tally.items()]
        skips = [f"skipped {n:,} rows that {why} (first: line {line})" for why, (n, line) in self._skipped.items()]
        if skips and not self.count:
            problems.add(self._table.path, f"has no job: {'; '.join(skips)}")
        notes += skips
        if self._first_without_time and self._load.arrival is None:
            if self.time_form:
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
        self.time_form = self.time_form or moment.form
        if moment.form != self.time_form:
            raise ValueError(f"this time is {moment.form} but earlier ones are {self.time_form}; use one form")
        return moment.s

    def _lived(self, created: float | None, scheduled: float | None, deleted: float) -> float:
        if (started := created if scheduled is None else scheduled) is None:
            raise ValueError("has a deletion_time but no creation_time or scheduled_time")
        if deleted < started:
            raise ValueError("deletion_time is before the job began")
        if scheduled is None:
            self._tally[_NEVER_RAN] += 1
        return deleted - started
