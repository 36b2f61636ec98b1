"""The features of profiles that some scheduler lacks, and which of them a plan uses."""

from stormgpu.plan.build import Plan


def priority_value(plan: Plan, name: str | None) -> int:
    return plan.priorities[name].value if name else 0


def used_by(plan: Plan) -> set[str]:
    profile, shapes, tenants = plan.profile, plan.survey.shapes, plan.tenants_ever
    ranks = {(shape.tenant, shape.priority) for shape in shapes}
    # The tenants of each pair in which the first may evict the second.
    preempting = {
        (tenant, other)
        for tenant, name in ranks
        if not name or plan.priorities[name].preempts
        for other, lower in ranks
        if priority_value(plan, lower) < priority_value(plan, name)
    }
    used = {
        "gangs": any(shape.gang for shape in shapes),
        "preemption": preempting,
        "preemption across tenants": any(tenant != other for tenant, other in preempting),
        "borrow": any(tenant.borrow != 0 for tenant in tenants),
        "lend": any(tenant.lend is not None for tenant in tenants),
        "weight": any(each.weight for each in tenants) or any(each.weight for each in profile.cohorts.values()),
        "cohorts": profile.cohorts,
        "strict": any(tenant.order == "strict" for tenant in tenants),
        "admission checks": profile.admission_checks,
        "min_pods": any(load.min_pods for load in profile.load),
        "pod_retries": any(load.pod_retries is not None for load in profile.load),
        "max_wait": any(own.max_wait_s for own in profile.classes.values()),
        "device topology": any(shape.topology in ("nvlink", "numa") for shape in shapes),
        "GPUs by DRA": any(node.dra for node in plan.nodes_ever),
        "opt-in": any(shape.bypass == "queue" for shape in shapes),
        "bypass": any(shape.bypass == "scheduler" for shape in shapes),
    }
    return {feature for feature, value in used.items() if value}
