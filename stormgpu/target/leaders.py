"""The controllers of a user's cluster, found from their Leases in whichever namespace they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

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
# On the mirror of a static pod, the UID by which its kubelet knows it.
MIRROR = "kubernetes.io/config.mirror"
# A lease of their name anywhere else is that of a second scheduler, or of a hosted control plane.
_CORE = ("kube-scheduler", "controller-manager")
_CORE_NAMESPACES = ("kube-system", "openshift-kube-scheduler", "openshift-kube-controller-manager")
# One that has not been renewed for this long, while another has, is left over from an earlier install.
_ABANDONED = timedelta(minutes=5)
ALL_LEASE_NAMES = frozenset(name for names in LEASE_NAMES.values() for name in names)


@dataclass(frozen=True)
class Leader:
    lease: Json
    # The leader's pod, and those of the other replicas. A managed control plane shows none.
    pod: Json | None
    followers: list[Json]
    # Another live lease has the same name, so this may be someone else's controller.
    ambiguous: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.lease["metadata"]["namespace"], self.lease["metadata"]["name"]

    @property
    def static(self) -> bool:
        """Its pod in the API is only a mirror."""
        return bool(self.pod and MIRROR in self.pod["metadata"].get("annotations", {}))

    @property
    def version(self) -> str:
        image = self.pod["spec"]["containers"][0]["image"] if self.pod else ""
        return image.partition("@")[0].rpartition("/")[2].partition(":")[2]


async def leases(api: Api) -> list[Json]:
    return await api.items(LEASES.path(), fieldSelector=LEADER_LEASES)


async def find(api: Api, component: str, key: tuple[str, str]) -> Leader | None:
    """The present holder of the lease that the preflight showed."""
    own = [each for each in await leases(api) if (each["metadata"]["namespace"], each["metadata"]["name"]) == key]
    return leader_of(component, own, await api.items(PODS.path(), fieldSelector="status.phase=Running"))


def _renewed(lease: Json) -> datetime:
    return datetime.fromisoformat(lease["spec"].get("renewTime") or "1970-01-01T00:00:00Z")


def leader_of(component: str, all_leases: Iterable[Json], pods: list[Json]) -> Leader | None:
    """A holder is `<host name>_<id>`. The host name is the pod's own, or on the host's network its node's."""
    own = [each for each in all_leases if each["metadata"]["name"] in LEASE_NAMES[component]]
    own = [each for each in own if component not in _CORE or each["metadata"]["namespace"] in _CORE_NAMESPACES]
    if not (lease := max(own, key=_renewed, default=None)):
        return None
    ambiguous = sum(_renewed(lease) - _renewed(each) < _ABANDONED for each in own) > 1
    host = (lease["spec"].get("holderIdentity") or "").partition("_")[0]
    program = lease["metadata"]["name"] if component in _CORE else None

    def on_host(pod: Json) -> bool:
        """OpenShift runs guards and installers beside its controllers, under names that begin alike."""
        names = [container["name"] for container in pod["spec"]["containers"]]
        core = pod["metadata"]["namespace"] in _CORE_NAMESPACES
        return core and bool(pod["spec"].get("hostNetwork")) and program in names

    def holds(pod: Json) -> bool:
        if on_host(pod):
            return bool(pod["spec"].get("nodeName", "").partition(".")[0] == host.partition(".")[0])
        return bool(pod["metadata"]["name"] == host and pod["metadata"]["namespace"] == lease["metadata"]["namespace"])

    if not (pod := next(filter(holds, pods), None)):
        return Leader(lease, None, [], ambiguous)
    owners = pod["metadata"].get("ownerReferences")
    followers = [
        each
        for each in pods
        if each is not pod and each["metadata"]["namespace"] == pod["metadata"]["namespace"]
        if (on_host(each) if on_host(pod) else owners and each["metadata"].get("ownerReferences") == owners)
    ]
    return Leader(lease, pod, followers, ambiguous)
