"""Volcano, with its own jobs and its own binder."""

from stormgpu.schedulers.volcano import resources as r
from stormgpu.schedulers.volcano.replay import VolcanoQueues
from stormgpu.schedulers.volcano.settings import SECTION
from stormgpu.schedulers.volcano.vcjob import VCJOB
from stormgpu.spec import shipped
from stormgpu.spec.programs import Program, Unelected
from stormgpu.spec.schedulers import Marks, Scheduler

VOLCANO = Scheduler(
    name="volcano",
    title="Volcano",
    adapter="stormgpu.schedulers.volcano.adapter:Volcano",
    analysis=shipped.SCHEDULERS / "volcano",
    lacks={
        "preemption across tenants": "they order and preempt only within a tenant's queue",
        "cohorts": "every queue borrows from the whole cluster",
        "strict": "a job that fits passes one that does not",
        "admission checks": "no job is held",
        "pod_retries": "a job that loses a pod restarts whole",
        "GPUs by DRA": "it sees only the GPUs that a node advertises, and simulated nodes advertise theirs",
        "device topology": "a pod gets any GPUs of its node",
    },
    section=SECTION,
    recorded_queues=VolcanoQueues(),
    marks=Marks(
        queue=("scheduling.volcano.sh/queue-name", "volcano.sh/queue-name"),
        priority=("ray.io/priority-class-name",),
        min_pods="scheduling.volcano.sh/group-min-member",
        one_by_one=True,
    ),
    programs=(
        Program(
            "volcano-scheduler",
            ("volcano", "volcano-scheduler"),
            Unelected("volcano-scheduler", by_flag=True),
            config_map="volcano-scheduler-configmap",
        ),
        Program(
            "volcano-controller",
            ("vc-controller-manager", "volcano-controller"),
            Unelected("volcano-controller", by_flag=True),
        ),
    ),
    version="v1.15.1",
    resources=(r.POD_GROUPS, r.QUEUES, r.HYPER_NODES, r.VOLCANO_JOBS),
    job=VCJOB,
    group=r.POD_GROUPS,
    recorded=(r.POD_GROUPS, r.QUEUES),
    finalizer="volcano.sh/",
    kept_fields="stormgpu.schedulers.volcano.fields:KEPT",
    kept_annotations=(
        "scheduling.volcano.sh/queue-name",
        "sla-waiting-time",
        "volcano.sh/task-index",
        "volcano.sh/preemptable",
    ),
    # It ignores the pods in a queue's capability.
    counts_pods=False,
)
