"""What a plan's jobs add up to, found in one pass without keeping them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from stormgpu.plan.operations import Submit

_POD_KINDS = 1000


class JobShape(NamedTuple):
    """What a scheduler must be prepared for before such a job arrives."""

    tenant: str
    priority: str | None
    kind: str
    gang: bool
    gpus_each: int
    models: tuple[str, ...]
    topology: str | None
    bypass: str | None
    gpu_share: float | None
    partition: str | None


@dataclass
class Demand:
    jobs: int = 0
    pods: int = 0
    gpus: int = 0
    # Of the jobs that end; the others' GPUs are in `gpus_forever`.
    gpu_seconds: float = 0.0
    gpus_forever: int = 0
    endless: bool = False
    failing: int = 0
    first_s: float = 0.0
    last_s: float = 0.0
    longest_s: float = 0.0

    def add(self, job: Submit) -> None:
        if not self.jobs:
            self.first_s = job.at_s
        self.last_s = job.at_s
        self.jobs += 1
        self.pods += job.pods
        self.gpus += job.gpus
        self.failing += job.fails
        if job.runtime_s is None:
            self.gpus_forever += job.gpus
            self.endless = True
        else:
            self.gpu_seconds += (job.gpus or job.pods * job.gpu_part) * job.runtime_s
            self.longest_s = max(self.longest_s, job.runtime_s)


@dataclass
class Survey:
    total: Demand = field(default_factory=Demand)
    loads: dict[str, Demand] = field(default_factory=dict)
    tenants: dict[str, Demand] = field(default_factory=dict)
    priorities: set[str] = field(default_factory=set)
    shapes: set[JobShape] = field(default_factory=set)
    # By load and size, the first such job and the pods of all. Sizes that are drawn have no end, so these have.
    pod_kinds: dict[tuple[object, ...], tuple[Submit, int]] = field(default_factory=dict)
    # By tenant, the numbers of pods that its jobs may run with.
    job_sizes: dict[str, set[int]] = field(default_factory=dict)
    # By what else pods ask for, how much of it the jobs that end hold for how long.
    resource_seconds: dict[str, float] = field(default_factory=dict)
    # By template, tenant and priority, the first such job.
    samples: dict[tuple[str, str, str | None], Submit] = field(default_factory=dict)
    lockstep: bool = False
    # Only of the jobs that faults name.
    pods_of_job: dict[str, int] = field(default_factory=dict)

    def add(self, job: Submit, named_jobs: Collection[str]) -> None:
        self.total.add(job)
        for demands, key in ((self.loads, job.load), (self.tenants, job.tenant)):
            if key not in demands:
                demands[key] = Demand()
            demands[key].add(job)
        for part in job.parts():
            self.add_pods(part, part.pods, job)
            for name, amount in part.resources:
                held = amount * part.pods * (job.runtime_s or 0)
                self.resource_seconds[name] = self.resource_seconds.get(name, 0) + held
        if job.template:
            self.samples.setdefault((job.template, job.tenant, job.priority), job)
        self.lockstep |= job.lockstep
        if job.job in named_jobs:
            self.pods_of_job[job.job] = job.pods

    def add_pods(self, job: Submit, count: int, whole: Submit | None = None) -> None:
        """Those of a pod set of a `whole` job, or the replicas of a service."""
        whole = whole or job
        self.job_sizes.setdefault(job.tenant, set()).update((whole.pods, whole.needed_pods))
        self.shapes.add(
            JobShape(
                job.tenant,
                job.priority,
                job.kind,
                whole.pods > 1,
                job.gpus_each,
                job.models,
                job.topology,
                job.bypass,
                job.gpu_share,
                job.partition,
            )
        )
        kind = job.load, job.gpus_each, job.cpu_milli, job.memory_bytes, job.models, job.resources, job.gpu_share
        if kind in self.pod_kinds or len(self.pod_kinds) < _POD_KINDS:
            first, pods = self.pod_kinds.get(kind, (job, 0))
            self.pod_kinds[kind] = first, pods + count
        if job.priority:
            self.priorities.add(job.priority)
