"""Kueue in front of kube-scheduler."""

from stormgpu.schedulers.kueue import resources as r
from stormgpu.schedulers.kueue.replay import KueueQueues
from stormgpu.schedulers.kueue.settings import SECTION
from stormgpu.spec import shipped
from stormgpu.spec.programs import Program
from stormgpu.spec.schedulers import Marks, Scheduler

_ANNOTATIONS = """
    is-group-workload job-min-parallelism podset-preferred-topology podset-required-topology elastic-job
    job-completions-equal-parallelism
""".split()  # noqa: SIM905
_RECORDED = r.WORKLOADS, r.CLUSTER_QUEUES, r.LOCAL_QUEUES, r.COHORTS, r.FLAVORS, r.TOPOLOGIES

KUEUE = Scheduler(
    name="kueue",
    title="Kueue",
    adapter="stormgpu.schedulers.kueue.adapter:Kueue",
    analysis=shipped.SCHEDULERS / "kueue",
    lacks={
        "device topology": "a pod gets any GPUs of its node",
        "max_wait": "it is only judged",
    },
    section=SECTION,
    recorded_queues=KueueQueues(),
    marks=Marks(
        queue=(f"{r.GROUP}/queue-name",),
        priority=(f"{r.GROUP}/priority-class",),
        min_pods=f"{r.GROUP}/job-min-parallelism",
    ),
    programs=(Program("kueue", ("c1f6bfd2.kueue.x-k8s.io", "kueue"), config_map="kueue-manager-config"),),
    version="v0.19.2",
    resources=(*_RECORDED, r.ADMISSION_CHECKS, r.WORKLOAD_PRIORITIES),
    group=r.WORKLOADS,
    recorded=_RECORDED,
    finalizer=f"{r.GROUP}/",
    kept_fields="stormgpu.schedulers.kueue.fields:KEPT",
    kept_annotations=tuple(f"{r.GROUP}/{name}" for name in _ANNOTATIONS),
)
