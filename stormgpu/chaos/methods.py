"""How each fault is carried out, which depends on whose cluster and whose nodes it is."""

import shlex
from collections.abc import Collection
from typing import NamedTuple

from stormgpu.chaos.admission import AdmissionOutage
from stormgpu.chaos.controllers import ControllerKill, ControllerLink, ControllerPause
from stormgpu.chaos.custom import Apply, Exec
from stormgpu.chaos.helpers import ByHelpers
from stormgpu.chaos.injection import Injection
from stormgpu.chaos.leaders import LeaderDelete, LeaderPartition, StaticKill
from stormgpu.chaos.nodes import NodeDrain, NodeSilence, NodeTaint
from stormgpu.chaos.objects import ObjectCreate, ObjectDelete, ObjectPatch
from stormgpu.chaos.operator import JobStop, QuotaChange
from stormgpu.chaos.pods import PodKill
from stormgpu.chaos.requests import Relist, RequestFault, WatchDelay
from stormgpu.chaos.simulated import GpuFailure, NodeFlap, NodeLink, NodeLoss
from stormgpu.spec.faults import ON_REQUESTS, Fault
from stormgpu.spec.site import Site

_OWN_WAY = "`exec` or `apply` can do it with your own tools"
_LAB_ONLY: dict[str, type[Injection]] = {
    **dict.fromkeys(ON_REQUESTS, RequestFault),
    "watch-delay": WatchDelay,
    "relist": Relist,
    "object-create": ObjectCreate,
    "object-patch": ObjectPatch,
    "object-delete": ObjectDelete,
}


class Impossible(Exception):
    """It cannot be done on this cluster."""


class Method(NamedTuple):
    injection: type[Injection]
    # What it does to a user's cluster.
    does: str = ""

    @property
    def privileged(self) -> bool:
        return issubclass(self.injection, ByHelpers)


def method_for(fault: Fault, site: Site | None, static: Collection[str] = ()) -> Method:
    """`static` are the components that run as static pods."""
    kind = fault.kind
    if kind == "exec":
        return Method(Exec, f"runs `{shlex.join(fault.inject)}` here, and `{shlex.join(fault.heal)}` to heal")
    if kind == "apply":
        return Method(Apply, f"creates {', '.join(each['kind'] for each in fault.manifest)}, and deletes that to heal")
    if kind == "admission-outage":
        return Method(AdmissionOutage, "the run's own admission checks stop answering")
    if kind in _LAB_ONLY:
        if site:
            raise Impossible(f"{kind} works only in the lab; on a cluster {_OWN_WAY}")
        return Method(_LAB_ONLY[kind])
    if fault.exit_code is not None and site and not site.simulate_nodes:
        raise Impossible("`exit_code` needs --simulate-nodes")
    if kind == "job-stop":
        return Method(JobStop, "deletes a job of the run")
    if not fault.breaks:
        return Method(QuotaChange, "changes a quota or queue that the run made")
    if kind == "pod-kill":
        return Method(PodKill, "kills pods of the run")
    if fault.target:
        return _on_controller(fault, site, static) if site else _in_lab(fault)
    if kind == "node-drain" or fault.method == "drain":
        return Method(NodeDrain, "cordons, and evicts the run's own pods")
    if fault.method == "taint":
        return Method(NodeTaint, "taints NoExecute, which evicts every pod there, DaemonSets' too")
    if not site or site.simulate_nodes:
        own: dict[str, type[Injection]] = {"node-loss": NodeLoss, "node-flap": NodeFlap, "gpu-failure": GpuFailure}
        return Method(NodeLink if fault.method else own.get(kind, NodeLink), "acts on the run's simulated nodes")
    if fault.delete or kind not in ("node-loss", "partition"):
        raise Impossible(f"{'`delete`' if fault.delete else kind} needs --simulate-nodes; on real nodes {_OWN_WAY}")
    _must_end(fault)
    does = "stops the kubelet" if fault.method else "blocks the API server"
    return Method(NodeSilence, f"a privileged pod {does}, which not even an abort can end early")


def _in_lab(fault: Fault) -> Method:
    if fault.kind == "controller-kill":
        return Method(ControllerKill)
    return Method(ControllerPause) if fault.kind == "controller-pause" else Method(ControllerLink)


def _on_controller(fault: Fault, site: Site, static: Collection[str]) -> Method:
    if fault.target in ("apiserver", "etcd") or fault.kind not in ("controller-kill", "partition"):
        raise Impossible(f"{fault.kind} of {fault.target} cannot be done through the API; {_OWN_WAY}")
    if not site.allow_disruption:
        raise Impossible(f"everyone's work depends on {fault.target}; pass --allow-disruption to break it")
    if fault.kind == "controller-kill":
        if fault.target in static:
            return Method(StaticKill, "a privileged pod kills the static pod's process")
        return Method(LeaderDelete, "deletes its pod")
    if fault.replica == "follower":
        raise Impossible("nothing in the API would show that a follower is cut off")
    _must_end(fault)
    return Method(LeaderPartition, "a privileged pod on its node blocks its way to the API server")


def _must_end(fault: Fault) -> None:
    if fault.for_s is None:
        raise Impossible("a silenced node heals only on its own timer, so this fault needs a `for`")
