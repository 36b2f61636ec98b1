"""KAI's queues in a replay."""

from collections.abc import Collection
from typing import Any

from stormgpu.schedulers.kai.resources import QUEUES
from stormgpu.spec.policies import Tenant
from stormgpu.spec.resource import Resource
from stormgpu.workloads.paths import made


class KaiQueues:
    kinds: tuple[Resource, ...] = (QUEUES,)

    def restored(self, body: dict[str, Any], *, same_nodes: bool) -> dict[str, Any] | None:
        return body

    def requoted(self, spec: dict[str, Any], tenant: Tenant, keys: Collection[str], gpu: str) -> None:
        share = made(spec, "resources.gpu")
        if {"quota", "borrow"} & {*keys}:
            share |= {"quota": tenant.quota or 0, "limit": -1 if tenant.ceiling is None else tenant.ceiling}
        if "weight" in keys:
            share["overQuotaWeight"] = tenant.weight
