"""The namespaces, queues and priority classes that tenants name: a cluster's, or in the lab those of `manifests`."""

from collections.abc import Iterator
from typing import NamedTuple

from stormgpu.errors import InputError, ToolError
from stormgpu.kube.api import Json
from stormgpu.kube.resources import NAMESPACES, PRIORITY_CLASSES, QUOTAS, Resource
from stormgpu.plan.build import Plan
from stormgpu.schedulers.fit import Existing
from stormgpu.schedulers.inspection import Held, Inspection, named
from stormgpu.spec.policies import Tenant
from stormgpu.spec.problems import nearest, unknown
from stormgpu.spec.profile import Profile

_SYSTEM = {"kube-system", "kube-public", "kube-node-lease"}
_BUILT_IN = {"default", *_SYSTEM}
_ADD = "If it is meant, add its Namespace to the manifests."


class Found(NamedTuple):
    """What one tenant names."""

    queue: Json | None
    rank: Json | None
    for_workloads: bool

    @property
    def existing(self) -> Existing:
        queue, rank = self.queue["metadata"]["name"] if self.queue else None, (self.rank or {}).get("value")
        # The server will refuse any other value.
        return Existing(queue=queue, priority=rank if isinstance(rank, int) else None, for_workloads=self.for_workloads)


def among(held: Held, inspection: Inspection, name: str, tenant: Tenant) -> Found:
    """Raises ToolError for what is not there."""
    queue = inspection.queue(held, name, tenant) if tenant.queue else None
    if not tenant.priority_class:
        return Found(queue, None, False)
    own = held[inspection.own_priorities] if inspection.own_priorities else []
    rank = named([*own, *held[PRIORITY_CLASSES]], name, "priority class", tenant.priority_class)
    return Found(queue, rank, rank in own)


def check_tenants(plan: Plan, *, in_lab: bool = False) -> None:
    """What cannot go with existing objects."""
    for name, tenant in plan.tenants.items():
        alone = in_lab and sum(each.namespace == tenant.namespace for each in plan.tenants.values()) == 1
        if (
            tenant.namespace
            and not alone
            and tenant.ceiling is not None
            and not plan.profile.under_test.traits.has_queue
        ):
            raise InputError(
                f"tenant {name}: a ResourceQuota in {tenant.namespace} would limit its owners too",
                "Remove its `quota`.",
            )
        if tenant.priority_class and any(each.priority for each in plan.survey.shapes if each.tenant == name):
            raise InputError(f"tenant {name} has a `priority_class`, so its loads can have no `priority`")


def written(profile: Profile, resource: Resource, namespace: str | None = None) -> list[Json]:
    """Those of the manifests that are not named after the run."""
    return [
        body
        for body in profile.manifests
        if (body["kind"], body["apiVersion"].rpartition("/")[0]) == (resource.kind, resource.group)
        and "${" not in body["metadata"]["name"]
        and namespace in (None, body["metadata"].get("namespace") or "default")
    ]


def _namespaces(profile: Profile) -> Iterator[tuple[str, str]]:
    """Each that the manifests put something in, with where they do."""
    for index, body in enumerate(profile.manifests):
        if (name := body["metadata"].get("namespace")) and "${" not in name:
            yield name, profile.origin("manifests", index)


def namespaces_to_make(profile: Profile, of_tenants: dict[str, str]) -> list[str]:
    """A repository often leaves its namespaces to another. A slip in a name would take a quota out of the test."""
    defined = [body["metadata"]["name"] for body in written(profile, NAMESPACES)]
    used = dict(_namespaces(profile))
    for tenant, name in of_tenants.items():
        if name not in (*defined, *used, *_BUILT_IN) and nearest(name, [*defined, *used], cutoff=0.85):
            raise InputError(f"{profile.name}: tenant {tenant}: {unknown('namespace', name, [*defined, *used])}", _ADD)
    for name, where in used.items():
        if name not in (*defined, *of_tenants.values(), *_BUILT_IN) and nearest(name, defined, cutoff=0.85):
            raise InputError(f"{where}: {unknown('namespace', name, defined)}", _ADD)
    return sorted({*defined, *used, *of_tenants.values()} - _SYSTEM)


def unlimited(profile: Profile, of_tenants: dict[str, str]) -> Iterator[str]:
    """Warns of tenants that stand outside all of the manifests' ResourceQuotas, in a namespace that is nowhere."""
    known = {*dict(_namespaces(profile)), *(body["metadata"]["name"] for body in written(profile, NAMESPACES))}
    for tenant, name in of_tenants.items() if written(profile, QUOTAS) else ():
        if name not in known | _BUILT_IN:
            yield f"tenant {tenant}: the manifests have no namespace {name}, so none of their quotas applies there"


def in_manifests(plan: Plan, inspection: Inspection) -> dict[str, Found]:
    """By tenant. It is empty if the manifests hold nothing of the sorts that tenants name: then they get new ones."""
    profile, tenants = plan.profile, plan.tenants
    held = {
        name: {resource: written(profile, resource, namespace) for resource, namespace in inspection.looked_up(tenant)}
        | ({PRIORITY_CLASSES: written(profile, PRIORITY_CLASSES)} if tenant.priority_class else {})
        for name, tenant in tenants.items()
    }
    spaces = any(each.namespace for each in tenants.values()) and (
        written(profile, NAMESPACES) or any(_namespaces(profile))
    )
    if not (spaces or any(any(each.values()) for each in held.values())):
        return {}
    check_tenants(plan, in_lab=True)
    try:
        return {name: among(inspection.in_lab(held[name]), inspection, name, each) for name, each in tenants.items()}
    except ToolError as error:
        hint = error.hint or "The lab has only what is in the profile's `manifests`."
        raise InputError(f"{profile.name}: {error}", hint) from None
