"""Sends a plan's load, and waits until the run is over."""

import math
import time

import trio

from stormgpu import clock
from stormgpu.capture import probes
from stormgpu.capture.writer import CaptureWriter
from stormgpu.chaos.fault_context import FaultContext
from stormgpu.chaos.nemesis import Nemesis
from stormgpu.engine.coordinator import Coordinator
from stormgpu.engine.ending import await_end
from stormgpu.engine.progress import Display, Progress
from stormgpu.engine.serving import Serving
from stormgpu.engine.stages import Stages
from stormgpu.engine.submit import Submitter
from stormgpu.engine.windows import keep_windows
from stormgpu.kube.api import Api
from stormgpu.plan.operations import Submit
from stormgpu.rundir.manifest import Ending
from stormgpu.target.cluster import MAX_IN_FLIGHT


class Driver:
    def __init__(
        self, context: FaultContext, apis: dict[str, Api], writer: CaptureWriter, coordinator: Coordinator | None
    ) -> None:
        """`apis` are by tenant."""
        self._context, self._writer, self._coordinator = context, writer, coordinator
        self._plan, self._live = context.adapter.plan, context.live
        pools = {tenant: api.pool for tenant, api in apis.items()}
        self._submitter = Submitter(pools, MAX_IN_FLIGHT, context.adapter, writer, self._live)
        self._stages = Stages(self._plan, writer)
        self._live.on_success = self._stages.succeeded
        self._sent = False
        # None if it was cut short.
        self.ending: Ending | None = None
        self.serving = Serving(context, writer)

    async def drive(self, nemesis: Nemesis, probers: list[probes.Prober]) -> None:
        plan, stages = self._plan, self._stages
        services = ", ".join(service.name for service in plan.profile.services)
        self._context.say(f"Submitting {plan.job_count:,} jobs" + (f", and serving {services}" if services else ""))
        async with probes.probing(probers, self.serving.urls, self._writer), trio.open_nursery() as nursery:
            nursery.cancel_scope.relative_deadline = plan.profile.timeout_s
            self._live.on_work_done = lambda job: nursery.start_soon(self._retire, job)
            nursery.start_soon(self._submit)
            nursery.start_soon(stages.release, self._submitter.one)
            nursery.start_soon(keep_windows, self._context, self._writer)
            try:
                self.ending = await await_end(plan, self._context, nemesis, lambda: self._sent and not stages.busy)
            finally:
                self._live.on_work_done = lambda job: None
            nursery.cancel_scope.cancel()

    async def _retire(self, job: Submit) -> None:
        adapter = self._context.adapter
        path = self._plan.kind_of(job).resource.path(adapter.namespaces[job.tenant], adapter.name_of(job))
        options = {"propagationPolicy": "Background"}
        await self._context.cluster.api.call("DELETE", path, options, allow=(404,), patience_s=math.inf)

    async def _submit(self) -> None:
        plan, submitter, coordinator = self._plan, self._submitter, self._coordinator
        async with trio.open_nursery() as senders:
            own = coordinator.own.jobs(plan) if coordinator else (job for job in plan.jobs() if job.on_the_clock)
            senders.start_soon(submitter.open_loop, own)
            senders.start_soon(self.serving.create)
            senders.start_soon(self._writer.sleep_until, plan.profile.watched_until_s)
            if coordinator:
                senders.start_soon(coordinator.shadow, plan, self._live, self._writer)
            if plan.survey.lockstep:
                senders.start_soon(submitter.lockstep, (job for job in plan.jobs() if job.lockstep), self._live)
        self._sent = True

    def progress(self, simulated: bool) -> Progress:
        submitter, events = self._submitter, self._writer.tables["events"].rows
        sent = submitter.sent + (self._coordinator.sent if self._coordinator else 0)
        return Progress(
            self._writer.now(),
            clock.skipped_s(),
            self._plan.job_count,
            sent,
            submitter.lag_s,
            events,
            self._live.tally(),
            simulated,
        )

    async def keep_shown(self, display: Display, simulated: bool) -> None:
        """Counting takes longer the longer the backlog is, and gets at most a hundredth of the time."""
        cost_s = 0.0
        while True:
            await clock.rest(max(0.5, 100 * cost_s))
            before = time.thread_time()
            counted = self.progress(simulated)
            cost_s = time.thread_time() - before
            display.progress(counted)
