"""Holds back the jobs that wait for others, and sends each once those have succeeded."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable

import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit


class Stages:
    def __init__(self, plan: Plan, writer: CaptureWriter) -> None:
        self._writer = writer
        self._unfinished = Counter({name: demand.jobs for name, demand in plan.survey.loads.items()})
        # By what they wait for, which is a job, or a load by its name alone.
        self._waiting: defaultdict[tuple[str, str], list[Submit]] = defaultdict(list)
        self._lacking: Counter[str] = Counter()
        staged = any(load.after or load.after_each for load in plan.profile.load)
        for job in plan.jobs() if staged else ():
            for need in (*(("load", name) for name in job.after_loads), *(("job", name) for name in job.after_jobs)):
                self._waiting[need].append(job)
                self._lacking[job.job] += 1
        # A heap of those that are free to go, by when they are due.
        self._due: list[tuple[float, str, Submit]] = []
        self._sending = 0
        self._wake = trio.Event()

    @property
    def busy(self) -> bool:
        return bool(self._due or self._sending)

    def succeeded(self, done: Submit) -> None:
        self._unfinished[done.load] -= 1
        for need in [("job", done.job), *([] if self._unfinished[done.load] else [("load", done.load)])]:
            for job in self._waiting.pop(need, ()):
                self._lacking[job.job] -= 1
                if not self._lacking[job.job]:
                    heapq.heappush(self._due, (max(job.at_s, self._writer.now()), job.job, job))
                    self._wake.set()

    async def release(self, create: Callable[[Submit, float], Awaitable[None]]) -> None:
        """Never returns."""

        async def send(job: Submit, due_s: float) -> None:
            await create(job, due_s)
            self._sending -= 1

        async with trio.open_nursery() as senders:
            while True:
                while self._due and self._due[0][0] <= self._writer.now():
                    due_s, _, job = heapq.heappop(self._due)
                    self._sending += 1
                    senders.start_soon(send, job, due_s)
                self._wake = trio.Event()
                with trio.move_on_after(max(0, self._due[0][0] - self._writer.now()) if self._due else math.inf):
                    await self._wake.wait()
