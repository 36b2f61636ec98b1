"""The other shards of a run, as its lead sees them."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable

import trio
from msgspec.structs import replace

from stormgpu.capture.writer import CaptureWriter
from stormgpu.chaos.injection import until
from stormgpu.engine import shards
from stormgpu.engine.shards import Invitation, Orders, Pulse, Shard, ShardReport
from stormgpu.errors import ToolError
from stormgpu.kube.api import Api
from stormgpu.kube.clock import server_clock
from stormgpu.kube.resources import JOBS
from stormgpu.live.state import Live
from stormgpu.plan.build import Plan
from stormgpu.rundir.manifest import Manifest, Source
from stormgpu.rundir.store import Store
from stormgpu.schedulers.adapter import Adapter
from stormgpu.target import workers
from stormgpu.target.external_cluster import ExternalCluster

# Long enough for every shard to hear of the start before it comes.
_NOTICE_S = 2.0
# A job must be expected before the first news of it.
_EXPECT_EARLY_S = 1.0
_EXPECT_AT_ONCE = 1000


class Coordinator:
    def __init__(self, own: Shard, store: Store, external: ExternalCluster, say: Callable[[str], None]) -> None:
        self.own, self._store, self._external, self._say = own, store, external, say
        self._reports = {number: ShardReport() for number in range(1, own.of + 1) if number != own.number}
        self._pulses = {number: Pulse() for number in self._reports}
        self._orders = Orders()

    @property
    def sent(self) -> int:
        return sum(report.sent for report in self._reports.values())

    @contextlib.asynccontextmanager
    async def assembled(
        self, adapter: Adapter, api: Api, manifest: Manifest, writer: CaptureWriter
    ) -> AsyncIterator[None]:
        """Enters once all are ready. Leaves once none can still be sending, so that no job outlives the clean-up."""
        manifest.sources |= {shards.source(number): Source(lost=True) for number in self._reports}
        talking = trio.CancelScope(shield=True)
        async with trio.open_nursery() as nursery:
            await shards.tell(self._store, "lead", self._orders)
            nursery.start_soon(self._talk, talking)
            try:
                await self._gather(adapter, api)
                await self._set_clocks(api, writer)
                yield
            finally:
                self.dismiss()
                with trio.move_on_after(4 * shards.SILENCE_S, shield=True):
                    await until(lambda: not any(map(self._at_work, self._reports)))
                talking.cancel()
                for number, report in self._reports.items():
                    if report.rows is not None:
                        manifest.sources[shards.source(number)] = Source(rows=report.rows, lost=bool(report.problem))

    async def count_down(self) -> float:
        """Returns at second 0, with that as a monotonic instant."""
        self._orders.start_at = start_at = self._clock.now() + _NOTICE_S
        await trio.sleep(_NOTICE_S)
        return start_at - self._clock.offset_s

    def dismiss(self) -> None:
        self._orders.stop = True

    async def shadow(self, plan: Plan, live: Live, writer: CaptureWriter) -> None:
        """Keeps `live` abreast of the others' jobs. Returns once all are sent."""
        for count, job in enumerate(self.own.others_jobs(plan), 1):
            await writer.sleep_until(job.at_s - _EXPECT_EARLY_S)
            live.expect(job)
            if not count % _EXPECT_AT_ONCE:
                await trio.lowlevel.checkpoint()
        await until(lambda: all(each.rows is not None and not each.problem for each in self._reports.values()))
        for name in (name for report in self._reports.values() for name in report.refused):
            live.finish(name)

    async def loss(self) -> str:
        """Waits until a shard is lost, and says which."""
        await until(self._lost)
        return self._lost()

    def _lost(self) -> str:
        for number, report in self._reports.items():
            if report.problem or (report.rows is None and self._pulses[number].stopped):
                return f"shard {number} was lost: {report.problem or f'it was silent for {shards.SILENCE_S} s'}"
        return ""

    def _at_work(self, number: int) -> bool:
        report = self._reports[number]
        return report.beat > 0 and report.rows is None and not self._pulses[number].stopped

    async def _gather(self, adapter: Adapter, api: Api) -> None:
        external, plan = self._external, adapter.plan
        invitation = Invitation(
            run_id=adapter.run_id,
            cluster_uid=external.uid,
            shards=self.own.of,
            digest=await trio.to_thread.run_sync(shards.digest, adapter),
            fit=external.fit,
            nodes=[replace(node, name=node.name.removeprefix(f"{adapter.prefix}-")) for node in plan.nodes],
            timeout_s=plan.profile.timeout_s,
            traces={name: list(rows) for name, rows in plan.traces.items() if external.site.workers},
        )
        await shards.tell(self._store, "invitation", invitation)
        hint = "Start every shard with the same --out, which all of them must be able to reach."
        if team := external.site.workers:
            await api.ensure(JOBS, job := workers.job(team, adapter))
            hint = f"See `kubectl -n {team.namespace} describe job {job['metadata']['name']}`, and its pods' logs."
        self._say(f"Waiting for the {'workers' if team else 'other shards'}: {len(self._reports)}")
        with trio.move_on_after(shards.GATHER_S):
            await until(lambda: self._lost() or all(report.clock for report in self._reports.values()))
        if lost := self._lost():
            raise ToolError(lost)
        if absent := [str(number) for number, report in self._reports.items() if not report.clock]:
            raise ToolError(f"shard {', '.join(absent)} did not turn up in {shards.GATHER_S} s", hint)

    async def _set_clocks(self, api: Api, writer: CaptureWriter) -> None:
        self._clock = clock = await server_clock(api.pool)
        for number, report in self._reports.items():
            assert report.clock
            ahead_s, doubt_s = report.clock[0] - (time.time() - clock.now()), report.clock[1] + clock.doubt_s
            writer.tables["clocks"].append((0.0, shards.source(number), ahead_s, doubt_s))

    async def _talk(self, scope: trio.CancelScope) -> None:
        """A store that fails for long looks like shards that are silent."""
        with scope:
            while True:
                self._orders.beat += 1
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._give_orders)
                    for number in self._reports:
                        nursery.start_soon(self._ask, number)
                await trio.sleep(shards.TALK_EVERY_S)
        with trio.CancelScope(shield=True):
            await self._give_orders()

    async def _give_orders(self) -> None:
        with contextlib.suppress(ToolError):
            await shards.tell(self._store, "lead", self._orders)

    async def _ask(self, number: int) -> None:
        with contextlib.suppress(ToolError):
            if self._reports[number].rows is None and (report := await shards.hear(self._store, number, ShardReport)):
                self._reports[number] = report
                self._pulses[number].feel(report.beat)
