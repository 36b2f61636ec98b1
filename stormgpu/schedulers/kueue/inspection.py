"""Kueue on a user's cluster: its settings, its queues, and what it takes to use them."""

from collections.abc import Iterator
from dataclasses import dataclass

from stormgpu.errors import InputError
from stormgpu.kube import labels
from stormgpu.kube.access import Need, need
from stormgpu.kube.api import Api, Json
from stormgpu.kube.leaders import Leader
from stormgpu.kube.resources import NAMESPACES, Resource
from stormgpu.kube.selectors import requirement, selects
from stormgpu.lab.wiring import LEASE_NAMESPACE
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.inspection import Held, Inspection, Setting, named
from stormgpu.schedulers.kueue import resources as r
from stormgpu.schedulers.kueue.settings import KueueSettings
from stormgpu.spec.policies import Tenant
from stormgpu.workloads.paths import at


def _old(config: Json) -> bool:
    """Since v1beta2, a block of Kueue's is on by being there."""
    return str(config.get("apiVersion")).endswith("v1beta1")


def _waits_for_pods(config: Json, leader: Leader | None) -> bool | None:
    """From v0.19 on it is on unless a gate turns it off."""
    gate = "DisableWaitForPodsReady"
    if (config.get("featureGates") or {}).get(gate) or f"{gate}=true" in " ".join(leader.arguments if leader else ()):
        return False
    if (block := config.get("waitForPodsReady")) is not None:
        return bool(block.get("enable", not _old(config)))
    if release := leader and leader.release:
        return release >= (0, 19)
    # A lab's has no image to tell its version by.
    return False if leader and leader.key == (LEASE_NAMESPACE, "kueue") else None


@dataclass
class KueueInspection(Inspection):
    adapter: Adapter

    queues = r.CLUSTER_QUEUES
    own_priorities = r.WORKLOAD_PRIORITIES

    def needs(self) -> set[Need]:
        wanted = set[Need]()
        if self.adapter.profile.admission_checks:
            wanted |= need(r.ADMISSION_CHECKS, "patch", part="status") | need(r.WORKLOADS, "patch", part="status")
        for tenant in self.adapter.plan.tenants.values():
            if tenant.queue:
                wanted |= need(r.CLUSTER_QUEUES, "get") | need(r.LOCAL_QUEUES, "get list", tenant.namespace)
            if tenant.priority_class:
                wanted |= need(r.WORKLOAD_PRIORITIES, "list")
        return wanted

    def settings(self, leader: Leader | None) -> Iterator[Setting]:
        wanted, profile = self.adapter.configs()["kueue"], self.adapter.profile
        if "fairSharing" in wanted:
            yield Setting(
                "fairSharing", lambda config: config["fairSharing"].get("enable", not _old(config)), "fair sharing"
            )
        if profile.settings(KueueSettings).pods_ready_timeout_s:
            yield Setting("waitForPodsReady", lambda config: _waits_for_pods(config, leader), "gangs")
        if "pod" in wanted["integrations"]["frameworks"]:
            yield Setting("integrations.frameworks: pod", lambda config: "pod" in config["integrations"]["frameworks"])
        if profile.metrics:
            key = "enableClusterQueueResources"
            yield Setting(f"metrics.{key}", lambda config: config["metrics"][key], "usage metrics")

    def looked_up(self, tenant: Tenant) -> list[tuple[Resource, str | None]]:
        local = [(r.LOCAL_QUEUES, tenant.namespace)] if tenant.queue and tenant.namespace else []
        return [*local, *super().looked_up(tenant)]

    def queue(self, held: Held, name: str, tenant: Tenant) -> Json | None:
        wanted = str(tenant.queue)
        if tenant.namespace:
            local = named(held[r.LOCAL_QUEUES], name, f"LocalQueue in {tenant.namespace}:", wanted)
            wanted = str(at(local, "spec.clusterQueue"))
        return named(held[r.CLUSTER_QUEUES], name, "ClusterQueue", wanted)

    def preempts_for(self, queue: Json, *, ranked: bool) -> bool:
        policy, cohort = queue["spec"].get("preemption", {}), queue["spec"].get("cohortName")
        reclaim = policy.get("reclaimWithinCohort", "Never") if cohort else "Never"
        return reclaim == "Any" or (ranked and {reclaim, policy.get("withinClusterQueue", "Never")} != {"Never"})

    async def opt_in(self, api: Api, config: Json | None) -> dict[str, str] | None:
        adapter = self.adapter
        if config is None:
            return None
        selector = config.get("managedJobsNamespaceSelector") or {}
        wanted = [requirement(key, value) for key, value in (selector.get("matchLabels") or {}).items()]
        wanted += selector.get("matchExpressions") or ()
        given = {
            each["key"]: (each.get("values") or ["true"])[0] for each in wanted if each["operator"] in ("In", "Exists")
        }
        given.pop(labels.NAMESPACE, None)
        for tenant in {shape.tenant for shape in adapter.plan.survey.shapes if not shape.bypass}:
            name = adapter.namespaces[tenant]
            theirs = await api.get(NAMESPACES.path(None, name)) if tenant in adapter.guests else None
            if not selects(wanted, theirs["metadata"]["labels"] if theirs else given | {labels.NAMESPACE: name}):
                raise InputError(
                    f"tenant {tenant}: this cluster's Kueue ignores jobs in {name}, "
                    "by its managedJobsNamespaceSelector",
                    "Give the tenant a `namespace` that Kueue manages.",
                )
        return given
