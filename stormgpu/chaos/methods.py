"""How a fault is carried out, which depends on whose cluster and whose nodes it is."""

import abc
from collections.abc import Collection
from typing import NamedTuple

from stormgpu.chaos.helpers import ByHelpers
from stormgpu.chaos.injection import Injection
from stormgpu.spec.fault_kinds import FaultDeclaration, fault_kind
from stormgpu.spec.faults import Fault
from stormgpu.spec.site import Site

OWN_TOOLS = "`exec` or `apply` can do it with your own tools"


class Impossible(Exception):
    """It cannot be done on this cluster."""


class Method(NamedTuple):
    injection: type[Injection]
    # What it does to a user's cluster.
    does: str = ""
    # Its nodes stop answering, which a cluster notices only after its grace period.
    silences: bool = False

    @property
    def privileged(self) -> bool:
        return issubclass(self.injection, ByHelpers)


class FaultKind(FaultDeclaration, abc.ABC):
    @abc.abstractmethod
    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        """`site` is None in the lab. `static` are the components that run as static pods. Raises Impossible."""


def method_for(fault: Fault, site: Site | None, static: Collection[str] = ()) -> Method:
    kind = fault_kind(fault.kind)
    assert isinstance(kind, FaultKind)
    return kind.method(fault, site, static)


def in_lab(injection: type[Injection], fault: Fault, site: Site | None) -> Method:
    if site:
        raise Impossible(f"{fault.kind} works only in the lab; on a cluster {OWN_TOOLS}")
    return Method(injection)


def on_simulated_nodes(injection: type[Injection], what: str, site: Site | None, *, silences: bool = False) -> Method:
    if site and not site.simulate_nodes:
        raise Impossible(f"{what} needs --simulate-nodes; on real nodes {OWN_TOOLS}")
    return Method(injection, "acts on the run's simulated nodes", silences)


def beyond_the_api(fault: Fault) -> Impossible:
    return Impossible(f"{fault.kind} of {fault.target} cannot be done through the API; {OWN_TOOLS}")


def check_disruption(fault: Fault, site: Site) -> None:
    """Of a component of a user's cluster."""
    if fault.target in ("apiserver", "etcd"):
        raise beyond_the_api(fault)
    if not site.allow_disruption:
        raise Impossible(f"everyone's work depends on {fault.target}; pass --allow-disruption to break it")


def check_ends(fault: Fault) -> None:
    """Of one that a helper pod carries out."""
    if fault.for_s is None:
        raise Impossible("a silenced node heals only on its own timer, so this fault needs a `for`")
