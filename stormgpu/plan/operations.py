"""What a plan is made of."""

from typing import Literal

import msgspec

from stormgpu.spec.faults import Fault
from stormgpu.spec.workload import Bypass, Taint, Topology


class Submit(msgspec.Struct, frozen=True, kw_only=True, tag_field="op", tag="submit"):
    """One job. `gpus` is for all its pods together; CPU and memory are for each pod."""

    # For a lockstep job and one that waits for others, the earliest time.
    at_s: float
    job: str
    load: str
    tenant: str
    priority: str | None = None
    kind: Literal["Job", "Pod"] = "Job"
    pods: int = 1
    gpus: int = 1
    cpu_milli: int = 0
    memory_bytes: int = 0
    # The GPU models it may run on; empty for any.
    models: tuple[str, ...] = ()
    # None runs for ever.
    runtime_s: float | None = 1.0
    # Its pods exit with an error at the end of their run time, and are not retried.
    fails: bool = False
    # Told to stop, a pod needs `shutdown_s` and is killed after `grace_s`.
    grace_s: int = 30
    shutdown_s: float = 0.0
    time_limit_s: int | None = None
    # From when it is due.
    deadline_s: float | None = None
    # It is not due until these have succeeded: all the jobs of some loads, and some single jobs.
    after_loads: tuple[str, ...] = ()
    after_jobs: tuple[str, ...] = ()
    bypass: Bypass | None = None
    lockstep: bool = False
    # Set only if it can run with fewer than all its pods.
    min_pods: int | None = None
    topology: Topology | None = None
    utilization: float | None = None
    # In a replay: the recorded job, and the nodes that it was running on as the recording began.
    origin: str | None = None
    was_on: tuple[str, ...] = ()
    # From a history: how long it really waited, in the trace's time, which passes this much faster here.
    site_wait_s: float | None = None
    speedup: float = 1.0

    @property
    def needed_pods(self) -> int:
        return self.min_pods or self.pods

    @property
    def on_the_clock(self) -> bool:
        """It is due at `at_s`, whatever has become of other jobs."""
        return not (self.lockstep or self.after_loads or self.after_jobs)

    @property
    def gpus_each(self) -> int:
        return self.gpus // self.pods


class Inject(msgspec.Struct, frozen=True, kw_only=True, tag_field="op", tag="fault"):
    """One occurrence of a fault."""

    at_s: float
    id: str
    fault: Fault
    # Kept with the run, for the checks.
    disturbs: tuple[str, ...] = ()
    # For a node fault, `count` of `nodes` are hit: all of them, unless the pick is `busiest`.
    nodes: tuple[str, ...] = ()
    count: int = 0
    # For choices that can only be made during the run, such as which pods to kill.
    seed: int = 0
    # The number of pods at which the fault's trigger fires.
    trigger_pods: int = 0


class PlannedNode(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    pool: str
    gpus: int
    cpu_milli: int
    memory_bytes: int
    model: str
    rack: str | None = None
    max_pods: int = 110
    numa_nodes: int = 2
    nvlink_domains: int = 1
    # DRA serves its `nvidia.com/gpu`, and no device plugin.
    dra: bool = False
    # Those of its pool, as pairs, so that nodes of one sort can be counted.
    labels: tuple[tuple[str, str], ...] = ()
    taints: tuple[Taint, ...] = ()
    resources: tuple[tuple[str, int], ...] = ()
    # On a user's cluster: whether the run's pods can go there, and whether others' pods must be spared there.
    usable: bool = True
    occupied: bool = False
