"""node-flap: nodes report NotReady and Ready in turn."""

from collections.abc import Collection

import trio

from stormgpu.chaos.methods import FaultKind, Method, on_simulated_nodes
from stormgpu.chaos.simulated import Afflicting
from stormgpu.sim.protocol import Affliction
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import OF_NODES, ON_NODES
from stormgpu.spec.shapes import Key
from stormgpu.spec.site import Site


class NodeFlap(Afflicting):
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


class _Kind(FaultKind):
    keys = ON_NODES | {"period": Key(s.INTERVAL, "One cycle of NotReady and Ready.", "period_s")}
    targets = OF_NODES
    lasts_s = 10.0
    disturbs = ("readiness",)

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return on_simulated_nodes(NodeFlap, fault.kind, site)


KIND = _Kind()
