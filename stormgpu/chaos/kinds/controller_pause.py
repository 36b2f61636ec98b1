"""controller-pause: a component's process is frozen."""

import signal
from collections.abc import Collection

from stormgpu.chaos.controllers import ComponentFault
from stormgpu.chaos.injection import until
from stormgpu.chaos.methods import FaultKind, Method, beyond_the_api
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import COMPONENTS, ON_COMPONENTS
from stormgpu.spec.site import Site


class ControllerPause(ComponentFault):
    undo = "thaw the processes"

    async def inject(self) -> None:
        self._holder = self.lease()[0]
        for process in self._processes:
            process.freezes += 1
            process.signal(signal.SIGSTOP)

    async def landed(self) -> str:
        await until(lambda: all(process.frozen for process in self._processes))
        if not self._hit_leader or not self._holder:
            return "stopped"
        return f"stopped, and {await self.lease_lost(self._holder)}"

    async def heal(self) -> None:
        for process in self._processes:
            process.freezes -= 1
            if not process.freezes:
                process.signal(signal.SIGCONT)


class _Kind(FaultKind):
    keys = ON_COMPONENTS
    targets = COMPONENTS
    lasts_s = 10.0
    disturbs = ("leadership", "hearing")

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        if site:
            raise beyond_the_api(fault)
        return Method(ControllerPause)


KIND = _Kind()
