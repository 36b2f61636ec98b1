"""What faults of simulated nodes share."""

import trio

from stormgpu.chaos.nodes import NodeFault
from stormgpu.sim.protocol import Afflict, Affliction, Command, CountHits


class Afflicting(NodeFault):
    async def heal(self) -> None:
        await self._afflict(None)

    async def _afflict(self, affliction: Affliction | None) -> None:
        await self._ask(Afflict(self.plan.id, self.targets, affliction))

    async def _ask(self, command: Command) -> int:
        assert self.cluster.nodes
        return await self.cluster.nodes.ask(command)


class NodeLink(Afflicting):
    undo = "restore the nodes' link to the API server"

    async def inject(self) -> None:
        cut = not self.fault.delay_s
        await self._afflict(Affliction(cut=self.fault.mode) if cut else Affliction(delay_s=self.fault.delay_s))

    async def landed(self) -> str:
        if not self.fault.delay_s and self.fault.mode != "inbound":
            return await self.seen_not_ready()
        # Heartbeats still arrive, so the API shows nothing.
        while not (hit := await self._ask(CountHits(self.plan.id))):
            await trio.sleep(0.1)
        return f"held messages of {hit} of {len(self.targets)} nodes"
