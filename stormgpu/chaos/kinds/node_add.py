"""node-add: a pool gets more nodes, as from an autoscaler or a delivery."""

from collections.abc import Collection

from stormgpu.chaos.injection import Injection, until
from stormgpu.chaos.methods import FaultKind, Method, in_lab
from stormgpu.sim.protocol import AddNodes
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.site import Site


class NodeAdd(Injection):
    undo = "nothing: the nodes stay"

    async def aim(self) -> None:
        self.targets = list(self.plan.nodes)

    async def inject(self) -> None:
        assert self.cluster.nodes
        await self.cluster.nodes.ask(AddNodes(self.targets))

    async def landed(self) -> str:
        await until(lambda: all((node := self.live.nodes.get(name)) and not node.dead for name in self.targets))
        return f"{len(self.targets)} joined, and can take pods"

    async def restored(self) -> None:
        pass


class _Kind(FaultKind):
    keys = common("pool", "count")
    repeats = False
    subject = "operator"
    lasts_s = 0.0
    disturbs = ("growth",)

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(NodeAdd, fault, site)


KIND = _Kind()
