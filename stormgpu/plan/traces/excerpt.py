"""The part of a trace that a load replays, on the load's clock."""

import itertools
import math
from collections.abc import Iterator

from msgspec.structs import replace

from stormgpu.plan.draws import uniforms
from stormgpu.plan.traces import cells, dates
from stormgpu.plan.traces.spool import Spool
from stormgpu.spec.problems import quote
from stormgpu.spec.workload import Load, Template


class Excerpt:
    def __init__(self, spool: Spool, load: Load, seed: int, time_form: str | None, *, has_runtimes: bool) -> None:
        """Raises ValueError for a window that cannot be laid on this trace."""
        self._spool, self._load, self._seed, self._has_runtimes = spool, load, seed, has_runtimes
        first_s = next((job.at_s for job in spool), 0.0)
        self._since_s = -math.inf if load.since is None else _edge("from", load.since, first_s, time_form)
        self._until_s = math.inf if load.until is None else _edge("to", load.until, first_s, time_form)
        self.in_all = sum(1 for _ in self._distinct())
        self.in_window = sum(1 for _ in self._windowed()) if load.since or load.until else self.in_all
        self._count = self.in_window if load.sample is None else sum(1 for _ in self._sampled())

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Template]:
        speedup, origin_s = self._load.speedup, None
        for job in self._sampled():
            origin_s = job.at_s if origin_s is None else origin_s
            runtime_s = job.runtime_s / speedup if job.runtime_s and self._has_runtimes else job.runtime_s
            yield replace(job, at_s=(job.at_s - origin_s) / speedup, runtime_s=runtime_s)

    def _distinct(self) -> Iterator[Template]:
        """Exports of neighbouring periods both have a job that spans them, and the later knows how it ended."""
        for (_, named), together in itertools.groupby(self._spool, lambda job: (job.at_s, bool(job.origin))):
            yield from (_last_of_each if named else iter)(together)

    def _windowed(self) -> Iterator[Template]:
        for job in self._distinct():
            if job.at_s >= self._until_s:
                return
            if job.at_s >= self._since_s:
                yield job

    def _sampled(self) -> Iterator[Template]:
        if (share := self._load.sample) is None:
            return self._windowed()
        draws = uniforms(self._seed, "load", self._load.name, "sample")
        return (job for job in self._windowed() if next(draws) < share)


def _last_of_each(jobs: Iterator[Template]) -> Iterator[Template]:
    return iter({job.origin: job for job in jobs}.values())


def _edge(key: str, text: str, first_s: float, time_form: str | None) -> float:
    if not time_form:
        raise ValueError(f"`{key}` needs arrival times, and this trace has none")
    try:
        moment = cells.moment(text if time_form == "seconds" else dates.expanded(text))
    except ValueError:
        raise ValueError(f"`{key}` takes a time such as 2024-03-01 09:00, or 12h, got {quote(text)}") from None
    if ":" in text and moment.form == "seconds":
        raise ValueError(f"`{key}` needs the date with a time of day, or a duration such as 12h")
    if moment.form == "seconds" and text[-1].isalpha():
        return first_s + moment.s
    if moment.form != time_form:
        raise ValueError(
            f"`{key}` is {moment.form}, but this trace's times are {time_form}; give a duration such as 12h"
        )
    return moment.s
