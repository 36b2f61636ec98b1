"""Workload classes as tenants, whose quotas change as windows open and close."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from stormgpu.plan.survey import Survey
from stormgpu.spec.policies import Tenant
from stormgpu.spec.problems import Problems
from stormgpu.spec.profile import Profile


def _keeps_gpus(profile: Profile) -> bool:
    """Whether the scheduler can keep GPUs for a tenant. A ResourceQuota can only hold the others down."""
    return profile.under_test.traits.has_queue


def _floors(profile: Profile, t_s: float) -> dict[str, int]:
    return {name: own.bounds(t_s)[0] for name, own in profile.classes.items()}


def _concurrency(profile: Profile, name: str, survey: Survey) -> tuple[int | None, int | None]:
    """The pods that a class's concurrency comes to, if any number does, and the GPUs that must stand in for them."""
    own, sizes = profile.classes[name], survey.job_sizes.get(name, {1})
    if not own.concurrency or len(sizes) > 1 or any(service.tenant == name for service in profile.services):
        return None, None
    pods = own.concurrency * min(sizes)
    if profile.under_test.counts_pods:
        return pods, None
    each = {shape.gpus_each for shape in survey.shapes if shape.tenant == name}
    gpus = pods * min(each) if len(each) == 1 else 0
    return (pods, gpus) if gpus >= max(1, *(own.bounds(t_s)[0] for t_s in own.changes)) else (None, None)


def shares(
    profile: Profile, others: Mapping[str, Tenant], survey: Survey, gpus: int, problems: Problems
) -> dict[float, dict[str, Tenant]]:
    """All the tenants, by each time at which some change, from 0 on."""
    times = sorted({0.0}.union(*(own.changes for own in profile.classes.values())))
    kept = {t_s: sum(_floors(profile, t_s).values()) for t_s in times}
    if (most := max(kept.values())) > gpus:
        since = next(t_s for t_s in times if kept[t_s] == most)
        message = f"from {since:g}s the floors add up to {most:,} GPUs, and there are {gpus:,}; lower them"
        problems.add(f"{profile.name}: classes", message)
    by_time = {}
    for t_s in times:
        tenants, floors = dict(others), _floors(profile, t_s)
        for name, own in profile.classes.items():
            floor, cap = own.bounds(t_s)
            max_pods, max_gpus = _concurrency(profile, name, survey)
            cap = min((each for each in (cap, max_gpus) if each is not None), default=None)
            borrow = None if cap is None else cap - floor
            tenants[name] = Tenant(quota=floor, borrow=borrow, lend=0 if floor else None, max_pods=max_pods)
        for name, tenant in () if _keeps_gpus(profile) else tenants.items():
            # An existing namespace is never given a quota.
            if name in profile.classes or (most and not tenant.namespace):
                room = gpus - kept[t_s] + floors.get(name, 0)
                quota = room if tenant.ceiling is None else min(room, tenant.ceiling)
                tenants[name] = replace(tenant, quota=quota, borrow=0, lend=None)
        by_time[t_s] = tenants
    return by_time


def unexpressed(profile: Profile, by_time: Mapping[float, Mapping[str, Tenant]], gpus: int) -> Iterator[str]:
    """What of the classes this scheduler is not told, or cannot be held to."""
    cannot = f"{profile.scheduler} cannot express"
    for name, own in profile.classes.items():
        if own.concurrency and not by_time[0][name].max_pods:
            needs = "jobs of one size and no service"
            needs += ", with GPUs that add up to its floor" * (not profile.under_test.counts_pods)
            yield f"{cannot} the concurrency of {name}, as it needs {needs}: it is only judged"
        for t_s, tenants in () if _keeps_gpus(profile) else by_time.items():
            rest = sum(gpus if each.ceiling is None else each.ceiling for key, each in tenants.items() if key != name)
            if (floor := own.bounds(t_s)[0]) and rest > gpus - floor:
                yield f"{cannot} the floor of {name}: no other tenant can take it alone, but together they can"
                break
    timed = any(own.deadline_s for own in profile.classes.values()) or any(load.deadline_s for load in profile.load)
    if timed:
        yield f"{cannot} deadlines: they are only reported"
    if any(own.budget is not None for own in profile.classes.values()):
        yield f"{cannot} budgets: they are only judged"
