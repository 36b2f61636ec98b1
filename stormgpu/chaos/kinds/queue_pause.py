"""queue-pause: an operator keeps a tenant's jobs from starting."""

from collections.abc import Collection

from stormgpu.chaos.methods import FaultKind, Method
from stormgpu.chaos.operator import TenantAction
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.site import Site


class QueuePause(TenantAction):
    async def inject(self) -> None:
        self.context.pauses[self.tenant] += 1
        await self.write()

    async def landed(self) -> str:
        return "the queue was paused"

    async def heal(self) -> None:
        self.context.pauses[self.tenant] -= 1
        await self.write()


class _Kind(FaultKind):
    keys = common("for", "tenant")
    required = ("tenant",)
    subject = "operator"
    lasts_s = 10.0
    disturbs = ("quota",)

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return Method(QueuePause, "changes a quota or queue that the run made")


KIND = _Kind()
