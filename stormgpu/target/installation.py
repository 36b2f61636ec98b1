"""Counts what a scheduler adds to a cluster, and what it asks of tenants and their jobs."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from stormgpu.kube import labels
from stormgpu.kube import resources as r
from stormgpu.kube.access import Need, need
from stormgpu.kube.api import Json
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.kube.adapter import Kube
from stormgpu.spec.profile import Profile
from stormgpu.target.cluster import Cluster

_KINDS = r.CRDS, r.MUTATING_WEBHOOKS, r.VALIDATING_WEBHOOKS


def needs(profile: Profile) -> set[Need]:
    """None, unless a check asks for the counts."""
    wanted = any(check.name == "installation" for check in profile.checks)
    return {each for kind in _KINDS for each in need(kind, "list") if wanted}


async def count(adapter: Adapter, cluster: Cluster) -> dict[str, int]:
    if not needs(adapter.profile):
        return {}
    scheduler, job = adapter.profile.scheduler, next(adapter.plan.jobs())
    added = len(adapter.scheduler.programs)
    crds, *hooks = [await _installed(kind, scheduler, cluster) if added else [] for kind in _KINDS]
    namespace = adapter.namespaces[job.tenant]
    own = [
        body["metadata"]
        for _, body in adapter.objects()
        if body["metadata"].get("namespace") == namespace or body["metadata"]["labels"].get(labels.TENANT) == job.tenant
    ]
    return {
        "crds": len(crds),
        "webhooks": sum(len(each.get("webhooks", ())) for kind in hooks for each in kind),
        "controllers": added,
        "tenant-objects": len(own),
        "job-fields": len(changed_fields(adapter, job)),
    }


async def _installed(kind: r.Resource, scheduler: str, cluster: Cluster) -> list[Json]:
    """The lab leaves out the webhooks that it has no use for, so there the release's manifest counts."""
    if cluster.lab and cluster.lab.addon:
        return cluster.lab.addon.of_kind(kind.kind)
    found = await cluster.api.items(kind.path(), names_only=kind is r.CRDS)
    return [each for each in found if scheduler in each["metadata"]["name"]]


def changed_fields(adapter: Adapter, job: Submit) -> list[str]:
    """What is added to a plain Job, or changed in it. A pod template that only moves is not changed."""
    plain = Kube(
        replace(adapter.plan, profile=msgspec.structs.replace(adapter.profile, scheduler="kube")),
        adapter.run_id,
        adapter.fit,
    )
    (_, before), (_, after) = plain.manifest(job), adapter.manifest(job)
    for body in (before, after):
        body["spec"].pop("template", None)
    return [*_differences(before, after, ""), *_differences(plain.pod(job), adapter.pod(job), "pod.")]


def _differences(before: Json, after: Json, path: str) -> Iterator[str]:
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            yield from _differences(before[key], value, f"{path}{key}.")
        elif value != before.get(key):
            yield path + key
