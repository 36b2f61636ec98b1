"""A shard that is not the lead: it sends its part of the load, for as long as the lead is there to answer for it."""

import contextlib
import time
from collections.abc import Callable

import trio
from msgspec.structs import replace

from stormgpu.capture import overhead
from stormgpu.capture.writer import CaptureWriter
from stormgpu.engine import shards
from stormgpu.engine.shards import Invitation, Orders, Pulse, Shard, ShardReport
from stormgpu.engine.storing import keep_pushed
from stormgpu.engine.submit import Submitter
from stormgpu.errors import InputError, StormError, ToolError, first_cause
from stormgpu.kube.api import Api, open_api
from stormgpu.kube.clock import server_clock
from stormgpu.plan.build import make_plan
from stormgpu.plan.operations import Submit
from stormgpu.redaction.redactor import Redactor
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.store import Store
from stormgpu.schedulers import identities
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.profile import Profile
from stormgpu.spec.site import Site
from stormgpu.target.cluster import MAX_IN_FLIGHT
from stormgpu.target.contact import greet, identify, login_for


class Follower:
    def __init__(self, profile: Profile, site: Site, own: Shard, store: Store, say: Callable[[str], None]) -> None:
        self._profile, self._site, self._own, self._store, self._say = profile, site, own, store, say
        self._source = shards.source(own.number)
        self._writer = CaptureWriter(RunDir(store.folder, profile), self._source)
        self._report, self._orders = ShardReport(), Orders()
        self._working = trio.CancelScope()
        self.sent = 0

    def expect(self, job: Submit) -> None:
        self.sent += 1

    def finish(self, name: str) -> None:
        self._report.refused.append(name)

    def interrupt(self) -> None:
        self._stop("it was interrupted")

    def _stop(self, problem: str | None) -> None:
        if not self._working.cancel_called:
            self._report.problem = problem
        self._working.cancel()

    async def execute(self) -> str | None:
        """Returns what kept it from doing all that the lead asked."""
        invitation = None
        async with open_api(login_for(self._site), MAX_IN_FLIGHT) as api:
            with self._working:
                await greet(api, self._site.context)
                invitation = await self._await_invitation()
            if not invitation:
                return self._report.problem
            self._working = trio.CancelScope()
            try:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._talk)
                    await self._do_part(api, invitation)
                    nursery.cancel_scope.cancel()
            except Exception as error:
                cause = first_cause(error)
                said = str(cause).splitlines()[0] if isinstance(cause, StormError) else repr(cause)
                self._report.problem = Redactor(self._profile)(said)
                raise
            finally:
                self._report.rows, self._report.sent = self._writer.rows(), self.sent
                await shards.tell(self._store, self._own.number, self._report)
        return self._report.problem

    async def _do_part(self, api: Api, invitation: Invitation) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(keep_pushed, self._store, self._say)
                with self._working:
                    await self._work(api, invitation)
                self._stop(None)
                nursery.cancel_scope.cancel()
        finally:
            self._writer.close()
            await trio.to_thread.run_sync(self._store.push)

    async def _await_invitation(self) -> Invitation:
        self._say(f"Waiting for the lead to open {self._store.name}")
        with trio.move_on_after(shards.GATHER_S):
            while not (invitation := await shards.hear(self._store, "invitation", Invitation)):
                await trio.sleep(shards.TALK_EVERY_S)
            if await shards.hear(self._store, self._own.number, ShardReport) or self._own.number > invitation.shards:
                raise InputError(
                    f"{self._store.name} holds a run of {invitation.shards} shards that has no place for this one",
                    "Give each shard its own number, and all of them one new --out.",
                )
            return invitation
        raise ToolError(f"no lead came in {shards.GATHER_S} s", "Start shard 1 with the same --out.")

    def _adapter(self, invitation: Invitation) -> Adapter:
        loads = [replace(load, recorded=invitation.traces.get(load.name, load.recorded)) for load in self._profile.load]
        timed = replace(
            self._profile, timeout_s=invitation.timeout_s, timeout_follows_plan=False, gpu=invitation.fit.gpu
        )
        plan = make_plan(replace(timed, load=loads, faults=[], checks=[]), invitation.nodes)
        adapter = adapter_for(plan, invitation.run_id, invitation.fit)
        if (self._own.of, shards.digest(adapter)) != (invitation.shards, invitation.digest):
            raise InputError(
                "its plan is not the lead's", "Give every shard the same profile, options and N, on one version."
            )
        return adapter

    async def _work(self, api: Api, invitation: Invitation) -> None:
        writer = self._writer
        if await identify(api) != invitation.cluster_uid:
            raise InputError(f"its context {self._site.context} leads to another cluster than the lead's")
        api.entitled = True
        adapter = await trio.to_thread.run_sync(self._adapter, invitation)
        async with identities.signed_in(adapter, api, writer, MAX_IN_FLIGHT) as apis, trio.open_nursery() as nursery:
            clock = await server_clock(api.pool)
            self._report.clock = time.time() - clock.now(), clock.doubt_s
            while not (start_at := self._orders.start_at):
                await trio.sleep(0.02)
            await trio.sleep(max(0, start_at - clock.now()))
            writer.start(start_at - clock.offset_s)
            # Word of the start may have come late, which is no fault of the scheduler's.
            writer.tables["overhead"].append((0.0, writer.now(), self._source, 0.0, writer.now()))
            self._say(f"Submitting part {self._own.number} of {self._own.of} of {adapter.plan.job_count:,} jobs")
            nursery.start_soon(writer.keep_flushed, [], 0)
            nursery.start_soon(overhead.measure, writer, self._source)
            submitter = Submitter(
                {name: each.pool for name, each in apis.items()}, MAX_IN_FLIGHT, adapter, writer, self
            )
            with trio.move_on_after(adapter.profile.timeout_s):
                await submitter.open_loop(self._own.jobs(adapter.plan))
            nursery.cancel_scope.cancel()

    async def _talk(self) -> None:
        pulse = Pulse()
        pulse.feel(-1)
        while not pulse.stopped:
            self._report.beat += 1
            with contextlib.suppress(ToolError), trio.move_on_after(shards.SILENCE_S):
                await shards.tell(self._store, self._own.number, replace(self._report, sent=self.sent, refused=[]))
                self._orders = await shards.hear(self._store, "lead", Orders) or self._orders
                pulse.feel(self._orders.beat)
            if self._orders.stop:
                self._stop(None if self._orders.start_at else "the lead gave up before the start")
            await trio.sleep(shards.TALK_EVERY_S)
        self._stop(f"the lead was silent for {shards.SILENCE_S} s")
