"""What a job's pod needs to run on a real node, and the user's changes to it."""

import copy

from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.kube.merge import merged
from stormgpu.kube.selectors import Requirement
from stormgpu.plan.operations import Submit
from stormgpu.spec.site import PodSettings
from stormgpu.spec.workload import Load
from stormgpu.workloads.paths import made, mappings

IMAGE = "docker.io/library/busybox:1.37.0"
# A shell that is process 1 ignores SIGTERM unless it traps it, and runs no trap while a command is in the foreground.
SLEEP = 'trap \'sleep "$2"; exit 143\' TERM; sleep "$1" & wait $!; exit "$3"'
_NOBODY = 65534
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def tolerations(settings: PodSettings, gpu: str = labels.GPU) -> list[Json]:
    usual = [{"key": key, "operator": "Exists", "effect": "NoSchedule"} for key in dict.fromkeys((labels.GPU, gpu))]
    return usual if settings.tolerations is None else list(settings.tolerations)


def limit(template: Json, job: Submit, load: Load) -> None:
    """A pod that requests no CPU or memory gets no limit on it, which the API server would make its request."""
    limits = {}
    if load.cpu_limit_milli and job.cpu_milli:
        limits["cpu"] = f"{max(load.cpu_limit_milli, job.cpu_milli)}m"
    if load.memory_limit_bytes and job.memory_bytes:
        limits["memory"] = str(max(load.memory_limit_bytes, job.memory_bytes))
    if others := {name: str(amount) for name, amount in job.resources}:
        template["spec"]["containers"][0]["resources"]["requests"].update(others)
    if limits := limits | others:
        template["spec"]["containers"][0]["resources"].setdefault("limits", {}).update(limits)


def make_runnable(template: Json, job: Submit, lifetime_s: int, *, openshift: bool) -> None:
    """A job that is to run for ever ends after `lifetime_s`, so that an abandoned run drains."""
    seconds = lifetime_s if job.runtime_s is None else job.runtime_s
    spec = template["spec"]
    arguments = [f"{seconds:.3f}", f"{job.shutdown_s:.3f}", str(int(job.fails))]
    spec["containers"][0] |= {"image": IMAGE, "command": ["sh", "-c", SLEEP, "work", *arguments]}
    if not openshift:  # There the namespace's range decides, and a fixed UID is refused.
        spec["securityContext"] = {**spec["securityContext"], "runAsUser": _NOBODY}


def customised(template: Json, job: Submit, settings: PodSettings, lifetime_s: int, gpu: str) -> Json:
    """The user's patch cannot take away the labels by which a pod is found again."""
    spec, work = template["spec"], template["spec"]["containers"][0]
    work |= {"image": settings.image} if settings.image else {}
    if settings.command:
        seconds = lifetime_s if job.runtime_s is None else job.runtime_s
        work |= {"command": settings.command, "env": [{"name": "STORMGPU_RUNTIME_SECONDS", "value": f"{seconds:.3f}"}]}
    spec |= {"runtimeClassName": settings.runtime_class} if settings.runtime_class else {}
    if patch := copy.deepcopy(settings.patch):
        containers = {"work": work}
        for each in patch.get("spec", {}).pop("containers", []):
            env = [*containers.get(each["name"], {}).get("env", []), *(each.get("env") or [])]
            containers[each["name"]] = merged(containers.get(each["name"], {}), each | ({"env": env} if env else {}))
        spec["containers"] = list(containers.values())
        template = merged(merged(template, patch), {"metadata": template["metadata"]})
    template["spec"]["tolerations"] = tolerations(settings, gpu)
    return template


def place(template: Json, placement: Json) -> None:
    """As a recorded pod was. A load's own `model` comes first."""
    spec = template["spec"]
    spec["affinity"] = merged(placement.get("affinity", {}), spec.get("affinity", {}))
    spec["tolerations"] = [*spec.get("tolerations", ()), *placement.get("tolerations", ())]


def confine(template: Json, requirements: list[Requirement]) -> None:
    if requirements:
        required = made(template, f"spec.affinity.nodeAffinity.{_REQUIRED}")
        required["nodeSelectorTerms"] = [
            term | {"matchExpressions": [*mappings(term, "matchExpressions"), *requirements]}
            for term in mappings(required, "nodeSelectorTerms") or [{}]
        ]
