"""The scheduler's settings that a plan relies on, and whether a user's cluster has them on."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import yaml

from stormgpu.errors import InputError
from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import CONFIG_MAPS
from stormgpu.lab.wiring import CONFIG_NAMES, LEASE_NAMESPACE
from stormgpu.schedulers.adapter import Adapter
from stormgpu.spec.catalog import Feature
from stormgpu.spec.components import DECIDERS
from stormgpu.spec.foreign import load_documents
from stormgpu.target.access import Need, need
from stormgpu.target.leaders import Leader

# None is that it cannot tell.
_Test = Callable[[Json], object]
_FEATURES: dict[str, Feature] = {
    "fairSharing": "fair sharing",
    "waitForPodsReady": "gangs",
    "metrics.enableClusterQueueResources": "usage metrics",
    "action preempt": "preemption",
    "action reclaim": "preemption",
    "plugin gang": "gangs",
    "plugin priority": "priorities",
    "plugin proportion": "fair sharing",
    "plugin capacity or proportion": "quotas",
}


class Settings(NamedTuple):
    off: list[str]
    # Nothing that we may read tells.
    unknown: list[str]

    @property
    def features_off(self) -> dict[str, str]:
        """By feature that checks need, the setting that is off."""
        return {feature: each for each in self.off if (feature := _FEATURES.get(each.partition("'s ")[2]))}


def to_read(scheduler: str) -> set[Need]:
    """A run can do without."""
    name = CONFIG_NAMES.get(DECIDERS[scheduler])
    return need(CONFIG_MAPS, "get", name=name) if name else set()


def _old(config: Json) -> bool:
    """Since v1beta2, a block of Kueue's is on by being there."""
    return str(config.get("apiVersion")).endswith("v1beta1")


def _release(leader: Leader | None) -> tuple[int, int] | None:
    found = re.match(r"v?(\d+)\.(\d+)", leader.version if leader else "")
    return (int(found[1]), int(found[2])) if found else None


def _actions(config: Json) -> set[str]:
    return {each.strip() for each in str(config.get("actions", "")).split(",")}


def evictions(scheduler: str, config: Json | None, leader: Leader | None) -> list[str]:
    """How it could evict others for the run's jobs. Volcano's gangreclaim heeds no `preemptionPolicy`."""
    if scheduler != "volcano":
        return []
    if config is not None:
        return ["volcano's action gangreclaim evicts for any job"] if "gangreclaim" in _actions(config) else []
    old = (_release(leader) or (1, 15)) < (1, 15)
    return [] if old else ["volcano's conf cannot be read, and may have gangreclaim, which evicts for any job"]


def _waits_for_pods(config: Json, leader: Leader | None) -> bool | None:
    """From v0.19 on it is on unless a gate turns it off."""
    gate = "DisableWaitForPodsReady"
    if (config.get("featureGates") or {}).get(gate) or f"{gate}=true" in " ".join(leader.arguments if leader else ()):
        return False
    if (block := config.get("waitForPodsReady")) is not None:
        return bool(block.get("enable", not _old(config)))
    if release := _release(leader):
        return release >= (0, 19)
    # A lab's has no image to tell its version by.
    return False if leader and leader.key == (LEASE_NAMESPACE, "kueue") else None


def _of_kueue(adapter: Adapter, leader: Leader | None) -> Iterator[tuple[str, _Test]]:
    wanted, own = adapter.configs()["kueue"], adapter.profile.kueue
    if "fairSharing" in wanted:
        yield "fairSharing", lambda config: config["fairSharing"].get("enable", not _old(config))
    if own.pods_ready_timeout_s:
        yield "waitForPodsReady", lambda config: _waits_for_pods(config, leader)
    if "pod" in wanted["integrations"]["frameworks"]:
        yield "integrations.frameworks: pod", lambda config: "pod" in config["integrations"]["frameworks"]
    if adapter.profile.metrics:
        key = "enableClusterQueueResources"
        yield f"metrics.{key}", lambda config: config["metrics"][key]


def _of_volcano(adapter: Adapter, leader: Leader | None) -> Iterator[tuple[str, _Test]]:
    def plugin(*names: str) -> tuple[str, _Test]:
        def on(config: Json) -> bool:
            return any(each["name"] in names for tier in config["tiers"] for each in tier["plugins"])

        return f"plugin {' or '.join(names)}", on

    def action(name: str) -> tuple[str, _Test]:
        return f"action {name}", lambda config: bool({name, f"gang{name}"} & _actions(config))

    plan, uses, actions = adapter.plan, adapter.uses, adapter.configs()["volcano-scheduler"]["actions"]
    if "preempt" in actions and "preemption across tenants" not in uses:
        yield action("preempt")
    if "reclaim" in actions and uses & {"borrow", "weight"}:
        yield action("reclaim")
    for name, wanted in {
        "gang": "gangs" in uses,
        "priority": plan.priorities,
        "proportion": "weight" in uses,
        "capacity": "borrow" in uses and "weight" not in uses,
        "binpack": adapter.profile.volcano.binpack,
        "sla": adapter.profile.volcano.sla_s,
        "network-topology-aware": any(shape.topology == "rack" for shape in plan.survey.shapes),
    }.items():
        if wanted:
            yield plugin(name)
    if any(tenant.quota is not None for tenant in plan.tenants.values()):
        yield plugin("capacity", "proportion")


def compare(adapter: Adapter, config: Json | None, leader: Leader | None = None) -> Settings:
    """`config` is the deciding scheduler's, if it could be read."""
    scheduler = adapter.profile.scheduler
    tests = {"kueue": _of_kueue, "volcano": _of_volcano}
    found = Settings([], [])
    for name, on in tests[scheduler](adapter, leader) if scheduler in tests else ():
        try:
            if not (state := None if config is None else on(config)):
                (found.unknown if state is None else found.off).append(f"{scheduler}'s {name}")
        except (KeyError, TypeError, AttributeError):
            found.off.append(f"{scheduler}'s {name}")
    if scheduler != "volcano":
        found.unknown.extend(f"kube-scheduler's {key}" for key in adapter.profile.kube.config)
    return found


async def read(api: Api, scheduler: str, leaders: Mapping[str, Leader]) -> Json | None:
    """From the ConfigMap beside its lease or pod. kube-scheduler's is in a file."""
    decider = DECIDERS[scheduler]
    if decider not in CONFIG_NAMES or decider not in leaders:
        return None
    # Helm names it after the release.
    volumes = (leaders[decider].pod or {}).get("spec", {}).get("volumes", ())
    mounted = (each["configMap"]["name"] for each in volumes if "configMap" in each)
    ending = CONFIG_NAMES[decider].partition("-")[2]
    name = next((each for each in mounted if each.endswith(ending)), CONFIG_NAMES[decider])
    reply = await api.call("GET", CONFIG_MAPS.path(leaders[decider].key[0], name), allow=(403, 404))
    for text in reply.json().get("data", {}).values() if reply.is_success else ():
        try:
            if found := [each for each in load_documents(text, name) if isinstance(each, dict)]:
                return found[0]
        except (yaml.YAMLError, ValueError, InputError):
            continue
    return None
