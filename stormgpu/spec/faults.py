"""A fault once it is resolved."""

from typing import Literal

import msgspec

from stormgpu.spec.components import Component

FaultKind = Literal[
    "node-loss",
    "node-drain",
    "node-flap",
    "gpu-failure",
    "pod-kill",
    "controller-kill",
    "controller-pause",
    "partition",
    "latency",
    "admission-outage",
]
PartitionMode = Literal["drop", "reset", "outbound", "inbound"]


class Trigger(msgspec.Struct, frozen=True, kw_only=True):
    """Fires once `count` pods, or `share` of the planned pods, of a job, a load or the run are in `state`."""

    state: Literal["pending", "bound", "running", "finished"]
    count: int | None = None
    share: float | None = None
    job: str | None = None
    load: str | None = None


class Fault(msgspec.Struct, frozen=True, kw_only=True):
    kind: FaultKind
    # With `when`, the time from which the trigger is watched.
    at_s: float = 0.0
    when: Trigger | None = None
    # None lasts until the run ends.
    for_s: float | None = None
    every_s: float | None = None
    times: int = 1
    # `every` without `times`. Planning works out `times` and clears this.
    until_last_arrival: bool = False
    jitter_s: float = 0.0

    # A component and which of its replicas. Without a target the fault hits nodes, or pods for pod-kill.
    target: Component | Literal["admission-checks"] | None = None
    replica: Literal["leader", "follower", "all"] = "leader"

    nodes: list[str] = []
    pool: str | None = None
    rack: str | None = None
    count: int | None = None
    share: float | None = None
    pick: Literal["random", "busiest"] = "random"
    # pod-kill: whose pods.
    job: str | None = None
    load: str | None = None

    # node-loss: delete the Node once `for_s` is over, instead of bringing it back.
    delete: bool = False
    # controller-kill: SIGTERM instead of SIGKILL. pod-kill: an ordinary delete instead of a crash.
    graceful: bool = False
    # partition: `outbound` cuts only what the target sends, `inbound` only what it receives.
    mode: PartitionMode = "drop"
    # latency: added in each direction.
    delay_s: float = 0.0
    # node-flap: one cycle of NotReady and Ready.
    period_s: float = 4.0
    # gpu-failure: devices on each node.
    gpus: int = 1
    # admission-outage: which admission check, if not all.
    check: str | None = None
