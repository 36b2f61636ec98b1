"""KAI, which groups a job's pods once they exist, and binds them through a program of its own."""

from stormgpu.schedulers.kai import resources as r
from stormgpu.schedulers.kai.replay import KaiQueues
from stormgpu.schedulers.kai.settings import SECTION
from stormgpu.spec import shipped
from stormgpu.spec.programs import Program, Unelected
from stormgpu.spec.schedulers import Marks, Scheduler

_IMAGES = "kai-scheduler/"

KAI = Scheduler(
    name="kai",
    title="KAI",
    adapter="stormgpu.schedulers.kai.adapter:Kai",
    analysis=shipped.SCHEDULERS / "kai",
    lacks={
        "preemption across tenants": "they order and preempt only within a tenant's queue",
        "lend": "a queue lends all that it does not use",
        "cohorts": "every queue borrows from the whole cluster",
        "strict": "a job that fits passes one that does not",
        "admission checks": "no job is held",
        "max_wait": "no room is kept for a job that has waited long",
        "GPUs by DRA": "it sees only the GPUs that a node advertises, and simulated nodes advertise theirs",
        "device topology": "a pod gets any GPUs of its node",
        "usage metrics": "its queue controller reports that, and the lab runs none",
    },
    section=SECTION,
    recorded_queues=KaiQueues(),
    marks=Marks(
        queue=("kai.scheduler/queue",),
        priority=("priorityClassName",),
        min_pods="kai.scheduler/batch-min-member",
        one_by_one=True,
        gpu_share="gpu-fraction",
        gpu_memory="gpu-memory",
    ),
    programs=(
        Program(
            "kai-scheduler",
            ("kai-scheduler",),
            Unelected("kai-scheduler-default"),
            config_map="kai-scheduler-default",
        ),
        Program("kai-binder", ("2ad35f9c.kai.scheduler",), Unelected("binder", _IMAGES), elects_in_lab=False),
        Program("kai-podgrouper", ("54dff599.kai.scheduler",), Unelected("pod-grouper", _IMAGES), elects_in_lab=False),
    ),
    version="v0.16.9",
    resources=(r.POD_GROUPS, r.QUEUES, r.BIND_REQUESTS, r.TOPOLOGIES),
    group=r.POD_GROUPS,
    recorded=(r.POD_GROUPS, r.QUEUES),
    kept_fields="stormgpu.schedulers.kai.fields:KEPT",
    kept_annotations=(
        "pod-group-name",
        "gpu-fraction",
        "gpu-fraction-num-devices",
        "gpu-memory",
        "kai.scheduler/batch-min-member",
        "evictor-action-type",
        "evictor-pod-group-name",
        "evictor-pod-group-namespace",
    ),
    counts_pods=False,
    gpu_resources=("nvidia.com/gpu", "amd.com/gpu"),
)
