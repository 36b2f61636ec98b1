"""What matters only on a cluster that stormgpu did not start: the limits of a run, and what its pods run."""

from typing import Any

import msgspec


class Workers(msgspec.Struct, frozen=True, kw_only=True):
    """The pods that send a run's load from inside the cluster."""

    count: int
    image: str
    namespace: str
    account: str
    secret: str | None
    out: str


class Site(msgspec.Struct, frozen=True, kw_only=True):
    """A user's cluster, and what a run may do to it."""

    context: str
    # The files that define the context.
    kubeconfig: list[str] = []
    node_selector: str | None = None
    max_gpus: int | None = None
    # Narrows the selected nodes to these.
    nodes: list[str] = []
    max_fault_nodes: int = 2
    simulate_nodes: bool = False
    allow_preemption: bool = False
    allow_disruption: bool = False
    allow_node_repair: bool = False
    allow_scale_up: bool = False
    workers: Workers | None = None


class AbortWhen(msgspec.Struct, frozen=True, kw_only=True):
    """None is never."""

    others_waiting_s: float | None = 30.0
    nodes_added: int | None = 1
    capture_lost_s: float | None = 60.0
    invariant_broken: bool = True


class PodSettings(msgspec.Struct, frozen=True, kw_only=True):
    image: str | None = None
    command: list[str] | None = None
    tolerations: list[dict[str, Any]] | None = None
    runtime_class: str | None = None
    patch: dict[str, Any] | None = None

    def over(self, base: "PodSettings") -> "PodSettings":
        given = {key: value for key, value in msgspec.structs.asdict(self).items() if value is not None}
        return msgspec.structs.replace(base, **given)


class Metrics(msgspec.Struct, frozen=True, kw_only=True):
    """How the scheduler's Prometheus metrics are scraped. The lab knows its own addresses."""

    every_s: float = 0.5
    urls: list[str] = []
    insecure: bool = False


AGENT_PORT = 9402
MOST_SAMPLES_PER_S = 100


class Pods(msgspec.Struct, frozen=True):
    namespace: str
    selector: str


class Telemetry(msgspec.Struct, frozen=True, kw_only=True):
    """Where real GPU samples come from."""

    nvml: bool = False
    agents: list[tuple[str, int] | Pods] = []
    dcgm: list[str | Pods] = []
    rate: float = 10.0

    def __bool__(self) -> bool:
        return bool(self.nvml or self.agents or self.dcgm)
