"""The controllers of a user's cluster, found from their Leases or labels in whichever namespace they are."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import LEADER_LEASES, LEASES, PODS
from stormgpu.kube.watch import Change
from stormgpu.spec.schedulers import programs

# On the mirror of a static pod, the UID by which its kubelet knows it.
MIRROR = "kubernetes.io/config.mirror"
# A lease of their name anywhere else is that of a second scheduler, or of a hosted control plane.
_CORE = ("kube-scheduler", "controller-manager")
_CORE_NAMESPACES = ("kube-system", "openshift-kube-scheduler", "openshift-kube-controller-manager")
# One that has not been renewed for this long, while another has, is left over from an earlier install.
_ABANDONED = timedelta(minutes=5)
_ALL_NAMES = frozenset(name for each in programs().values() for name in each.leases)


@dataclass(frozen=True)
class Leader:
    lease: Json | None
    # The leader's pod, and those of the other replicas. A managed control plane shows none.
    pod: Json | None
    followers: list[Json]
    # Another live lease has the same name, so this may be someone else's controller.
    ambiguous: bool = False

    @property
    def key(self) -> tuple[str, str]:
        """Its namespace, and the name of its lease if it has one."""
        metadata = (self.lease or self.pod or {})["metadata"]
        return metadata["namespace"], metadata["name"] if self.lease else ""

    @property
    def arguments(self) -> list[str]:
        return _arguments(self.pod) if self.pod else []

    @property
    def static(self) -> bool:
        """Its pod in the API is only a mirror."""
        return bool(self.pod and MIRROR in self.pod["metadata"].get("annotations", {}))

    @property
    def version(self) -> str:
        image = self.pod["spec"]["containers"][0]["image"] if self.pod else ""
        return image.partition("@")[0].rpartition("/")[2].partition(":")[2]

    @property
    def release(self) -> tuple[int, int] | None:
        found = re.match(r"v?(\d+)\.(\d+)", self.version)
        return (int(found[1]), int(found[2])) if found else None


def without_other_leases(kind: str, changes: list[Change], listed: bool = False) -> list[Change]:
    return [change for change in changes if change[1].name in _ALL_NAMES] if kind == "Lease" else changes


async def leases(api: Api) -> list[Json]:
    return await api.items(LEASES.path(), fieldSelector=LEADER_LEASES)


async def find(api: Api, component: str, key: tuple[str, str]) -> Leader | None:
    """The present holder of the lease that the preflight showed."""
    own = [each for each in await leases(api) if (each["metadata"]["namespace"], each["metadata"]["name"]) == key]
    return leader_of(component, own, await api.items(PODS.path(), fieldSelector="status.phase=Running"))


def _arguments(pod: Json) -> list[str]:
    container = pod["spec"]["containers"][0]
    return [*container.get("command", ()), *container.get("args", ())]


def _unelected(component: str, pods: list[Json]) -> Leader | None:
    if not (marks := programs()[component].unelected):
        return None

    def elects(pod: Json) -> bool:
        told = {each.partition("=")[2] or "true" for each in _arguments(pod) if re.match("--leader-elect(=|$)", each)}
        return "true" in told if told else marks.by_flag

    found = [
        pod
        for pod in pods
        if pod["metadata"].get("labels", {}).get("app") == marks.app and "deletionTimestamp" not in pod["metadata"]
        if marks.image in pod["spec"]["containers"][0].get("image", "") and not elects(pod)
    ]
    return (
        Leader(None, found[0], found[1:], len({pod["metadata"]["namespace"] for pod in found}) > 1) if found else None
    )


def _renewed(lease: Json) -> datetime:
    return datetime.fromisoformat(lease["spec"].get("renewTime") or "1970-01-01T00:00:00Z")


def leader_of(component: str, all_leases: Iterable[Json], pods: list[Json]) -> Leader | None:
    """A holder is `<host name>_<id>`. The host name is the pod's own, or on the host's network its node's."""
    if unelected := _unelected(component, pods):
        return unelected
    own = [each for each in all_leases if each["metadata"]["name"] in programs()[component].leases]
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
