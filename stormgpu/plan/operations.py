"""What a plan is made of."""

from typing import Any

import msgspec

from stormgpu.spec.faults import Fault
from stormgpu.spec.gpus import PARTITIONS, GpuNames
from stormgpu.spec.workload import Bypass, Split, Taint, Topology

Amounts = tuple[tuple[str, int], ...]


class PodSet(msgspec.Struct, frozen=True, kw_only=True):
    """Pods of a job that ask for the same. The amounts are for each."""

    name: str
    pods: int
    gpus: int
    cpu_milli: int
    memory_bytes: int
    resources: Amounts = ()
    gpu_share: float | None = None


class Submit(msgspec.Struct, frozen=True, kw_only=True, tag_field="op", tag="submit"):
    """One job. `gpus` is for all its pods together; CPU and memory are for each pod."""

    # For a lockstep job and one that waits for others, the earliest time.
    at_s: float
    job: str
    load: str
    tenant: str
    priority: str | None = None
    kind: str = "Job"
    pods: int = 1
    gpus: int = 1
    cpu_milli: int = 0
    memory_bytes: int = 0
    # In place of `gpus`, each pod's share of one, or the MIG profile that it claims.
    gpu_share: float | None = None
    partition: str | None = None
    # What else each pod asks for.
    resources: Amounts = ()
    # Which of the plan's templates it is made from. The amounts above are then those of its largest pods.
    template: str | None = None
    pod_sets: tuple[PodSet, ...] = ()
    # Some of its pods are made only once others run.
    staged: bool = False
    # How many pods its template lets it lose, and how many must succeed.
    retries: int | None = None
    successes_needed: int | None = None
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
    # In a replay: the recorded job, and the nodes that it prefers for having had them.
    origin: str | None = None
    was_on: tuple[str, ...] = ()
    # Of its run time, what one that was running has for getting onto those. It ends no later for taking some of that.
    head_start_s: float = 0.0
    # The `affinity` and `tolerations` of its pods.
    placement: dict[str, Any] | None = None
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
        return max(each.gpus for each in self.pod_sets) if self.pod_sets else self.gpus // self.pods

    @property
    def gpu_part(self) -> float:
        """How much of a GPU each pod takes, if that is a share or a partition."""
        return 1 / len(PARTITIONS[self.partition][1]) if self.partition else self.gpu_share or 0

    def parts(self) -> list["Submit"]:
        """Each of its pod sets, as a job of like pods."""
        return [
            msgspec.structs.replace(
                self,
                pods=each.pods,
                min_pods=self.min_pods and min(self.min_pods, each.pods),
                gpus=each.pods * each.gpus,
                cpu_milli=each.cpu_milli,
                memory_bytes=each.memory_bytes,
                resources=each.resources,
                gpu_share=each.gpu_share,
                pod_sets=(),
            )
            for each in self.pod_sets
        ] or [self]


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
    split: Split | None = None
    gpu: GpuNames = GpuNames()
    # Those of its pool, as pairs, so that nodes of one sort can be counted.
    labels: tuple[tuple[str, str], ...] = ()
    taints: tuple[Taint, ...] = ()
    resources: tuple[tuple[str, int], ...] = ()
    # On a user's cluster: whether the run's pods can go there, and whether others' pods must be spared there.
    usable: bool = True
    occupied: bool = False
