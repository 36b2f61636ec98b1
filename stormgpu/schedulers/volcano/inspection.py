"""Volcano on a user's cluster: its actions and plugins, its queues, and whom it might evict."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from stormgpu.kube.access import Need, need
from stormgpu.kube.api import Json
from stormgpu.kube.leaders import Leader
from stormgpu.kube.resources import Resource
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.inspection import Held, Inspection, Setting
from stormgpu.schedulers.volcano.resources import HYPER_NODES, QUEUES
from stormgpu.schedulers.volcano.settings import VolcanoSettings
from stormgpu.spec.catalog import Feature
from stormgpu.spec.profile import Profile

_FEATURES: dict[str, Feature] = {
    "gang": "gangs",
    "priority": "priorities",
    "proportion": "fair sharing",
    "capacity or proportion": "quotas",
}


def _actions(config: Json) -> set[str]:
    return {each.strip() for each in str(config.get("actions", "")).split(",")}


def _action(name: str) -> Setting:
    return Setting(f"action {name}", lambda config: bool({name, f"gang{name}"} & _actions(config)), "preemption")


def _plugin(*names: str) -> Setting:
    def on(config: Json) -> bool:
        return any(each["name"] in names for tier in config["tiers"] for each in tier["plugins"])

    either = " or ".join(names)
    return Setting(f"plugin {either}", on, _FEATURES.get(either))


@dataclass
class VolcanoInspection(Inspection):
    adapter: Adapter

    evicts_by_queue = True
    queues = QUEUES
    unsafe: ClassVar[dict[str, str]] = {
        "lend": "it needs a guarantee, which would keep GPUs from everyone in the cluster"
    }

    def needs(self) -> set[Need]:
        queues = (tenant.queue for tenant in self.adapter.plan.tenants.values())
        return {each for queue in queues if queue for each in need(QUEUES, "get", name=queue)}

    def also_made(self, profile: Profile) -> list[Resource]:
        return [HYPER_NODES] if any(load.topology == "rack" for load in profile.load) else []

    def settings(self, leader: Leader | None) -> Iterator[Setting]:
        plan, uses, own = self.adapter.plan, self.adapter.uses, self.adapter.profile.settings(VolcanoSettings)
        actions = self.adapter.configs()["volcano-scheduler"]["actions"]
        if "preempt" in actions and "preemption across tenants" not in uses:
            yield _action("preempt")
        if "reclaim" in actions and uses & {"borrow", "weight"}:
            yield _action("reclaim")
        for name, wanted in {
            "gang": "gangs" in uses,
            "priority": plan.priorities,
            "proportion": "weight" in uses,
            "capacity": "borrow" in uses and "weight" not in uses,
            "binpack": own.binpack,
            "sla": own.sla_s,
            "network-topology-aware": any(shape.topology == "rack" for shape in plan.survey.shapes),
        }.items():
            if wanted:
                yield _plugin(name)
        if any(tenant.quota is not None for tenant in plan.tenants.values()):
            yield _plugin("capacity", "proportion")

    def evictions(self, config: Json | None, leader: Leader | None) -> list[str]:
        """gangreclaim heeds no `preemptionPolicy`."""
        if config is not None:
            return ["volcano's action gangreclaim evicts for any job"] if "gangreclaim" in _actions(config) else []
        old = ((leader and leader.release) or (1, 15)) < (1, 15)
        return [] if old else ["volcano's conf cannot be read, and may have gangreclaim, which evicts for any job"]

    def in_lab(self, held: Held) -> Held:
        return {**held, QUEUES: [*held.get(QUEUES, ()), QUEUES.typed({"metadata": {"name": "default"}})]}
