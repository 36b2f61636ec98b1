"""Whether the scheduler and the nodes can give a plan the sort of GPUs that it asks for."""

from collections.abc import Iterator, Sequence

from stormgpu.plan.operations import PlannedNode
from stormgpu.plan.survey import Survey
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import NodePool


def mistakes(
    profile: Profile, survey: Survey, nodes: Sequence[PlannedNode], *, own_lab: bool
) -> Iterator[tuple[str, str]]:
    """Each with its place."""
    scheduler, resource = profile.under_test, profile.gpu.resource
    claims, splits = scheduler.traits.claims_gpus, {node.split for node in nodes}
    if scheduler.gpu_resources and resource not in scheduler.gpu_resources:
        known = " or ".join(scheduler.gpu_resources)
        yield (
            f"{profile.name}: gpu.resource",
            f"{scheduler.title} takes only {known} for GPUs; ask for {resource} under `resources`",
        )
    for index, pool in enumerate(profile.nodes):
        if isinstance(pool, NodePool) and resource in pool.resources:
            yield f"{profile.origin('nodes', index)}.resources", f"{resource} is this profile's GPU; write it as `gpus`"
        if isinstance(pool, NodePool) and pool.split and not (claims and own_lab):
            yield f"{profile.origin('nodes', index)}.split", "it needs the scheduler dra, in the lab"
    for index, load in enumerate(profile.load):
        where, jobs = (
            profile.origin("load", index),
            [job for job, _ in survey.pod_kinds.values() if job.load == load.name],
        )
        shares = any(job.gpu_share for job in jobs)
        if resource in load.resources:
            yield f"{where}.resources", f"{resource} is this profile's GPU; write it as `gpus`"
        elif (shares or load.partition) and (load.bypass or not own_lab):
            yield where, "a part of a GPU runs only in the lab, and not with `bypass`"
        elif load.partition and not (claims and "partitions" in splits):
            yield (
                f"{where}.partition",
                "it needs the scheduler dra and a pool with `split: partitions`; elsewhere, use `resources`",
            )
        elif shares and claims and "shares" not in splits:
            yield f"{where}.gpus", "no pool gives out shares of a GPU; give one `split: shares`"
        elif shares and not (claims or scheduler.marks.gpu_share):
            remedy = "use the scheduler kai or dra, or time-slicing: `resources: {nvidia.com/gpu.shared: 1}`"
            yield f"{where}.gpus", f"{scheduler.title} gives out only whole GPUs; {remedy}"
