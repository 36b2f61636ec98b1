"""What an operator does to the run's own quotas and queues."""

import math
from collections.abc import Iterable

from stormgpu.chaos.fault_context import FaultContext
from stormgpu.chaos.injection import Injection, Missed
from stormgpu.kube.api import MERGE_PATCH, ApiError, Json


async def patch_all(context: FaultContext, patches: Iterable[tuple[str, Json]]) -> None:
    for path, patch in patches:
        await context.cluster.observer.call("PATCH", path, patch, content_type=MERGE_PATCH, patience_s=math.inf)


async def requote(context: FaultContext, name: str) -> None:
    """Writes the state that all actions on a tenant so far add up to, so that they may overlap."""
    async with context.operating:
        changes = context.quotas.get(name)
        tenant = context.tenants[name].with_quota(changes[-1].quota if changes else None)
        paused = context.pauses[name] > 0
        await patch_all(context, context.adapter.requoted(name, tenant, paused=paused))
        context.live.requote(name, 0 if paused else tenant.ceiling)


class TenantAction(Injection):
    undo = "restore the tenant's quota and queue"

    async def aim(self) -> None:
        self.tenant = str(self.fault.tenant)
        self.targets = [self.tenant]

    async def restored(self) -> None:
        pass

    async def write(self) -> None:
        try:
            await requote(self.context, self.tenant)
        except ApiError as error:
            raise Missed(str(error)) from error
