"""Open-loop submission: a job is sent when it is due, whatever became of those before it."""

import gc
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Protocol

import httpx
import msgspec
import trio

from stormgpu import clock
from stormgpu.capture.writer import CaptureWriter
from stormgpu.kube.api import backoff_s, denied, explanation, may_pass
from stormgpu.kube.transport import TIMEOUT_S, Pool, Reply, Timekeeper
from stormgpu.live.state import Live
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Adapter, Object

# How long the cluster must be still before a lockstep decision counts as final.
_STILL_S = 0.25


def classify(reply: Reply) -> tuple[str, bool]:
    """The outcome of a create, and whether to try again."""
    # Names are fixed by the plan, so an object that already exists is that of an earlier attempt.
    if reply.status < 300 or (reply.status == 409 and b'"AlreadyExists"' in reply.body):
        return "ok", False
    if reply.status >= 500:
        # Webhooks come before storage, so what one of them failed was not created.
        return "refused" if b"failed calling webhook" in reply.body else "unknown", True
    # Any other 409 is a race on the quota's status.
    return "refused", may_pass(reply.status) or reply.status == 409 or denied(reply.status, reply.body)


class Books(Protocol):
    def expect(self, job: Submit) -> None: ...

    def finish(self, name: str) -> None:
        """It was refused for good."""


class Submitter:
    def __init__(
        self, pools: Mapping[str, Pool], in_flight: int, scheduler: Adapter, writer: CaptureWriter, books: Books
    ) -> None:
        """`pools` are by tenant."""
        self._pools = pools
        # Held across retries, so that a server that asks for a pause gets one.
        self._slots = trio.Semaphore(in_flight)
        self._scheduler = scheduler
        self._writer = writer
        self._books = books
        self.sent = 0
        self.lag_s = 0.0

    async def open_loop(self, jobs: Iterable[Submit]) -> None:
        """A sender that is done takes the next job if that is due, which costs less than starting another."""
        waiting = iter(jobs)
        upcoming = next(waiting, None)
        taken: deque[Submit] = deque()
        timekeeper = Timekeeper(TIMEOUT_S)

        def take_due() -> Submit | None:
            nonlocal upcoming
            if upcoming is None or upcoming.at_s > self._writer.now():
                return None
            job, upcoming = upcoming, next(waiting, None)
            return job

        async def send() -> None:
            # Trio starts a batch of tasks in either order, so each takes its job only once it runs.
            while job := taken.popleft() if taken else take_due():
                await self._create(job, job.at_s, timekeeper)
            self._slots.release()

        # A full collection of all that was imported would stop the schedule for tens of milliseconds.
        gc.freeze()
        try:
            async with trio.open_nursery() as timing:
                timing.start_soon(timekeeper.enforce)
                async with trio.open_nursery() as senders:
                    while upcoming:
                        await self._writer.sleep_until(upcoming.at_s)
                        await self._slots.acquire()
                        taken.extend(filter(None, [take_due()]))
                        senders.start_soon(send)
                        # A turn of the event loop for each would cost more than the request does.
                        while self._slots.value and (job := take_due()):
                            self._slots.acquire_nowait()
                            taken.append(job)
                            senders.start_soon(send)
                timing.cancel_scope.cancel()
        finally:
            gc.unfreeze()

    async def lockstep(self, jobs: Iterable[Submit], live: Live) -> None:
        """Each job waits for the decision on the last, and then for a new second: the API's timestamps are whole."""
        for job in jobs:
            await self._writer.sleep_until(job.at_s)
            await trio.sleep(1.01 - clock.unix() % 1)
            await self._create(job, self._writer.now(), TIMEOUT_S)
            while not live.all_decided() or clock.monotonic() - live.moved_at < _STILL_S:
                await clock.doze(0.02)

    async def one(self, job: Submit, due_s: float) -> None:
        async with self._slots:
            await self._create(job, due_s, TIMEOUT_S)

    async def _create(self, job: Submit, due_s: float, timeout_s: float | Timekeeper) -> None:
        self._books.expect(job)
        self.sent += 1
        self.lag_s = self._writer.now() - due_s
        for companion in self._scheduler.companions(job):
            if not await self._post(job, "prepare", companion, due_s, timeout_s):
                return
        await self._post(job, "create", self._scheduler.manifest(job), due_s, timeout_s)

    async def _post(self, job: Submit, verb: str, sent: Object, due_s: float, timeout_s: float | Timekeeper) -> bool:
        """Whether it was created."""
        resource, body = sent
        path = resource.path(body["metadata"]["namespace"])
        content = msgspec.json.encode(body)
        attempt, again = 0, True
        while again:
            attempt += 1
            sent_s, pause_s = self._writer.now(), backoff_s(attempt)
            status, outcome, message = None, "unknown", "the run ended first"
            try:
                reply = await self._pools[job.tenant].send("POST", path, content, timeout_s=timeout_s)
                status, (outcome, again) = reply.status, classify(reply)
                message = "" if status < 300 else explanation(reply.body)
                pause_s = reply.retry_after_s or pause_s
            except httpx.TransportError as error:
                outcome, message = "refused" if isinstance(error, httpx.ConnectError) else "unknown", str(error)
            finally:
                times = due_s, sent_s, self._writer.now()
                self._writer.tables["requests"].append(
                    (verb, resource.kind, job.job, attempt, *times, status, outcome, message)
                )
            if again:
                await trio.sleep(pause_s)
        if outcome == "refused":
            self._books.finish(job.job)
        return outcome == "ok"
