"""What there is to watch on a cluster, and the permissions that watching takes."""

from collections.abc import Iterable
from typing import NamedTuple

from stormgpu.errors import ToolError
from stormgpu.kube import access, labels
from stormgpu.kube import resources as r
from stormgpu.kube.access import Need, need
from stormgpu.kube.api import Api
from stormgpu.schedulers.registry import adapter_class
from stormgpu.spec.gpus import GpuNames, names_on
from stormgpu.spec.schedulers import scheduler_named, schedulers
from stormgpu.spec.site import Pods, Telemetry
from stormgpu.target.contact import IDENTIFY_NEEDS, Contact, serves
from stormgpu.workloads.job import JOB
from stormgpu.workloads.registry import KINDS

_COMMON = r.JOBS, r.PODS, r.NODES, r.EVENTS, r.LEASES, r.PRIORITY_CLASSES
# Kinds that stand between a pod and the job that it is part of. A recorder can do without.
_OWNERS = {
    "apps": ("deployments", "replicasets", "statefulsets"),
    "jobset.x-k8s.io": ("jobsets",),
    "kubeflow.org": ("*",),
    "leaderworkerset.x-k8s.io": ("leaderworkersets",),
    "ray.io": ("rayclusters", "rayjobs", "rayservices"),
    "trainer.kubeflow.org": ("trainjobs",),
} | {each.job.resource.group: (each.job.resource.plural,) for each in schedulers() if each.job is not JOB}
_JOBS = [each.resource for each in KINDS if each.recorded]
_KINDS = {each.name: each.recorded for each in schedulers() if each.recorded}
# The first that is present is the one that a recording is said to be of.
SCHEDULERS = [
    each.name
    for each in sorted(
        schedulers(), key=lambda one: (not one.traits.admits, not one.programs, not one.contract.builds_on)
    )
]


class Observable(NamedTuple):
    schedulers: list[str]
    resources: list[r.Resource]
    related: dict[str, list[str]]
    # Every node is a lab's.
    simulated: bool
    gpu: GpuNames


def telemetry_needs(telemetry: Telemetry) -> set[Need]:
    namespaces = {each.namespace for each in (*telemetry.agents, *telemetry.dcgm) if isinstance(each, Pods)}
    return {each for namespace in namespaces for each in need(r.PODS, "get", namespace, part="proxy")}


def _to_watch(resources: Iterable[r.Resource]) -> set[Need]:
    return IDENTIFY_NEEDS | {each for resource in resources for each in need(resource, "list watch")}


def every_need(telemetry: Telemetry) -> set[Need]:
    """For any cluster."""
    owners = {Need(group, plural, "get") for group, plurals in _OWNERS.items() for plural in plurals}
    return (
        _to_watch([*_COMMON, *_JOBS, *(each for own in _KINDS.values() for each in own)])
        | owners
        | telemetry_needs(telemetry)
    )


async def survey(api: Api, contact: Contact, telemetry: Telemetry) -> Observable:
    """Every recent cluster serves DRA's kinds, so DRA counts as present only if it has GPUs."""
    kinds = {name: [each for each in own if await serves(api, contact, each)] for name, own in _KINDS.items()}
    present = [name for name in SCHEDULERS if name in _KINDS and _KINDS[name][0] in kinds[name]]
    for absent in (each for each in schedulers() if each.programs and each.recorded and each.name not in present):
        kind, title = absent.recorded[0], absent.title
        if any(each.startswith(f"{kind.group}/") for each in contact.apis):
            raise ToolError(f"this cluster's {title} does not serve {kind.api_version}", f"Upgrade {title}.")
    needs = _to_watch([*_COMMON, *(each for name in present for each in kinds[name])]) | telemetry_needs(telemetry)
    if missing := await access.missing(api, needs):
        raise ToolError(
            f"{contact.identity} may not: {'; '.join(access.in_words(missing))}",
            "`stormgpu record --print-rbac` prints the roles that a recorder needs.",
        )
    if "dra" in present and not await api.items(r.SLICES.path(), fieldSelector=f"spec.driver={labels.DRIVER}"):
        present.remove("dra")
    resources = [*_COMMON, *(each for name in present for each in kinds[name])]
    related: dict[str, list[str]] = {}
    for name in present:
        for resource, common_kinds in adapter_class(name).own_kinds.items():
            for common in common_kinds if resource in kinds[name] else ():
                related.setdefault(common, []).append(resource.kind)
    # Where it may not watch one of these, it still sees the pods.
    for kind in _JOBS:
        if await serves(api, contact, kind) and not await access.missing(api, need(kind, "list watch")):
            resources.append(kind)
            related.setdefault("Job", []).append(kind.kind)
    nodes = await api.items(r.NODES.path())
    gpu = names_on(
        (each["metadata"].get("labels", {}), each.get("status", {}).get("allocatable", {})) for each in nodes
    )
    known = all(gpu.resource in (scheduler_named(name).gpu_resources or [gpu.resource]) for name in present)
    return Observable(
        schedulers=present,
        resources=resources,
        related=related,
        gpu=gpu if known else GpuNames(),
        simulated=bool(nodes) and all(labels.SIMULATED in each["metadata"].get("labels", {}) for each in nodes),
    )
