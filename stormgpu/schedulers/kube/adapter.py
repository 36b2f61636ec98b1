"""The stock kube-scheduler, with GPUs as an extended resource and a ResourceQuota for each tenant."""

from collections.abc import Iterator
from typing import ClassVar

from stormgpu.kube import labels
from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import QUOTAS, Resource
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Adapter, Object
from stormgpu.schedulers.pods import keep_together
from stormgpu.spec.policies import Tenant


class Kube(Adapter):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {}
    # It tells what pods request on a page of its own.
    metrics_paths: ClassVar[tuple[str, ...]] = "/metrics", "/metrics/resources"

    @property
    def quota_key(self) -> str:
        return f"requests.{self.gpu}"

    def promises(self) -> list[str]:
        return [*super().promises(), "preemption"]

    def account(self, tenant: str) -> str:
        return self.namespaces[tenant]

    def unsupported(self) -> list[str]:
        queued = self.uses_existing and any(tenant.queue for tenant in self.plan.tenants.values())
        return [
            *super().unsupported(),
            *([f"{self.profile.scheduler} has no queues: `queue` is ignored"] * bool(queued)),
        ]

    def _quota(self, tenant: str) -> str:
        return self.named("gpus") if tenant in self.guests else "gpus"

    def objects(self) -> Iterator[Object]:
        yield from self.priority_classes()
        for name, tenant in self.plan.tenants.items():
            if tenant.ceiling is not None:
                metadata = self.metadata(self._quota(name), self.namespaces[name], {labels.TENANT: name})
                pods = {"pods": str(tenant.max_pods)} if tenant.max_pods else {}
                yield QUOTAS, {"metadata": metadata, "spec": {"hard": {self.quota_key: str(tenant.ceiling), **pods}}}

    def requoted(self, name: str, tenant: Tenant, *, paused: bool) -> Iterator[tuple[str, Json]]:
        hard = {self.quota_key: str(0 if paused else tenant.ceiling)}
        yield QUOTAS.path(self.namespaces[name], self._quota(name)), {"spec": {"hard": hard}}

    async def await_ready(self, api: Api) -> None:
        """A new quota binds only once its status is written."""
        for name, tenant in self.plan.tenants.items():
            if tenant.ceiling is not None:
                await self.await_status(
                    api, QUOTAS.path(self.namespaces[name], self._quota(name)), lambda s: s.get("used")
                )

    def template(self, job: Submit) -> Json:
        return keep_together(super().template(job), job)
