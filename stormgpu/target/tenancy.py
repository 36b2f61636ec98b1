"""The namespaces, queues and priority classes that tenants name, and whom our jobs could preempt."""

from typing import Literal

from stormgpu.errors import InputError, ToolError
from stormgpu.kube import labels
from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import CLUSTER_QUEUES, LOCAL_QUEUES, NAMESPACES, QUEUES, WORKLOAD_PRIORITIES, Resource
from stormgpu.kube.selectors import requirement, selects
from stormgpu.plan.build import Plan
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.fit import FLOOR, Existing
from stormgpu.spec.names import prefix_of
from stormgpu.spec.policies import Tenant
from stormgpu.spec.problems import unknown

_LABEL_LENGTH = 63


def check_written(plan: Plan, run_id: str) -> None:
    """What cannot work on any cluster."""
    scheduler = plan.profile.scheduler
    for name, tenant in plan.tenants.items():
        if tenant.namespace and tenant.ceiling is not None and scheduler in ("kube", "dra"):
            raise InputError(
                f"tenant {name}: a ResourceQuota in {tenant.namespace} would limit its owners too",
                "Remove its `quota`.",
            )
        if tenant.priority_class and any(each.priority for each in plan.survey.shapes if each.tenant == name):
            raise InputError(f"tenant {name} has a `priority_class`, so its loads can have no `priority`")
    if any(tenant.namespace for tenant in plan.tenants.values()):
        # An indexed Job's pods are called <job>-<index> as hosts.
        room = _LABEL_LENGTH - len(f"{prefix_of(run_id)}--{plan.job_count}-9999")
        if long := [load.name for load in plan.profile.load if len(load.name) > room]:
            raise InputError(f"load {long[0]}: in an existing namespace, its name has at most {room} characters")


def preempts(plan: Plan, classes: list[Json], *, allowed: bool) -> Literal["anyone", "own", "nobody"]:
    """Volcano reclaims by queue, whatever the priorities."""
    lower = any(each["value"] <= FLOOR + len(plan.priorities) for each in classes)
    return "anyone" if allowed else "nobody" if lower or plan.profile.scheduler == "volcano" else "own"


async def find(api: Api, plan: Plan, classes: list[Json]) -> tuple[dict[str, Existing], list[str]]:
    """What each tenant names, and the ways in which that could preempt other people's work."""
    found, risks = {}, []
    scheduler = plan.profile.scheduler
    for name, tenant in plan.tenants.items():
        if tenant.namespace and not await api.find(NAMESPACES.path(None, tenant.namespace)):
            raise ToolError(f"tenant {name}: this cluster has no namespace {tenant.namespace}")
        queue = await _queue(api, name, tenant, scheduler)
        rank, for_workloads = None, False
        if tenant.priority_class:
            own = await api.items(WORKLOAD_PRIORITIES.path()) if scheduler == "kueue" else []
            rank = _named([*own, *classes], f"tenant {name}", "priority class", tenant.priority_class)
            for_workloads = rank in own
            if not for_workloads and rank.get("preemptionPolicy") != "Never":
                risks.append(f"tenant {name}: the priority class {tenant.priority_class} preempts lower ones")
        if queue and scheduler == "kueue":
            policy, cohort = queue["spec"].get("preemption", {}), queue["spec"].get("cohortName")
            reclaim = policy.get("reclaimWithinCohort", "Never") if cohort else "Never"
            if reclaim == "Any" or (rank and {reclaim, policy.get("withinClusterQueue", "Never")} != {"Never"}):
                risks.append(f"tenant {name}: the ClusterQueue {queue['metadata']['name']} preempts for its jobs")
        found[name] = Existing(
            queue=queue["metadata"]["name"] if queue else None,
            priority=rank["value"] if rank else None,
            for_workloads=for_workloads,
        )
    return found, risks


async def opt_in(api: Api, adapter: Adapter, config: Json | None) -> dict[str, str] | None:
    """The labels that the run's namespaces need for Kueue to manage their jobs."""
    if adapter.profile.scheduler != "kueue":
        return {}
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
                f"tenant {tenant}: this cluster's Kueue ignores jobs in {name}, by its managedJobsNamespaceSelector",
                "Give the tenant a `namespace` that Kueue manages.",
            )
    return given


async def _queue(api: Api, name: str, tenant: Tenant, scheduler: str) -> Json | None:
    async def look_up(resource: Resource, namespace: str | None, wanted: str) -> Json:
        what = f"{resource.kind} in {namespace}:" if namespace else resource.kind
        return _named(await api.items(resource.path(namespace)), f"tenant {name}", what, wanted)

    if not tenant.queue or scheduler not in ("kueue", "volcano"):
        return None
    if scheduler == "volcano":
        return await look_up(QUEUES, None, tenant.queue)
    local = await look_up(LOCAL_QUEUES, tenant.namespace, tenant.queue) if tenant.namespace else None
    return await look_up(CLUSTER_QUEUES, None, local["spec"]["clusterQueue"] if local else tenant.queue)


def _named(among: list[Json], whose: str, what: str, wanted: str) -> Json:
    for each in among:
        if each["metadata"]["name"] == wanted:
            return each
    raise ToolError(f"{whose}: {unknown(what, wanted, [each['metadata']['name'] for each in among])}")
