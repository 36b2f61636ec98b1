"""node-drain: nodes are cordoned, and the run's pods there evicted."""

from collections.abc import Collection

from stormgpu.chaos.methods import FaultKind, Method
from stormgpu.chaos.nodes import DRAIN
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import OF_NODES, ON_NODES
from stormgpu.spec.site import Site


class _Kind(FaultKind):
    keys = ON_NODES
    targets = OF_NODES
    disturbs = ("eviction",)

    def spares_others(self, fault: Fault) -> bool:
        return True

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return DRAIN


KIND = _Kind()
