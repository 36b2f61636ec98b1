"""The namespaces, queues and priority classes that tenants name, and whom our jobs could preempt."""

from typing import Literal

from stormgpu.errors import InputError, ToolError
from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import NAMESPACES, PRIORITY_CLASSES
from stormgpu.plan.build import Plan
from stormgpu.schedulers import existing
from stormgpu.schedulers.fit import FLOOR, Existing
from stormgpu.schedulers.inspection import Inspection
from stormgpu.spec.names import prefix_of

_LABEL_LENGTH = 63


def check_written(plan: Plan, run_id: str) -> None:
    """What cannot work on any cluster."""
    existing.check_tenants(plan)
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
        held = {kind: await api.items(kind.path(namespace)) for kind, namespace in inspection.looked_up(tenant)}
        queue, rank, for_workloads = own = existing.among(held | {PRIORITY_CLASSES: classes}, inspection, name, tenant)
        if rank and not for_workloads and rank.get("preemptionPolicy") != "Never":
            risks.append(f"tenant {name}: the priority class {tenant.priority_class} preempts lower ones")
        if queue and inspection.preempts_for(queue, ranked=bool(rank)):
            risks.append(f"tenant {name}: the {queue['kind']} {queue['metadata']['name']} preempts for its jobs")
        found[name] = own.existing
    return found, risks
