"""What a lab needs to stand in for a user's cluster: its pools, queues, priorities and settings. It only reads."""

import json
from dataclasses import dataclass, field
from typing import Any

import yaml

from stormgpu.kube import labels, leaders
from stormgpu.kube import resources as r
from stormgpu.kube.api import Api, ApiError, Json, open_api
from stormgpu.schedulers.registry import adapter_class
from stormgpu.spec import names
from stormgpu.spec.gpus import GpuNames
from stormgpu.spec.schedulers import Scheduler, scheduler_named
from stormgpu.spec.site import Site
from stormgpu.target import inventory, settings
from stormgpu.target.contact import Contact, greet, login_for, serves
from stormgpu.target.observation import SCHEDULERS
from stormgpu.workloads.paths import at

_LIMIT_RANGES = r.Resource("LimitRange", "v1", "limitranges")
_SMALL = {"cpu": 1, "memory": "1Gi"}


@dataclass
class Twin:
    scheduler: str = "kube"
    pools: list[dict[str, Any]] = field(default_factory=list)
    gpu: GpuNames = field(default_factory=GpuNames)
    manifests: list[Json] = field(default_factory=list)
    # As a profile writes them.
    tenants: dict[str, dict[str, str]] = field(default_factory=dict)
    # By tenant, the keys that a load needs to get past the ResourceQuotas of its namespace.
    asks: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


async def read(site: Site) -> Twin:
    async with open_api(login_for(site)) as api:
        twin = Twin()
        scheduler = await _scheduler(api, await greet(api, site.context), twin.notes)
        twin.scheduler, adapter = scheduler.name, adapter_class(scheduler.name)
        kinds = r.PRIORITY_CLASSES, r.QUOTAS, _LIMIT_RANGES, *adapter.policy_kinds
        found = [body for kind in kinds for body in await _exported(api, kind, twin.notes)]
        found, tenants, notes = adapter.for_a_twin(found)
        twin.notes += notes
        for wanted, keys in tenants.items():
            name = names.TENANT.normalise(wanted[: names.TENANT.max_length - 4])
            twin.tenants[name if name not in twin.tenants else f"{name}-{len(twin.tenants)}"] = keys
        if tenants:
            spaces = {keys.get("namespace") for keys in tenants.values()}
            kept = [body for body in found if body["metadata"].get("namespace") in (None, *spaces)]
            own = [
                each for each in await _exported(api, r.NAMESPACES, twin.notes) if each["metadata"]["name"] in spaces
            ]
            twin.manifests = [*own, *kept, *await _config_map(api, scheduler, twin.notes)]
            twin.asks = {name: _asks(kept, keys.get("namespace")) for name, keys in twin.tenants.items()}
        twin.pools, twin.gpu = await inventory.pools(
            api, site.context, json.dumps([each.get("spec") for each in found])
        )
    return twin


async def _scheduler(api: Api, contact: Contact, notes: list[str]) -> Scheduler:
    """The first that is installed and has queues."""
    for name in SCHEDULERS:
        if (kinds := adapter_class(name).policy_kinds) and await serves(api, contact, kinds[0]):
            return scheduler_named(name)
        if kinds and any(each.startswith(f"{kinds[0].group}/") for each in contact.apis):
            notes.append(f"{name} is left out: the cluster does not serve {kinds[0].plural} of {kinds[0].api_version}")
    return scheduler_named("kube")


async def _exported(api: Api, resource: r.Resource, notes: list[str]) -> list[Json]:
    """Without annotations, which may hold anything, and without what belongs to Kubernetes or to a run."""
    try:
        items = await api.items(resource.path())
    except ApiError as error:
        notes.append(f"{resource.plural} are left out: {error}")
        return []
    bodies = []
    for item in items:
        metadata = {key: item["metadata"][key] for key in ("name", "namespace", "labels") if key in item["metadata"]}
        built_in = resource == r.PRIORITY_CLASSES and metadata["name"].startswith("system-")
        if not (built_in or labels.RUN in metadata.get("labels", {})):
            rest = {key: value for key, value in item.items() if key not in ("metadata", "status")}
            bodies.append(resource.typed({"metadata": metadata, **rest}))
    return bodies


async def _config_map(api: Api, scheduler: Scheduler, notes: list[str]) -> list[Json]:
    if not (scheduler.section and (name := scheduler.decider.config_map)):
        return []
    try:
        pods = await api.items(r.PODS.path(), fieldSelector="status.phase=Running")
        leader = leaders.leader_of(scheduler.decider.name, await leaders.leases(api), pods)
        config = await settings.read(api, scheduler.name, {scheduler.decider.name: leader} if leader else {})
    except ApiError:
        config = None
    if config is None:
        notes.append(f"{scheduler.title}'s ConfigMap could not be read, so the twin has the lab's own settings")
        return []
    text = yaml.safe_dump({key: value for key, value in config.items() if key in scheduler.section.adopted})
    return [r.CONFIG_MAPS.typed({"metadata": {"name": name}, "data": {"config.yaml": text}})]


def _asks(bodies: list[Json], namespace: str | None) -> dict[str, Any]:
    own = (each for each in bodies if (each["kind"], at(each, "metadata.namespace")) == (r.QUOTAS.kind, namespace))
    limited = {key for each in own for key in at(each, "spec.hard") or ()}
    limits = {name: amount for name, amount in _SMALL.items() if f"limits.{name}" in limited}
    requests = {
        name: amount for name, amount in _SMALL.items() if name in limits or {name, f"requests.{name}"} & limited
    }
    return requests | ({"limits": limits} if limits else {})
