"""What an operator does to the run's own quotas, queues and jobs."""

import math
from collections.abc import Iterable

from stormgpu.chaos.fault_context import FaultContext
from stormgpu.chaos.injection import Injection, Missed, until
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


class QuotaChange(Injection):
    """Also queue-pause. One of either that lasts for 0 s is never taken back."""

    undo = "restore the tenant's quota and queue"

    async def aim(self) -> None:
        self._tenant = str(self.fault.tenant)
        self.targets = [self._tenant]

    async def inject(self) -> None:
        context, name = self.context, self._tenant
        if self.fault.kind == "queue-pause":
            context.pauses[name] += 1
        else:
            context.quotas.setdefault(name, []).append(self.fault)
        await self._write()

    async def landed(self) -> str:
        return "the queue was paused" if self.fault.quota is None else f"the quota was set to {self.fault.quota}"

    async def heal(self) -> None:
        if self.fault.kind == "queue-pause":
            self.context.pauses[self._tenant] -= 1
        elif self.fault.for_s:
            self.context.quotas[self._tenant].remove(self.fault)
        await self._write()

    async def restored(self) -> None:
        pass

    async def _write(self) -> None:
        try:
            await requote(self.context, self._tenant)
        except ApiError as error:
            raise Missed(str(error)) from error


class JobStop(Injection):
    undo = "nothing: the job stays deleted"

    async def aim(self) -> None:
        if not (job := self.live.jobs.get(str(self.fault.job))):
            raise Missed("the job had finished, or was not due yet")
        self._job, self.targets = job.plan, [job.plan.job]

    async def inject(self) -> None:
        resource, body = self.context.adapter.manifest(self._job)
        path = resource.path(body["metadata"]["namespace"], body["metadata"]["name"])
        await self.request("DELETE", path, {"propagationPolicy": "Background"})

    async def landed(self) -> str:
        await until(lambda: self._job.job not in self.live.jobs)
        return "the job was deleted"

    async def restored(self) -> None:
        pass
