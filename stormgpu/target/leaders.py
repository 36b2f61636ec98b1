"""The controllers of a user's cluster, found from their Leases in whichever namespace they are."""

from collections.abc import Iterable
from dataclasses import dataclass

from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import LEADER_LEASES, LEASES, PODS

# Each component's lease as it is usually installed, and as the lab names it.
LEASE_NAMES = {
    "kube-scheduler": ("kube-scheduler",),
    "controller-manager": ("kube-controller-manager",),
    "kueue": ("c1f6bfd2.kueue.x-k8s.io", "kueue"),
    "volcano-scheduler": ("volcano", "volcano-scheduler"),
    "volcano-controller": ("vc-controller-manager", "volcano-controller"),
}
ALL_LEASE_NAMES = frozenset(name for names in LEASE_NAMES.values() for name in names)


@dataclass(frozen=True)
class Leader:
    lease: Json
    # The leader's pod, and those of the other replicas. A managed control plane shows none.
    pod: Json | None
    followers: list[Json]

    @property
    def static(self) -> bool:
        """Its pod in the API is only a mirror."""
        return bool(self.pod and "kubernetes.io/config.mirror" in self.pod["metadata"].get("annotations", {}))

    @property
    def version(self) -> str:
        image = self.pod["spec"]["containers"][0]["image"] if self.pod else ""
        return image.partition("@")[0].rpartition("/")[2].partition(":")[2]


async def leases(api: Api) -> list[Json]:
    return await api.items(LEASES.path(), fieldSelector=LEADER_LEASES)


async def find(api: Api, component: str) -> Leader | None:
    return leader_of(component, await leases(api), await api.items(PODS.path(), fieldSelector="status.phase=Running"))


def leader_of(component: str, all_leases: Iterable[Json], pods: list[Json]) -> Leader | None:
    """A holder is `<host name>_<id>`. The host name is the pod's own, or on the host's network its node's."""
    own = [each for each in all_leases if each["metadata"]["name"] in LEASE_NAMES[component]]
    if not (lease := max(own, key=lambda each: each["spec"].get("renewTime") or "", default=None)):
        return None
    host = (lease["spec"].get("holderIdentity") or "").partition("_")[0]
    program = lease["metadata"]["name"] if component in ("kube-scheduler", "controller-manager") else None

    def on_host(pod: Json) -> bool:
        """OpenShift runs guards and installers beside its controllers, under names that begin alike."""
        names = [container["name"] for container in pod["spec"]["containers"]]
        return bool(pod["spec"].get("hostNetwork")) and program in names

    def holds(pod: Json) -> bool:
        if on_host(pod):
            return bool(pod["spec"].get("nodeName", "").partition(".")[0] == host.partition(".")[0])
        return bool(pod["metadata"]["name"] == host and pod["metadata"]["namespace"] == lease["metadata"]["namespace"])

    if not (pod := next(filter(holds, pods), None)):
        return Leader(lease, None, [])
    owners = pod["metadata"].get("ownerReferences")
    followers = [
        each
        for each in pods
        if each is not pod and each["metadata"]["namespace"] == pod["metadata"]["namespace"]
        if (on_host(each) if on_host(pod) else owners and each["metadata"].get("ownerReferences") == owners)
    ]
    return Leader(lease, pod, followers)
