"""kube-scheduler with Dynamic Resource Allocation."""

from stormgpu.kube.resources import CLAIM_TEMPLATES, CLAIMS, SLICES, TAINT_RULES
from stormgpu.schedulers.kube import KUBE
from stormgpu.spec import shipped
from stormgpu.spec.schedulers import Scheduler

DRA = Scheduler(
    name="dra",
    title="DRA",
    adapter="stormgpu.schedulers.dra.adapter:Dra",
    analysis=shipped.SCHEDULERS / "dra",
    lacks={
        **{feature: instead for feature, instead in KUBE.lacks.items() if feature != "device topology"},
        "preemption": "kube-scheduler evicts nothing to free a device, so priorities only order the queue",
        "bypass": "only kube-scheduler allocates a claim, so a pod that names its node would get no device",
        "usage metrics": "kube-scheduler has no metric of claimed devices",
    },
    oldest_minor=34,
    recorded=(SLICES, CLAIMS, CLAIM_TEMPLATES, TAINT_RULES),
    gpu_resources=("nvidia.com/gpu",),
)
