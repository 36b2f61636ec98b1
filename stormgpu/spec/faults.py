"""A fault once it is resolved."""

from typing import Any, Literal

import msgspec

from stormgpu.spec.fault_kinds import Effect, fault_kind
from stormgpu.spec.schedulers import job_kinds

Verb = Literal["get", "list", "create", "update", "patch", "delete"]
Propagation = Literal["Background", "Foreground", "Orphan"]
PartitionMode = Literal["drop", "reset", "outbound", "inbound"]


class Trigger(msgspec.Struct, frozen=True, kw_only=True):
    """Fires once `count` pods, or `share` of the planned pods, of a job, a load or the run are in `state`."""

    state: Literal["pending", "bound", "running", "finished"]
    count: int | None = None
    share: float | None = None
    job: str | None = None
    load: str | None = None


class Confirm(msgspec.Struct, frozen=True, kw_only=True):
    """What shows that a fault of the user's own making has landed. One of these is set."""

    sign: Literal["not-ready", "cordoned", "leader-changed"] | None = None
    command: list[str] = []
    # A condition that turns True on the objects that were applied.
    condition: str | None = None


class Fault(msgspec.Struct, frozen=True, kw_only=True):
    kind: str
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
    # It is `admission-checks`, `custom` or `operator` for the faults that hit none of these.
    target: str | None = None
    replica: Literal["leader", "follower", "all"] = "leader"

    nodes: list[str] = []
    pool: str | None = None
    rack: str | None = None
    count: int | None = None
    share: float | None = None
    pick: Literal["random", "busiest"] = "random"
    # pod-kill: whose pods. job-stop: which job.
    job: str | None = None
    load: str | None = None
    # pod-kill: which pod of a gang, and how it exits.
    index: int | None = None
    exit_code: int | None = None

    # node-loss: delete the Node once `for_s` is over, instead of bringing it back.
    delete: bool = False
    # node-loss. None silences a simulated node, and drains a real one. gpu-failure takes `taint`.
    method: Literal["drain", "taint", "kubelet"] | None = None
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
    # exec and apply.
    inject: list[str] = []
    heal: list[str] = []
    manifest: list[dict[str, Any]] = []
    confirm: Confirm | None = None
    # quota-change and queue-pause.
    tenant: str | None = None
    quota: int | None = None
    # Which requests or watches. Without a verb, any write.
    verb: Verb | None = None
    resource: str | None = None
    subresource: str | None = None
    name: str | None = None
    # request-fail: the answer.
    status: int = 500
    # object-patch and object-delete: Kind/name. A list is a JSON patch, and a mapping a merge patch.
    object: str | None = None
    patch: Any = None
    propagation: Propagation = "Background"
    # upgrade: the version that its target is to run, and the one that it runs by then, which planning works out.
    to: str | None = None
    version: str | None = None
    # The keys of its kind that have no field here.
    extras: dict[str, Any] = {}

    @property
    def disturbs(self) -> tuple[Effect, ...]:
        return fault_kind(self.kind).effects(self)

    @property
    def breaks(self) -> bool:
        """An operator's action is one that a healthy cluster takes in its stride."""
        return self.target != "operator"

    @property
    def needs_recovery(self) -> bool:
        """Whether the run must go on long enough afterwards for what is stuck or leaked to show."""
        return self.breaks or "objects" in self.disturbs

    @property
    def named_job(self) -> str | None:
        kind, _, name = (self.object or "").partition("/")
        return name if kind in job_kinds() else self.job

    @property
    def taints_devices(self) -> bool:
        return self.method == "taint" and "devices" in self.disturbs

    @property
    def on_nodes(self) -> bool:
        return self.target is None and "pods" not in self.disturbs

    @property
    def takes_whole_nodes(self) -> bool:
        """On real nodes it hits every pod there, whoever's. A drain evicts only the run's own."""
        return self.on_nodes and not fault_kind(self.kind).spares_others(self)
