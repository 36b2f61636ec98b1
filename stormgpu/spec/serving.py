"""Inference services and endpoint probes once they are resolved."""

import math
from typing import Any

import msgspec

from stormgpu.spec.workload import DEFAULT_TENANT

# How long a service is watched after the last change of its demand, unless it says.
_AFTERMATH_S = 30.0


class Step(msgspec.Struct, frozen=True):
    # From the service's start.
    at_s: float
    demand: float


class Autoscale(msgspec.Struct, frozen=True, kw_only=True):
    min: int = 1
    max: int
    # The demand that one replica is meant to carry.
    target: float
    behavior: dict[str, Any] = {}

    def replicas_for(self, demand: float, current: int) -> int:
        """The HPA leaves alone a number whose load is within a tenth of the target."""
        near = abs(demand - current * self.target) <= 0.1 * current * self.target + 1e-9
        return min(self.max, max(self.min, current if near else math.ceil(demand / self.target - 1e-9)))


class Crash(msgspec.Struct, frozen=True, kw_only=True):
    after_s: float
    # None never recovers.
    times: int | None = None


class Service(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    tenant: str = DEFAULT_TENANT
    priority: str | None = None
    models: list[str] = []
    # These three are for each replica.
    gpus: int = 1
    cpu_milli: int = 0
    memory_bytes: int = 0
    replicas: int = 1
    start_s: float = 0.0
    for_s: float | None = None
    autoscale: Autoscale | None = None
    demand: list[Step] = []
    startup_s: float = 0.0
    crash: Crash | None = None
    # Requests a second that one replica answers. None is any number.
    serves: float | None = None

    @property
    def until_s(self) -> float:
        last_s = self.demand[-1].at_s if self.demand else 0
        return self.start_s + (last_s + _AFTERMATH_S if self.for_s is None else self.for_s)

    def demand_at(self, t_s: float) -> float:
        """`t_s` is on the run's clock."""
        return next((step for step in reversed(self.demand) if self.start_s + step.at_s <= t_s), self.demand[0]).demand


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """Its value is `text`, followed by that of the variable if it names one."""

    text: str = ""
    variable: str | None = None


class Expectation(msgspec.Struct, frozen=True, kw_only=True):
    # Empty is any of 200 to 299.
    status: list[int] = []
    # Dotted paths into a JSON body: those that must exist, and those that must have a value.
    fields: list[str] = []
    json: dict[str, Any] = {}


class Probe(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    # One of these two.
    url: str | None = None
    service: str | None = None
    rate: float = 10.0
    method: str = "GET"
    body: str | None = None
    headers: dict[str, Header] = {}
    expect: Expectation = Expectation()
    timeout_s: float = 5.0
    start_s: float = 0.0
    # None goes on until the run ends.
    for_s: float | None = None
    ca: str | None = None
    insecure: bool = False
