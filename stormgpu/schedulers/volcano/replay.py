"""Volcano's queues in a replay."""

from collections.abc import Collection
from typing import Any

from stormgpu.schedulers.volcano.resources import QUEUES
from stormgpu.spec.policies import Tenant
from stormgpu.spec.resource import Resource
from stormgpu.workloads.paths import made


class VolcanoQueues:
    kinds: tuple[Resource, ...] = (QUEUES,)

    def restored(self, body: dict[str, Any], *, same_nodes: bool) -> dict[str, Any] | None:
        """It makes `root` by itself."""
        return None if body["metadata"]["name"] == "root" else body

    def requoted(self, spec: dict[str, Any], tenant: Tenant, keys: Collection[str], gpu: str) -> None:
        if {"quota", "borrow"} & {*keys}:
            made(spec, "capability").pop(gpu, None)
            spec["capability"] |= {} if tenant.ceiling is None else {gpu: tenant.ceiling}
        if "quota" in keys and gpu in spec.get("deserved", ()):
            spec["deserved"][gpu] = tenant.quota
        if "lend" in keys and tenant.quota and tenant.lend is not None:
            made(spec, "guarantee.resource")[gpu] = tenant.quota - tenant.lend
        if "weight" in keys:
            spec["weight"] = tenant.weight
