"""The namespaces, queues and priority classes that tenants name, and whom our jobs could preempt."""

from typing import Literal

from stormgpu.errors import InputError, ToolError
from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import NAMESPACES
from stormgpu.plan.build import Plan
from stormgpu.schedulers.fit import FLOOR, Existing
from stormgpu.schedulers.inspection import Inspection, named
from stormgpu.spec.names import prefix_of

_LABEL_LENGTH = 63


def check_written(plan: Plan, run_id: str) -> None:
    """What cannot work on any cluster."""
    for name, tenant in plan.tenants.items():
        if tenant.namespace and tenant.ceiling is not None and not plan.profile.under_test.traits.has_queue:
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


def preempts(
    inspection: Inspection, plan: Plan, classes: list[Json], *, allowed: bool
) -> Literal["anyone", "own", "nobody"]:
    lower = any(each["value"] <= FLOOR + len(plan.priorities) for each in classes)
    return "anyone" if allowed else "nobody" if lower or inspection.evicts_by_queue else "own"


async def find(
    api: Api, inspection: Inspection, plan: Plan, classes: list[Json]
) -> tuple[dict[str, Existing], list[str]]:
    """What each tenant names, and the ways in which that could preempt other people's work."""
    found, risks = {}, []
    for name, tenant in plan.tenants.items():
        if tenant.namespace and not await api.find(NAMESPACES.path(None, tenant.namespace)):
            raise ToolError(f"tenant {name}: this cluster has no namespace {tenant.namespace}")
        queue = await inspection.queue(api, name, tenant)
        rank, for_workloads = None, False
        if tenant.priority_class:
            own = await inspection.own_priorities(api)
            rank = named([*own, *classes], name, "priority class", tenant.priority_class)
            for_workloads = rank in own
            if not for_workloads and rank.get("preemptionPolicy") != "Never":
                risks.append(f"tenant {name}: the priority class {tenant.priority_class} preempts lower ones")
        if queue and inspection.preempts_for(queue, ranked=bool(rank)):
            risks.append(f"tenant {name}: the {queue['kind']} {queue['metadata']['name']} preempts for its jobs")
        found[name] = Existing(
            queue=queue["metadata"]["name"] if queue else None,
            priority=rank["value"] if rank else None,
            for_workloads=for_workloads,
        )
    return found, risks
