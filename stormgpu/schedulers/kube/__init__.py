"""The stock kube-scheduler, on which every other builds."""

from stormgpu.kube.resources import QUOTAS
from stormgpu.spec import shipped
from stormgpu.spec.schedulers import Scheduler

KUBE = Scheduler(
    name="kube",
    title="kube-scheduler",
    adapter="stormgpu.schedulers.kube.adapter:Kube",
    analysis=shipped.SCHEDULERS / "kube",
    lacks={
        "gangs": "their pods are placed one by one",
        "borrow": "all that a tenant may borrow counts as its own quota, and nothing is reclaimed",
        "lend": "no GPUs are kept for a tenant",
        "weight": "they are ignored",
        "cohorts": "they are ignored",
        "strict": "a job that fits passes one that does not",
        "admission checks": "no job is held",
        "min_pods": "all pods are asked for",
        "device topology": "a pod gets any GPUs of its node",
        "max_wait": "it is only judged",
        "opt-in": "kube-scheduler serves every namespace",
    },
    recorded=(QUOTAS,),
)
