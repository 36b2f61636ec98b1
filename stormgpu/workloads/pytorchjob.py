"""PyTorchJob, of Kubeflow's older operator. That one's webhook cannot be kept to loopback, so no lab runs it."""

from stormgpu.spec.resource import Resource
from stormgpu.workloads.kind import JobKind, PodSets


class _PyTorchJob(JobKind):
    resource = Resource("PyTorchJob", "kubeflow.org/v1", "pytorchjobs")
    pod_sets = tuple(
        PodSets(f"spec.pytorchReplicaSpecs.{role}", ("template",), role.lower(), counts=("replicas",))
        for role in ("Master", "Worker")
    )
    successes, failures = ("Succeeded",), ("Failed",)
    suspend = "spec.runPolicy.suspend"
    runs_in_lab = False
    recorded = True


PYTORCHJOB = _PyTorchJob()
