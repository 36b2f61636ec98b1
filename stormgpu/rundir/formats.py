"""What older formats left unsaid."""

import msgspec
from msgspec.structs import replace

from stormgpu.rundir.manifest import Manifest
from stormgpu.spec.schedulers import scheduler_named, sections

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


def with_sections(manifest: Manifest, text: bytes) -> Manifest:
    """Formats 1 and 2 had each scheduler's section and version among the other fields of the profile and the lab."""
    stored, changed, versions = msgspec.json.decode(text)["profile"], {}, {}
    for name in ("kueue", "volcano"):
        if isinstance(fields := stored.get(name), dict) and (changes := sections()[name].changes(fields)):
            changed[name] = changes
        if isinstance(version := stored.get("lab", {}).get(name), str) and version != scheduler_named(name).version:
            versions[name] = version
    lab = replace(manifest.profile.lab, versions=versions)
    return replace(manifest, profile=replace(manifest.profile, sections=changed, lab=lab))


def with_accounts(manifest: Manifest, text: bytes) -> Manifest:
    """Format 2 had them only for a user's cluster, and with what it said of that."""
    cluster = msgspec.json.decode(text)["cluster"]
    accounts, ranks = cluster.get("accounts", {}), cluster.get("ranks", {})
    return replace(
        manifest, accounts=msgspec.convert(accounts, dict[str, str]), ranks=msgspec.convert(ranks, dict[str, int])
    )


_SILENCE = "eviction kubelet readiness"
_DISTURBED = {
    "node-loss": f"power {_SILENCE}",
    "node-drain": "eviction",
    "node-flap": "readiness",
    "gpu-failure": "devices",
    "pod-kill": "pods",
    "controller-kill": "process leadership",
    "controller-pause": "leadership hearing",
    "partition": f"link {_SILENCE} leadership hearing",
    "latency": "link speed kubelet readiness hearing",
    "request-hold": "hearing requests",
    "job-stop": "job",
    **dict.fromkeys(("watch-delay", "relist"), "watch"),
    **dict.fromkeys(("quota-change", "queue-pause"), "quota"),
    **dict.fromkeys(("object-create", "object-patch", "object-delete"), "objects"),
}


def implied_effects(kind: str, component: str | None, method: str | None) -> list[str]:
    """Formats 1 and 2 did not store what a fault disturbs."""
    if kind in ("exec", "apply"):
        return f"anything {'leadership' if component else _SILENCE}".split()
    return (_SILENCE if method == "kubelet" else "eviction" if method else _DISTURBED.get(kind, "")).split()
