"""How each kind of job gets its PodGroup."""

from collections import Counter

from stormgpu.kube.api import Json
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.volcano.vcjob import VCJOB
from stormgpu.workloads.job import JOB
from stormgpu.workloads.jobset import JOBSET
from stormgpu.workloads.kind import JobKind
from stormgpu.workloads.paths import made, put
from stormgpu.workloads.rayjob import RAYJOB
from stormgpu.workloads.trainjob import TRAINJOB

QUEUE_NAME = "scheduling.volcano.sh/queue-name"
_GROUP_NAME = "scheduling.k8s.io/group-name"
# By operator, what has it make PodGroups.
CONFIGS: dict[str, Json] = {
    "kuberay": {"batchScheduler": "volcano"},
    "lws": {"gangSchedulingManagement": {"schedulerProvider": "volcano"}},
}


def adopt(kind: JobKind, body: Json, queue: str, priority: str | None, gang: int) -> None:
    for each in kind.declared(body):
        marks = made(each.template, "metadata.annotations")
        marks.pop(_GROUP_NAME, None)
        marks |= {_GROUP_NAME: body["metadata"]["name"]} if kind is JOBSET else {}
    annotations = made(body, "metadata.annotations")
    annotations[QUEUE_NAME] = queue
    if kind is VCJOB:
        body["spec"] |= {
            "schedulerName": "volcano",
            "queue": queue,
            **({"priorityClassName": priority} if priority else {}),
        }
    elif kind is JOB and gang > 1:
        annotations["scheduling.volcano.sh/group-min-member"] = str(gang)
    elif kind is RAYJOB:
        body["metadata"]["labels"] |= {
            "volcano.sh/queue-name": queue,
            **({"ray.io/priority-class-name": priority} if priority else {}),
        }
    elif kind is TRAINJOB:
        put(body, "runtime.spec.podGroupPolicy", {"volcano": made(body, "runtime.spec.podGroupPolicy.volcano")})
        made(body, "runtime.spec.template.metadata.annotations")[QUEUE_NAME] = queue


def pod_group(job: Submit, gpu: str, queue: str, priority: str | None, gang: int) -> Json:
    """The spec of one for a JobSet, for which nothing else makes any."""
    least: Counter[str] = Counter()
    left = gang
    for each in job.pod_sets:
        pods, left = min(left, each.pods), max(0, left - each.pods)
        asked = {gpu: each.gpus, "cpu": each.cpu_milli, "memory": each.memory_bytes, **dict(each.resources)}
        least += Counter({name: pods * amount for name, amount in asked.items()})
    amounts = {name: f"{amount}m" if name == "cpu" else str(amount) for name, amount in least.items()}
    return {
        "queue": queue,
        "minMember": gang,
        "minResources": amounts,
        **({"priorityClassName": priority} if priority else {}),
    }
