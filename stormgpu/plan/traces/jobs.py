"""A trace of jobs: its rows as jobs, and what must hold across them."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.plan.traces import cells, history, sacct
from stormgpu.plan.traces.excerpt import Excerpt
from stormgpu.plan.traces.layouts import open_table
from stormgpu.plan.traces.naming import Renamer
from stormgpu.plan.traces.spool import Spool
from stormgpu.plan.traces.table import Table, require
from stormgpu.spec import limits, names
from stormgpu.spec.problems import Problems
from stormgpu.spec.workload import Load, Template, Trace

_NEVER_RAN = "never ran in the trace, and run as long as they existed"
_RUNNING = "were running when the trace began, and arrive at its start"
_ANY_TYPE = "name a type of GPU that is no node's `model`, and are replayed on any"
_LIKE_ARRIVAL = re.compile(r"submi|arriv|creat|queued|(^|_)(start|started|begin|time|timestamp|date|ts|when)(_|$)")
_LIKE_RUNTIME = re.compile(
    r"durat|elaps|wall|length|took|(^|_)(run|end(ed)?|finish(ed)?|time|sec(ond)?s|min(ute)?s|hours)(_|$)"
)
# By column, the values that give away such a column, whatever it is called.
_VALUES = {
    "at": re.compile(r"([0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4})([T ,].*)?"),
    "runtime": re.compile(r"([0-9]+-)?[0-9]+(:[0-9]{2}){1,2}|[0-9.]+ ?(s|min|h)"),
}


def numeric_priority(name: str) -> int | None:
    """The value of a priority that a trace gave as a number."""
    match = re.fullmatch(r"(minus-)?([0-9]{1,9}|1000000000)", name)
    return int(match[2]) * (-1 if match[1] else 1) if match else None


def read_jobs(
    load: Load, path: str, seed: int, models: Collection[str] | None, problems: Problems
) -> tuple[Trace, list[str]]:
    """The trace's jobs in time order, sped up and starting at 0, and notes on how it was read.

    `models` are those of the nodes, or None if the nodes are yet to be fitted to the jobs.
    """
    tenants, priorities = Renamer(names.TENANT), Renamer(names.PRIORITY)
    table, from_sacct = open_table(load, path, tenants, priorities)
    reader = _Reader(load, table, from_sacct, models)
    spool = Spool(reader.jobs(problems))
    require(path, load.columns.values(), table.headings)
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

    def __init__(self, load: Load, table: Table, from_sacct: bool, models: Collection[str] | None) -> None:
        self._load, self._table, self._from_sacct = load, table, from_sacct
        self._models = None if models is None else {model.lower(): model for model in models}
        self.count = 0
        # Jobs that began before the trace, each with its end. They arrive when it begins, which is known last.
        self._running: list[tuple[Template, float | None]] = []
        self._earliest_s, self._latest_s = math.inf, -math.inf
        self._previous: cells.Moment | None = None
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
                self._skipped[str(reason)] = count + reason.count, line
            except ValueError as error:
                problems.add(place, str(error))
            else:
                self.count += copies
                if self.count > limits.TRACE_ROWS:
                    raise InputError(f"{place}: more than the limit of {limits.TRACE_ROWS:,} jobs; use `limit`")
                for what in +tally:
                    self._tally[what] += copies
                if job:
                    yield from (replace(job, origin=f"{job.origin}#{n}") if copies > 1 else job for n in range(copies))
        yield from self._from_the_start()

    def _from_the_start(self) -> Iterator[Template]:
        """Times that lie no further from 0 than from each other count from the trace's start."""
        start_s = 0.0 if self._earliest_s == math.inf or 2 * self._earliest_s <= self._latest_s else self._earliest_s
        for job, end_s in self._running:
            runtime_s = job.runtime_s if end_s is None else min(end_s - start_s, limits.SECONDS)
            yield replace(job, at_s=math.nextafter(start_s, -math.inf), runtime_s=runtime_s)

    def _job(self, place: str, fields: dict[str, Any], tally: Counter[str]) -> Template | None:
        self._check_midnight(fields.get("at"))
        at, scheduled, deleted = (self._seconds(fields.pop(key, None)) for key in ("at", "scheduled", "deleted"))
        started, ended = (self._seconds(fields.pop(key, None)) for key in ("started", "ended"))
        history.ended_as(fields, tally)
        history.divide(fields, tally)
        self._choose_model(fields, tally)
        gives = self._table.gives
        running = at is started is scheduled is None and gives("at") and (gives("started") or gives("scheduled"))
        if running:
            fields.setdefault("runtime_s", None)
            tally[_RUNNING] += 1
        elif self._load.runtime_s is None and gives("started"):
            history.lived(fields, (at, started, ended), tally)
        if at is None and not running:
            self._first_without_time = self._first_without_time or place
        if "runtime_s" not in fields and deleted is not None:
            fields["runtime_s"] = self._lived(at, scheduled, deleted)
        elif "runtime_s" not in fields and scheduled is not None:
            fields["runtime_s"] = None
            tally[history.NEVER_ENDED] += 1
        if "runtime_s" in fields:
            self.has_runtimes = True
        else:
            self._first_without_runtime = self._first_without_runtime or place

        gpus, gpu_milli = fields.pop("gpus"), fields.pop("gpu_milli", 1000)
        if self._load.gpus is None and (gpus % 1 or (gpus and gpu_milli < 1000)):
            tally[history.FRACTION] += 1
        if self._load.kind == "Pod" and fields.get("pods", 1) > 1:
            raise ValueError("this job has several pods, but its load has `kind: Pod`; use `kind: Job`")
        job = Template(at_s=at or 0.0, gpus=math.ceil(gpus), **fields)
        if running:
            self._running.append((job, deleted if ended is None else ended))
        return None if running else job

    def _choose_model(self, fields: dict[str, Any], tally: Counter[str]) -> None:
        if (types := fields.pop("types", ())) and self._load.models is None:
            wanted = [names.MODEL.normalise(each) for each in types]
            found = wanted if self._models is None else [self._models.get(each) for each in wanted]
            fields["models"] = tuple(found) if all(found) else ()
            tally[_ANY_TYPE] += not all(found)

    def _check_midnight(self, at: cells.Moment | None) -> None:
        before, self._previous = self._previous, at
        if at and before and at.like_clock and before.like_clock and before.s - at.s > 12 * 3600:
            raise ValueError(
                "its time is over 12 hours before that of the row above; if midnight lies between them add the dates, "
                "and otherwise sort the rows"
            )

    def _refuse_to_ignore(self, pattern: re.Pattern[str], what: str, column: str, key: str, problems: Problems) -> None:
        field = "at" if column == "at" else "runtime_s"
        alike = itertools.chain(filter(pattern.search, self._table.ignored), self._table.ignored_with(_VALUES[column]))
        if not self._table.gives(field) and (name := next(alike, None)):
            problems.add(
                self._table.path,
                f"has no column of {what}, but one called {name}; if that is it, call it `{column}`, or give the load "
                f"`columns: {{{column}: {name}, ...}}` (for init, --column {column}={name}), and otherwise set `{key}`",
            )

    def conclude(self, problems: Problems) -> list[str]:
        notes = [f"{count:,} of its jobs {what}" for what, count in self._tally.items()]
        skips = [f"skipped {n:,} {why} (first: line {line})" for why, (n, line) in self._skipped.items()]
        if skips and not self.count:
            problems.add(self._table.path, f"has no job: {'; '.join(skips)}")
        notes += skips
        if self._first_without_time and self._load.arrival is None:
            if self.time_form:
                problems.add(self._first_without_time, "has no arrival time; fill it in, or set `arrival` on the load")
            self._refuse_to_ignore(_LIKE_ARRIVAL, "arrival times", "at", "arrival", problems)
            notes.append("no arrival times, so all jobs arrive at once; set `arrival` to change that")
        if self._first_without_runtime and self._load.runtime_s is None:
            if self.has_runtimes:
                problems.add(self._first_without_runtime, "has no run time; fill it in, or set `runtime` on the load")
            self._refuse_to_ignore(_LIKE_RUNTIME, "run times", "runtime", "runtime", problems)
            notes.append(f"no run times, so each job runs {Template().runtime_s:g}s; set `runtime` to change that")
        return notes

    def _seconds(self, moment: cells.Moment | None) -> float | None:
        if moment is None:
            return None
        self.time_form = self.time_form or moment.form
        if moment.form != self.time_form:
            raise ValueError(f"this time is {moment.form} but earlier ones are {self.time_form}; use one form")
        self._earliest_s, self._latest_s = min(self._earliest_s, moment.s), max(self._latest_s, moment.s)
        return moment.s

    def _lived(self, created: float | None, scheduled: float | None, deleted: float) -> float:
        if (started := created if scheduled is None else scheduled) is None:
            raise ValueError("has a deletion_time but no creation_time or scheduled_time")
        if deleted < started:
            raise ValueError("deletion_time is before the job began")
        if scheduled is None:
            self._tally[_NEVER_RAN] += 1
        return deleted - started
