"""kube-scheduler with its own gangs, as Kubernetes 1.37 has them."""

from stormgpu.schedulers.kube import KUBE
from stormgpu.spec import shipped
from stormgpu.spec.resource import Resource
from stormgpu.spec.schedulers import Scheduler

POD_GROUPS = Resource("PodGroup", "scheduling.k8s.io/v1beta1", "podgroups")

KUBE_GANG = Scheduler(
    name="kube-gang",
    title="kube-scheduler's gangs",
    adapter="stormgpu.schedulers.kube_gang.adapter:KubeGang",
    analysis=shipped.SCHEDULERS / "kube-gang",
    lacks={feature: instead for feature, instead in KUBE.lacks.items() if feature not in ("gangs", "min_pods")},
    kubernetes="1.37",
    oldest_minor=37,
    resources=(POD_GROUPS,),
    recorded=(POD_GROUPS,),
    kept_fields="stormgpu.schedulers.kube_gang.fields:KEPT",
)
