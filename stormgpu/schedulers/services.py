"""A service as a Deployment of the scheduler's own bare pods, and its HorizontalPodAutoscaler."""

from collections.abc import Iterator

from stormgpu.kube import labels
from stormgpu.kube.resources import AUTOSCALERS, DEPLOYMENTS
from stormgpu.plan.jobs import replica_of
from stormgpu.schedulers.adapter import Adapter, Object
from stormgpu.spec.serving import Service


def objects(adapter: Adapter, service: Service) -> Iterator[Object]:
    _, pod = adapter.manifest(replica_of(service))
    selector = {labels.SERVICE: service.name}
    behaviour = {
        labels.STARTUP: service.startup_s or None,
        labels.CRASH_AFTER: service.crash and service.crash.after_s,
        labels.CRASHES: service.crash and service.crash.times,
    }
    template = {
        "metadata": {
            "labels": {key: value for key, value in pod["metadata"]["labels"].items() if key != labels.JOB} | selector,
            "annotations": pod["metadata"]["annotations"]
            | {key: str(value) for key, value in behaviour.items() if value is not None},
        },
        "spec": pod["spec"] | {"restartPolicy": "Always"},
    }
    metadata = adapter.metadata(service.name, adapter.namespaces[service.tenant], selector)
    spec = {"replicas": service.replicas, "selector": {"matchLabels": selector}, "template": template}
    yield DEPLOYMENTS, {"metadata": metadata, "spec": spec}
    if scale := service.autoscale:
        target = {"type": "AverageValue", "averageValue": f"{round(scale.target * 1000)}m"}
        spec = {
            "scaleTargetRef": DEPLOYMENTS.typed({"name": service.name}),
            "minReplicas": scale.min,
            "maxReplicas": scale.max,
            "metrics": [{"type": "External", "external": {"metric": {"name": service.name}, "target": target}}],
            **({"behavior": scale.behavior} if scale.behavior else {}),
        }
        yield AUTOSCALERS, {"metadata": metadata, "spec": spec}
