"""Faults of simulated nodes: loss, flapping, failed GPUs, and a cut or slow link to the API server."""

import trio

from stormgpu.chaos.injection import until
from stormgpu.chaos.nodes import NodeFault
from stormgpu.kube.resources import NODES
from stormgpu.sim.protocol import Afflict, Affliction, Command, CountHits


class _Afflicting(NodeFault):
    async def heal(self) -> None:
        await self._afflict(None)

    async def _afflict(self, affliction: Affliction | None) -> None:
        await self._ask(Afflict(self.plan.id, self.targets, affliction))

    async def _ask(self, command: Command) -> int:
        assert self.cluster.nodes
        return await self.cluster.nodes.ask(command)


class NodeLoss(_Afflicting):
    undo = "power the nodes on"

    async def inject(self) -> None:
        await self._afflict(Affliction(off=True))

    async def landed(self) -> str:
        return await self.seen_not_ready()

    async def heal(self) -> None:
        if not self.fault.delete:
            return await super().heal()
        for name in self.targets:
            await self.request("DELETE", NODES.path(None, name))

    async def restored(self) -> None:
        if not self.fault.delete:
            return await super().restored()
        await until(lambda: self.live.nodes.keys().isdisjoint(self.targets))


class NodeFlap(_Afflicting):
    undo = "let the nodes report Ready"

    async def inject(self) -> None:
        # The watch can tell of the effect before the simulator has answered.
        self._just_ready = list(filter(self.ready, self.targets))
        await self._afflict(Affliction(not_ready=True))

    async def landed(self) -> str:
        return await self.seen_not_ready(self._just_ready)

    async def sustain(self) -> None:
        while True:
            await trio.sleep(self.fault.period_s / 2)
            await self.heal()
            await trio.sleep(self.fault.period_s / 2)
            await self.inject()


class GpuFailure(_Afflicting):
    undo = "mark the devices healthy"

    async def inject(self) -> None:
        self._before = self._gpus()
        await self._afflict(Affliction(failed_gpus=self.fault.gpus))

    async def landed(self) -> str:
        await until(lambda: all(gpus < self._before[name] for name, gpus in self._gpus().items()))
        return "allocatable GPUs dropped"

    async def heal(self) -> None:
        self._during = self._gpus()
        await super().heal()

    async def restored(self) -> None:
        await until(lambda: all(gpus > self._during[name] for name, gpus in self._gpus().items()))

    def _gpus(self) -> dict[str, int]:
        return {name: self.live.nodes[name].gpus if name in self.live.nodes else 0 for name in self.targets}


class NodeLink(_Afflicting):
    undo = "restore the nodes' link to the API server"

    async def inject(self) -> None:
        cut = self.fault.kind != "latency"
        await self._afflict(Affliction(cut=self.fault.mode) if cut else Affliction(delay_s=self.fault.delay_s))

    async def landed(self) -> str:
        if self.fault.kind != "latency" and self.fault.mode != "inbound":
            return await self.seen_not_ready()
        # Heartbeats still arrive, so the API shows nothing.
        while not (hit := await self._ask(CountHits(self.plan.id))):
            await trio.sleep(0.1)
        return f"held messages of {hit} of {len(self.targets)} nodes"
