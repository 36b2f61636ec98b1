"""Kueue's queues in a replay."""

from collections.abc import Collection
from typing import Any

from stormgpu.schedulers.kueue import resources as r
from stormgpu.spec.policies import Tenant
from stormgpu.spec.quantities import quantity
from stormgpu.spec.resource import Resource

_FIELDS = {"quota": "nominalQuota", "borrow": "borrowingLimit", "lend": "lendingLimit"}


def split(amount: int, sizes: list[int]) -> list[int]:
    """Whole parts in proportion to `sizes`, by largest remainder."""
    total = sum(sizes)
    parts = [amount * size // total if total else 0 for size in sizes]
    by_remainder = sorted(range(len(sizes)), key=lambda index: -(amount * sizes[index] % (total or 1)))
    for index in by_remainder[: amount - sum(parts)]:
        parts[index] += 1
    return parts


class KueueQueues:
    kinds: tuple[Resource, ...] = r.CLUSTER_QUEUES, r.COHORTS, r.FLAVORS, r.TOPOLOGIES

    def restored(self, body: dict[str, Any], *, same_nodes: bool) -> dict[str, Any] | None:
        spec = body.setdefault("spec", {})
        if body["kind"] == r.CLUSTER_QUEUES.kind:
            spec["namespaceSelector"] = {}
            spec.pop("admissionChecksStrategy", None)
            spec.pop("stopPolicy", None)
        if body["kind"] == r.FLAVORS.kind and not same_nodes:
            spec.clear()
        return body

    def requoted(self, spec: dict[str, Any], tenant: Tenant, keys: Collection[str], gpu: str) -> None:
        """Each flavor keeps its part of the GPUs."""
        flavors = (each for group in spec.get("resourceGroups", ()) for each in group["flavors"])
        shares = [each for flavor in flavors for each in flavor["resources"] if each["name"] == gpu]
        sizes = [int(quantity(str(each["nominalQuota"]))) for each in shares]
        for key, field in _FIELDS.items():
            amount = getattr(tenant, key)
            if key in keys and (key == "quota" or spec.get("cohortName")):
                for share, part in zip(
                    shares, split(amount or 0, sizes if any(sizes) else [1] * len(sizes)), strict=True
                ):
                    share.pop(field, None)
                    share.update({} if amount is None else {field: part})
        for share in shares:
            if share.get("lendingLimit") is not None:
                share["lendingLimit"] = min(
                    share["lendingLimit"], share["nominalQuota"], key=lambda each: quantity(str(each))
                )
        if "weight" in keys:
            spec["fairSharing"] = {"weight": tenant.weight}
        if "order" in keys:
            spec["queueingStrategy"] = "StrictFIFO" if tenant.order == "strict" else "BestEffortFIFO"
