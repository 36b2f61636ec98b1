"""Resolves what a fault names against the plan. Each function raises ValueError for a target that is not there."""

import math
from collections.abc import Sequence

from stormgpu.kube.resources import BUILT_IN
from stormgpu.plan.operations import PlannedNode
from stormgpu.plan.survey import Survey
from stormgpu.spec.faults import Fault, Trigger
from stormgpu.spec.policies import Tenant
from stormgpu.spec.problems import unknown
from stormgpu.spec.profile import Profile
from stormgpu.spec.schedulers import schedulers
from stormgpu.workloads.registry import OPERATORS


def check_component(fault: Fault, profile: Profile, in_lab: bool) -> None:
    if fault.to:
        return
    if fault.target == "admission-checks":
        able = [each.name for each in schedulers() if "admission checks" not in each.lacks]
        if profile.scheduler not in able or not profile.admission_checks:
            raise ValueError(f"admission-outage needs `admission_checks` and the scheduler {' or '.join(able)}")
    elif fault.object:
        written = [*profile.manifests, *(body for each in profile.faults for body in each.manifest)]
        known = (*BUILT_IN, *profile.under_test.resources, *(each.resource for each in profile.operated_kinds))
        kinds = sorted({*(each.kind for each in known), *(body["kind"] for body in written)})
        if (kind := fault.object.partition("/")[0]) not in kinds:
            raise ValueError(unknown("kind", kind, kinds))
    elif fault.target == "operator":
        if fault.tenant in profile.classes:
            raise ValueError(f"{fault.tenant} is a class, whose floor and cap change by its `windows`")
        if fault.tenant and profile.tenants.get(fault.tenant, Tenant()).quota is None:
            raise ValueError(f"{fault.kind} needs a tenant with a `quota`, and {fault.tenant} has none")
        if fault.tenant and not profile.under_test.traits.has_queue and profile.tenants[fault.tenant].ceiling is None:
            raise ValueError(f"{fault.tenant} borrows without limit, so it has no ResourceQuota to change")
    elif fault.target not in (None, "custom", "apiserver", "etcd", *profile.controllers):
        if fault.target in [each.name for each in OPERATORS]:
            raise ValueError(f"{fault.target} runs only for a load whose `template` is of its kind")
        raise ValueError(f"{fault.target} does not run with the scheduler {profile.scheduler}; try `target: scheduler`")
    elif in_lab and fault.target and fault.replica == "follower" and profile.lab.copies(fault.target) < 2:
        raise ValueError(f"a single {fault.target} has no follower; raise lab.replicas.{fault.target}")


def check_devices(profile: Profile, nodes: Sequence[PlannedNode], in_lab: bool) -> None:
    """`nodes` are those whose devices a fault may taint."""
    served = in_lab and "GPUs by DRA" not in profile.under_test.lacks
    plain = [node.name for node in nodes if not (profile.under_test.traits.claims_gpus or (node.dra and served))]
    if plain:
        raise ValueError(
            f"only DRA's devices take a taint, and {plain[0]} has none; "
            "use the scheduler dra, or aim at a pool with `served_by: dra`"
        )


def candidates(fault: Fault, nodes: Sequence[PlannedNode]) -> tuple[str, ...]:
    """The nodes that the fault's selectors leave."""
    scope = ""
    if not nodes:
        raise ValueError("a fault can hit only the nodes that are there at the start; raise a pool's `count`")
    for what, wanted in (("pool", fault.pool), ("rack", fault.rack)):
        if wanted is not None:
            known = dict.fromkeys(filter(None, (getattr(node, what) for node in nodes)))
            if wanted not in known:
                raise ValueError(unknown(what + scope, wanted, known))
            nodes = [node for node in nodes if getattr(node, what) == wanted]
            scope = f" in {what} {wanted}:"
    if fault.nodes:
        by_name = {node.name: node for node in nodes}
        for name in fault.nodes:
            if name not in by_name:
                remedy = f"; for a number of nodes write `count: {name}`" if name.isdigit() else ""
                raise ValueError(unknown("node" + scope, name, by_name) + remedy)
        nodes = [by_name[name] for name in fault.nodes]
    else:
        nodes = [node for node in nodes if node.usable]
    if fault.takes_whole_nodes and (occupied := [node for node in nodes if node.occupied]):
        nodes = [node for node in nodes if not node.occupied]
        if fault.nodes or len(nodes) < (fault.count or 1):
            raise ValueError(
                f"this fault would hit other people's pods, on {occupied[0].name} for one; "
                "pick nodes that have none, or pass --allow-disruption"
            )
    if "devices" in fault.disturbs:
        able = [node for node in nodes if node.gpus >= fault.gpus]
        if not able or (fault.nodes and able != nodes):
            lacking = next(node for node in nodes if node.gpus < fault.gpus)
            raise ValueError(f"cannot fail {fault.gpus} GPUs on {lacking.name}, which has {lacking.gpus}")
        nodes = able
    return tuple(node.name for node in nodes)


def node_count(fault: Fault, available: int) -> int:
    if fault.share is not None:
        return _share_of(fault.share, available)
    if fault.count is None:
        return available if (fault.nodes or fault.rack) and fault.pick == "random" else 1
    if fault.count > available:
        raise ValueError(f"`count` asks for {fault.count:,} nodes, but there are only {available:,} to pick from")
    return fault.count


def planned_pods(job: str | None, load: str | None, survey: Survey) -> int:
    if job is not None:
        if job not in survey.pods_of_job:
            ranges = ", ".join(f"{name}-0 to {name}-{demand.jobs - 1}" for name, demand in survey.loads.items())
            raise ValueError(f"unknown job {job!r}; the plan has {ranges}")
        return survey.pods_of_job[job]
    if load is not None and load not in survey.loads:
        raise ValueError(unknown("load", load, survey.loads))
    return survey.total.pods if load is None else survey.loads[load].pods


def trigger_pods(trigger: Trigger, survey: Survey) -> int:
    planned = planned_pods(trigger.job, trigger.load, survey)
    pods = trigger.count or _share_of(trigger.share or 1.0, planned)
    if not planned:
        raise ValueError("`when` counts the pods of jobs, and there are only services; use `at`")
    if pods > planned:
        raise ValueError(f"`when` waits for {pods:,} pods, but only {planned:,} are planned, so it would never fire")
    return pods


def _share_of(share: float, total: int) -> int:
    # Rounded first: 7% of 100 is 7.000000000000001 in binary, which would become 8.
    return max(1, math.ceil(round(share * total, 6)))
