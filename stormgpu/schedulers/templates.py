"""Jobs that are made from a user's template: its pods, with what the scheduler and the simulated nodes need added."""

import copy
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.kube.resources import RUNTIME_CLASSES, SERVICE_ACCOUNTS, Resource
from stormgpu.plan.operations import Submit
from stormgpu.plan.templates import JobTemplate
from stormgpu.schedulers.containers import confine
from stormgpu.workloads.kind import Declared
from stormgpu.workloads.paths import at, made, mappings, put

_PREPARING_S = 1
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_OF_THE_WORK = labels.GANG_SIZE, labels.EXIT_CODE, labels.CHECKPOINT, labels.RESUME


def stamped(template: JobTemplate, job: Submit, our_pod: Callable[[Submit], Json]) -> Json:
    """`our_pod` gives the pod that a job of like pods would have."""
    kind, body = template.kind, copy.deepcopy(template.body)
    declared = kind.declared(body)
    gang = sum(each.pods for each in declared if each.role != "prepares")
    # Two pod sets may share their template.
    for each, sizes in {id(pair[0].template): pair for pair in zip(declared, job.pod_sets, strict=True)}.values():
        ours = our_pod(replace(job, gpus=job.pods * sizes.gpus, gpu_share=sizes.gpu_share, pod_sets=()))
        marks = ours["metadata"]["annotations"]
        if each.role == "prepares":
            marks = {key: value for key, value in marks.items() if key not in _OF_THE_WORK} | {
                labels.RUNTIME: str(_PREPARING_S)
            }
        elif marks.pop(labels.GANG_SIZE, None) and not job.min_pods:
            marks[labels.GANG_SIZE] = str(gang)
        marks |= {labels.STAYS: kind.exits(body, each)} if each.role == "stays" else {}
        made(each.template, "metadata.annotations").update(marks)
        for owner in (body, each.template):
            made(owner, "metadata.labels").update(ours["metadata"]["labels"])
        _overlay(each, ours["spec"], ranked=bool(template.priority_class))
    return body


def _overlay(declared: Declared, ours: Json, *, ranked: bool) -> None:
    spec = declared.template["spec"]
    keys = "schedulerName", "schedulingGroup", *(() if ranked else ["priorityClassName"])
    spec |= {key: ours[key] for key in keys if key in ours}
    if terms := at(ours, f"affinity.nodeAffinity.{_REQUIRED}.nodeSelectorTerms"):
        confine(declared.template, terms[0]["matchExpressions"])
    for path in (
        f"affinity.podAffinity.{_REQUIRED}",
        f"affinity.nodeAffinity.{_REQUIRED.replace('required', 'preferred')}",
    ):
        if terms := at(ours, path):
            put(spec, path, [*mappings(spec, path), *terms])
    if "resourceClaims" in ours and not spec.get("resourceClaims"):
        spec["resourceClaims"] = ours["resourceClaims"]
        for container in (*mappings(spec, "initContainers"), *spec["containers"]):
            asked = [made(container, f"resources.{side}").pop(labels.GPU, None) for side in ("requests", "limits")]
            container["resources"] |= (
                {"claims": [{"name": each["name"]} for each in ours["resourceClaims"]]} if any(asked) else {}
            )


def named_by(template: JobTemplate, namespace: str) -> Iterator[tuple[Resource, Json]]:
    """What its pods name, and would be refused without, though it has no bearing on where they go."""
    for spec in (each.template["spec"] for each in template.kind.declared(template.body)):
        if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
            yield SERVICE_ACCOUNTS, {"metadata": {"name": str(account), "namespace": namespace}}
        if runtime := spec.get("runtimeClassName"):
            yield RUNTIME_CLASSES, {"metadata": {"name": str(runtime)}, "handler": "simulated"}
