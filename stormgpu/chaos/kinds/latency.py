"""latency: all that nodes or a controller exchange with the API server is delayed."""

from collections.abc import Collection

from stormgpu.chaos.controllers import ControllerLink
from stormgpu.chaos.methods import FaultKind, Method, beyond_the_api, on_simulated_nodes
from stormgpu.chaos.simulated import NodeLink
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import CONTROLLERS, OF_NODES, ON_NODES, common
from stormgpu.spec.shapes import Fields, Key, Mistakes
from stormgpu.spec.site import Site


class _Kind(FaultKind):
    keys = ON_NODES | common("replica") | {"delay": Key(s.INTERVAL, "Added in each direction.", "delay_s")}
    targets = (*CONTROLLERS, *OF_NODES)
    lasts_s = 10.0
    disturbs = ("link", "speed", "kubelet", "readiness", "hearing")

    def rules(self, fields: Fields) -> Mistakes:
        if "delay" not in fields:
            yield "", "latency needs a `delay`, such as 200ms"

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        if not fault.target:
            return on_simulated_nodes(NodeLink, fault.kind, site)
        if site:
            raise beyond_the_api(fault)
        return Method(ControllerLink)


KIND = _Kind()
