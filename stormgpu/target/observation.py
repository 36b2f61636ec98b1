"""What there is to watch on a cluster, and the permissions that watching takes."""

from collections.abc import Iterable
from typing import NamedTuple

from stormgpu.errors import ToolError
from stormgpu.kube import labels
from stormgpu.kube import resources as r
from stormgpu.kube.api import Api
from stormgpu.spec.components import SchedulerName
from stormgpu.spec.site import Pods, Telemetry
from stormgpu.target import access
from stormgpu.target.access import Need, need
from stormgpu.target.contact import IDENTIFY_NEEDS, Contact, serves

# The first that is present is the one that a recording is said to be of.
SCHEDULERS: tuple[SchedulerName, ...] = ("kueue", "volcano", "dra", "kube")
_COMMON = r.JOBS, r.PODS, r.NODES, r.EVENTS, r.LEASES, r.PRIORITY_CLASSES
_KINDS = {
    "kueue": (r.WORKLOADS, r.CLUSTER_QUEUES, r.LOCAL_QUEUES, r.COHORTS, r.FLAVORS),
    "volcano": (r.POD_GROUPS, r.QUEUES),
    "dra": (r.SLICES, r.CLAIMS, r.CLAIM_TEMPLATES),
    "kube": (r.QUOTAS,),
}
_RELATED = {
    "Job": ("Workload", "PodGroup"),
    "Node": ("ResourceSlice",),
    "Pod": ("ResourceClaimTemplate",),
    "ResourceQuota": ("Workload", "ClusterQueue", "Cohort", "Queue", "ResourceClaim"),
}
# Kinds that stand between a pod and the job that it is part of. A recorder can do without.
_OWNERS = {
    "apps": ("deployments", "replicasets", "statefulsets"),
    "batch.volcano.sh": ("jobs",),
    "jobset.x-k8s.io": ("jobsets",),
    "kubeflow.org": ("*",),
    "leaderworkerset.x-k8s.io": ("leaderworkersets",),
    "ray.io": ("rayclusters", "rayjobs", "rayservices"),
    "trainer.kubeflow.org": ("trainjobs",),
}


class Survey(NamedTuple):
    schedulers: list[SchedulerName]
    resources: list[r.Resource]
    related: dict[str, list[str]]
    # Every node is a lab's.
    simulated: bool


def telemetry_needs(telemetry: Telemetry) -> set[Need]:
    namespaces = {each.namespace for each in (*telemetry.agents, *telemetry.dcgm) if isinstance(each, Pods)}
    return {each for namespace in namespaces for each in need(r.PODS, "get", namespace, part="proxy")}


def _to_watch(resources: Iterable[r.Resource]) -> set[Need]:
    return IDENTIFY_NEEDS | {each for resource in resources for each in need(resource, "list watch")}


def every_need(telemetry: Telemetry) -> set[Need]:
    """For any cluster."""
    owners = {Need(group, plural, "get") for group, plurals in _OWNERS.items() for plural in plurals}
    return (
        _to_watch([*_COMMON, *(each for own in _KINDS.values() for each in own)]) | owners | telemetry_needs(telemetry)
    )


async def survey(api: Api, contact: Contact, telemetry: Telemetry) -> Survey:
    """Every recent cluster serves DRA's kinds, so DRA counts as present only if it has GPUs."""
    kinds = {name: [each for each in own if await serves(api, contact, each)] for name, own in _KINDS.items()}
    present = [name for name in SCHEDULERS if _KINDS[name][0] in kinds[name]]
    if "kueue" not in present and any(each.startswith(f"{r.WORKLOADS.group}/") for each in contact.apis):
        raise ToolError(f"this cluster's Kueue does not serve {r.WORKLOADS.api_version}", "Upgrade Kueue.")
    needs = _to_watch([*_COMMON, *(each for name in present for each in kinds[name])]) | telemetry_needs(telemetry)
    if missing := await access.missing(api, needs):
        raise ToolError(
            f"{contact.identity} may not: {'; '.join(access.in_words(missing))}",
            "`stormgpu record --print-rbac` prints the roles that a recorder needs.",
        )
    if "dra" in present and not await api.items(r.SLICES.path(), fieldSelector=f"spec.driver={labels.DRIVER}"):
        present.remove("dra")
    resources = [*_COMMON, *(each for name in present for each in kinds[name])]
    watched = {resource.kind for resource in resources}
    nodes = await api.items(r.NODES.path(), names_only=True)
    return Survey(
        schedulers=present,
        resources=resources,
        related={kind: [each for each in own if each in watched] for kind, own in _RELATED.items()},
        simulated=bool(nodes) and all(labels.SIMULATED in each["metadata"].get("labels", {}) for each in nodes),
    )
