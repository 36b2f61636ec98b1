"""The pod of a job, the same under every scheduler. It satisfies the `restricted` Pod Security level."""

from stormgpu import clock
from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.spec.gpus import GpuNames
from stormgpu.workloads.kind import SIMULATED_IMAGE

# The node label of each topology that spans a job's pods, widest first.
LEVELS = {"rack": labels.RACK, "node": labels.HOSTNAME}
# Simulated nodes pull nothing.
_POD_SECURITY = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
_CONTAINER_SECURITY = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def pod_template(job: Submit, run_id: str, gpu: GpuNames) -> Json:
    behaviour = {
        labels.RUNTIME: job.runtime_s and max(0.0, job.runtime_s - job.head_start_s),
        labels.NOT_BEFORE: round(clock.unix() + job.head_start_s, 3) if job.head_start_s else None,
        labels.SHUTDOWN: job.shutdown_s or None,
        labels.EXIT_CODE: 1 if job.fails else None,
        labels.UTILIZATION: None if job.utilization is None else round(100 * job.utilization, 3),
        labels.GANG_SIZE: job.needed_pods if job.pods > 1 else None,
    }
    requests = {}
    if job.cpu_milli:
        requests["cpu"] = f"{job.cpu_milli}m"
    if job.memory_bytes:
        requests["memory"] = str(job.memory_bytes)
    limits = {gpu.resource: str(job.gpus_each)} if job.gpus else {}
    container = {
        "name": "work",
        "image": SIMULATED_IMAGE,
        "resources": {"requests": requests | limits, "limits": limits},
        "securityContext": _CONTAINER_SECURITY,
    }
    spec: Json = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": job.grace_s,
        "securityContext": _POD_SECURITY,
        "containers": [container],
    }
    if job.models:
        terms = [{"matchExpressions": [{"key": gpu.model_label, "operator": "In", "values": job.models}]}]
        spec["affinity"] = {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
        }
    if job.was_on:
        term = {"matchExpressions": [{"key": labels.HOSTNAME, "operator": "In", "values": job.was_on}]}
        affinity = spec.setdefault("affinity", {}).setdefault("nodeAffinity", {})
        affinity["preferredDuringSchedulingIgnoredDuringExecution"] = [{"weight": 100, "preference": term}]
    metadata = {
        "labels": {labels.RUN: run_id, labels.JOB: job.job, labels.TENANT: job.tenant},
        "annotations": {key: str(value) for key, value in behaviour.items() if value is not None},
    }
    return {"metadata": metadata, "spec": spec}


def keep_together(template: Json, job: Submit) -> Json:
    """Makes the job's pods follow the first into its rack, or onto its node, if the job asks for that."""
    if key := LEVELS.get(job.topology or ""):
        term = {"labelSelector": {"matchLabels": {labels.JOB: job.job}}, "topologyKey": key}
        affinity = template["spec"].setdefault("affinity", {})
        affinity["podAffinity"] = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    return template


def pinned(plan: Plan) -> dict[str, str]:
    """The node of each job that bypasses the scheduler: the first that such jobs have not filled, round after round."""
    nodes = plan.nodes or plan.later_nodes
    room, pins = {node.name: node.gpus for node in nodes}, {}
    for job in (job for job in plan.jobs() if job.bypass == "scheduler"):
        able = [node for node in nodes if not job.models or node.model in job.models] or nodes
        if all(room[node.name] < job.gpus for node in able):
            room |= {node.name: node.gpus for node in able}
        pins[job.job] = next((node for node in able if room[node.name] >= job.gpus), able[0]).name
        room[pins[job.job]] -= job.gpus
    return pins
