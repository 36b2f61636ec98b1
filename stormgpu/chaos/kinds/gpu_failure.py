"""gpu-failure: devices turn unhealthy."""

from collections.abc import Collection

from stormgpu.chaos.injection import until
from stormgpu.chaos.methods import FaultKind, Method, on_simulated_nodes
from stormgpu.chaos.simulated import Afflicting
from stormgpu.sim.protocol import Affliction
from stormgpu.spec import limits
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import OF_NODES, ON_NODES
from stormgpu.spec.shapes import Key
from stormgpu.spec.site import Site


class GpuFailure(Afflicting):
    undo = "mark the devices healthy"

    async def inject(self) -> None:
        self._before = self._gpus()
        gpus = self.fault.gpus
        await self._afflict(
            Affliction(tainted_gpus=gpus) if self.fault.taints_devices else Affliction(failed_gpus=gpus)
        )

    async def landed(self) -> str:
        await until(lambda: all(gpus < self._before[name] for name, gpus in self._gpus().items()))
        return "devices were tainted" if self.fault.taints_devices else "allocatable GPUs dropped"

    async def heal(self) -> None:
        self._during = self._gpus()
        await super().heal()

    async def restored(self) -> None:
        await until(lambda: all(gpus > self._during[name] for name, gpus in self._gpus().items()))

    def _gpus(self) -> dict[str, int]:
        return {name: self.live.nodes[name].gpus if name in self.live.nodes else 0 for name in self.targets}


class _Kind(FaultKind):
    keys = ON_NODES | {
        "gpus": Key(s.whole(1, limits.GPUS_PER_POD), "Devices on each node."),
        "method": Key(s.word("method", "taint"), "gpu-failure: a NoExecute taint on the devices, instead of a crash."),
    }
    targets = OF_NODES
    disturbs = ("devices",)

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return on_simulated_nodes(GpuFailure, fault.kind, site)


KIND = _Kind()
