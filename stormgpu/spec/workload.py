"""Node pools and loads once they are resolved."""

from collections.abc import Iterator
from typing import Any, Literal, Protocol

import msgspec

from stormgpu.spec.policies import Answer
from stormgpu.spec.site import PodSettings

DEFAULT_TENANT = "default"
# How the keys begin of the taints that come and go.
PASSING_TAINTS = "node.kubernetes.io/", "stormgpu.io/", "ToBeDeletedBy", "DeletionCandidateOf", "karpenter.sh/disrupt"
Bypass = Literal["queue", "scheduler"]
Split = Literal["shares", "partitions"]
Topology = Literal["rack", "node", "nvlink", "numa"]


class Taint(msgspec.Struct, frozen=True, kw_only=True):
    key: str
    value: str = ""
    effect: str = "NoSchedule"


class NodePool(msgspec.Struct, frozen=True, kw_only=True, tag="pool"):
    pool: str = "gpu"
    count: int = 4
    gpus: int = 8
    cpu_milli: int = 96_000
    memory_bytes: int = 768 << 30
    model: str = "H100"
    max_pods: int = 110
    racks: int = 0
    # How many of each a node's GPUs are split over.
    numa_nodes: int = 2
    nvlink_domains: int = 1
    served_by: Literal["device-plugin", "dra"] = "device-plugin"
    split: Split | None = None
    labels: dict[str, str] = {}
    taints: list[Taint] = []
    # What each node offers beside its GPUs, CPU, memory and pods.
    resources: dict[str, int] = {}
    # From a recording, in place of numbered ones.
    names: list[str] = []


class NodeTrace(msgspec.Struct, frozen=True, kw_only=True, tag="trace"):
    trace: str
    limit: int | None = None
    # By meaning, the file's own headings.
    columns: dict[str, str] = {}
    # For rows that do not say.
    pool: str = "gpu"
    max_pods: int = 110


class Fixed(msgspec.Struct, frozen=True, tag="fixed"):
    # None is a run time of `forever`.
    value: float | None


class Choice(msgspec.Struct, frozen=True, tag="choice"):
    values: list[float | None]
    weights: list[float]


class Uniform(msgspec.Struct, frozen=True, kw_only=True, tag="uniform"):
    min: float
    max: float


class Normal(msgspec.Struct, frozen=True, kw_only=True, tag="normal"):
    mean: float
    stddev: float
    max: float | None = None


class LogNormal(msgspec.Struct, frozen=True, kw_only=True, tag="lognormal"):
    median: float
    p95: float
    max: float | None = None


class Exponential(msgspec.Struct, frozen=True, kw_only=True, tag="exponential"):
    mean: float
    max: float | None = None


Distribution = Fixed | Choice | Uniform | Normal | LogNormal | Exponential


class Burst(msgspec.Struct, frozen=True, kw_only=True, tag="burst"):
    """`size` jobs at once, every `every_s`; without a size, all of them."""

    size: int | None = None
    every_s: float = 0.0


class Lockstep(msgspec.Struct, frozen=True, tag="lockstep"):
    pass


class Constant(msgspec.Struct, frozen=True, tag="constant"):
    rate: float


class Poisson(msgspec.Struct, frozen=True, tag="poisson"):
    rate: float


class Ramp(msgspec.Struct, frozen=True, kw_only=True, tag="ramp"):
    """The rate moves linearly, then stays at `to_rate`."""

    from_rate: float
    to_rate: float
    over_s: float


class Spike(msgspec.Struct, frozen=True, kw_only=True, tag="spike"):
    """The rate is `base`, but `peak` for `for_s` from `at_s`, and again every `every_s`."""

    base: float
    peak: float
    at_s: float
    for_s: float
    every_s: float | None = None


Arrival = Burst | Lockstep | Constant | Poisson | Ramp | Spike


class Template(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """A job before its load's own keys apply: a row of a trace, or just the defaults. Sizes are for each pod."""

    at_s: float = 0.0
    tenant: str = DEFAULT_TENANT
    priority: str | None = None
    models: tuple[str, ...] = ()
    pods: int = 1
    gpus: int = 1
    cpu_milli: int = 0
    memory_bytes: int = 0
    runtime_s: float | None = 1.0
    fails: bool = False
    # From a recording. Its job is called <load>-<name>.
    name: str | None = None
    origin: str | None = None
    min_pods: int | None = None
    was_on: tuple[str, ...] = ()
    head_start_s: float = 0.0
    gpu_share: float | None = None
    resources: tuple[tuple[str, int], ...] = ()
    # The `affinity` and `tolerations` of its pods.
    placement: dict[str, Any] | None = None
    # If its pods differ, which of its load's `recorded_kinds` it is.
    kind: int | None = None
    # From a history: how long it really waited.
    waited_s: float | None = None


class Trace(Protocol):
    """Jobs in time order."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Template]: ...


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True):
    every_s: float
    # From a new start until the work goes on, if there is a save to go on from.
    resume_s: float = 0.0


class Load(msgspec.Struct, frozen=True, kw_only=True):
    """A stream of jobs. What is None comes from the trace, or else is the default."""

    name: str
    jobs: int | None = None
    trace: str | None = None
    speedup: float = 1.0
    limit: int | None = None
    # By meaning, the file's own headings.
    columns: dict[str, str] = {}
    time_format: str | None = None
    sample: float | None = None
    since: str | None = None
    until: str | None = None
    # Reading a recording gives the jobs, and notes on what was assumed.
    recorded: list[Template] | None = None
    recorded_kinds: list[dict[str, Any]] = []
    notes: list[str] = []
    start_s: float = 0.0
    arrival: Arrival | None = None
    kind: Literal["Job", "Pod"] = "Job"
    # Where its template was written, and the job that is written there.
    template: str | None = None
    manifest: dict[str, Any] | None = None
    tenant: str | None = None
    priority: str | None = None
    models: list[str] | None = None
    pods: Distribution | None = None
    min_pods: int | None = None
    topology: Topology | None = None
    admission: dict[str, list[Answer]] = {}
    # These three are for each pod.
    gpus: Distribution | None = None
    cpu_milli: Distribution | None = None
    memory_bytes: Distribution | None = None
    # For each pod, beside those.
    resources: dict[str, int] = {}
    # The MIG profile of the device that each pod claims.
    partition: str | None = None
    # Never less than a pod's request.
    cpu_limit_milli: int | None = None
    memory_limit_bytes: int | None = None
    runtime_s: Distribution | None = None
    checkpoint: Checkpoint | None = None
    failure_rate: float | None = None
    pod_retries: int | None = None
    grace_s: int = 30
    shutdown_s: float = 0.0
    time_limit_s: int | None = None
    deadline_s: float | None = None
    # The loads whose jobs must all have succeeded first, and those whose job of the same index must.
    after: list[str] = []
    after_each: list[str] = []
    bypass: Bypass | None = None
    utilization: float | None = None
    pod: PodSettings = PodSettings()
