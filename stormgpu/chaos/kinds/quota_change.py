"""quota-change: an operator changes a tenant's quota."""

from collections.abc import Collection

from stormgpu.chaos.methods import FaultKind, Method
from stormgpu.chaos.operator import TenantAction
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.shapes import Fields, Key
from stormgpu.spec.site import Site


class QuotaChange(TenantAction):
    """One that lasts for 0 s is never taken back."""

    async def inject(self) -> None:
        self.context.quotas.setdefault(self.tenant, []).append(self.fault)
        await self.write()

    async def landed(self) -> str:
        return f"the quota was set to {self.fault.quota}"

    async def heal(self) -> None:
        if self.fault.for_s:
            self.context.quotas[self.tenant].remove(self.fault)
        await self.write()


class _Kind(FaultKind):
    keys = common("for", "tenant") | {"quota": Key(s.whole(0, 10**9), "Its new quota.")}
    required = "tenant", "quota"
    subject = "operator"
    disturbs = ("quota",)

    def defaults(self, fields: Fields, lab: LabSettings) -> Fields:
        return {"for_s": fields.get("for_s") or 0.0}

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return Method(QuotaChange, "changes a quota or queue that the run made")


KIND = _Kind()
