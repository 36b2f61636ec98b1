"""What older formats left unsaid."""

from stormgpu.rundir.manifest import Manifest

# Formats 1 and 2 stored an event's kind without its API group. These are all the groups that they watched.
_KINDS = {
    "apps": ("Deployment",),
    "autoscaling": ("HorizontalPodAutoscaler",),
    "batch": ("Job",),
    "coordination.k8s.io": ("Lease",),
    "kueue.x-k8s.io": ("ClusterQueue", "Cohort", "LocalQueue", "ResourceFlavor", "Workload"),
    "resource.k8s.io": ("ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"),
    "scheduling.k8s.io": ("PriorityClass",),
    "scheduling.volcano.sh": ("PodGroup", "Queue"),
    "stormgpu.io": ("Owner",),
}


def implied_groups(manifest: Manifest) -> dict[str, str]:
    """By kind, the group of an event that has none. A recording that was resumed can have chapters of both sorts."""
    groups = {kind: group for group, kinds in _KINDS.items() for kind in kinds}
    return groups | ({"Job": "batch.volcano.sh"} if manifest.scheduler == "volcano" and not manifest.recording else {})
