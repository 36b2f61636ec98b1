"""RayJob: a Ray cluster that is made for one job, which a submitter hands to its head."""

from collections.abc import Callable, Iterator, Sequence

from stormgpu.spec.programs import GoModule, Program
from stormgpu.spec.resource import Resource
from stormgpu.workloads.kind import Declared, JobKind, PodSets
from stormgpu.workloads.operator import Operator, Outcomes, Wiring
from stormgpu.workloads.paths import Json, at, count, made, mappings, put, taken

_RAYJOBS = Resource("RayJob", "ray.io/v1", "rayjobs")
_HEAD, _WORKERS = "spec.rayClusterSpec.headGroupSpec", "spec.rayClusterSpec.workerGroupSpecs"
_SUBMITTER = "ray-job-submitter"
# What KubeRay gives a submitter that has no template.
_SUBMITTER_ASKS = {"requests": {"cpu": "500m", "memory": "200Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}


def _dashboard(url: str, outcomes: Outcomes) -> tuple[int, object]:
    name, _, action = url.partition("/api/jobs/")[2].partition("/")
    if action == "stop":
        return 200, {"stopped": True}
    return 200, {"submission_id": name, "status": (outcomes(name) or "running").upper()}


class _KubeRay(Operator):
    def tuned(self, duration: Callable[[str], str], qps: int | None) -> Json:
        return {"enableLeaderElection": True, **({"qps": qps, "burst": qps, "reconcileConcurrency": 16} if qps else {})}

    def wired(self, wiring: Wiring) -> Json:
        return {"metricsAddr": "0", "probeAddr": "0", "leaderElectionNamespace": wiring.lease_namespace}


OPERATOR = _KubeRay(
    name="kuberay",
    title="KubeRay",
    version="v1.7.0",
    programs=(Program("kuberay", ("ray-operator-leader",)),),
    recorded=(_RAYJOBS,),
    module=GoModule(
        "github.com/ray-project/kuberay/ray-operator", {"kuberay": ""}, ("config/crd/bases/*.yaml",), minutes=3
    ),
    config={"apiVersion": "config.ray.io/v1alpha1"},
    fixed_timers={"leader_lease": 15, "leader_renew_deadline": 10, "leader_retry": 2},
    has_webhooks=False,
    answer=_dashboard,
)


def _mode(body: Json) -> str:
    return str(at(body, "spec.submissionMode") or "K8sJobMode")


class _RayJob(JobKind):
    resource = _RAYJOBS
    pod_sets = (
        PodSets(_HEAD, ("template",), "head", role="stays"),
        PodSets(f"{_WORKERS}[]", ("template",), named_by="groupName", counts=("replicas", "numOfHosts"), role="stays"),
        PodSets("spec", ("submitterPodTemplate",), "submitter"),
    )
    state = "status.jobDeploymentStatus"
    successes, failures = ("Complete",), ("Failed", "ValidationFailed")
    suspend = "spec.suspend"
    deadline = "spec.activeDeadlineSeconds"
    restarts = "status.failed"
    operators = (OPERATOR,)
    recorded = True
    longest_name = 47

    def settle(self, body: Json, manifests: Sequence[Json]) -> Iterator[str]:
        spec, head = made(body, "spec"), mappings(body, f"{_HEAD}.template.spec.containers")
        if spec.get("clusterSelector") or not head:
            raise ValueError("it has no pods of its own; give it a `rayClusterSpec` with a head")
        for group in mappings(body, _WORKERS):
            wanted = max(count(group, "replicas", 0), count(group, "minReplicas", 0))
            group["replicas"] = 0 if group.get("suspend") else min(wanted, count(group, "maxReplicas", wanted))
        lingers = [spec.pop(key, None) for key in ("ttlSecondsAfterFinished", "deletionStrategy")]
        if any(lingers) or not spec.get("shutdownAfterJobFinishes"):
            yield "its cluster is shut down as soon as its work is done"
        spec["shutdownAfterJobFinishes"] = True
        if taken(body, "spec.preRunningDeadlineSeconds"):
            yield "its preRunningDeadlineSeconds is left out"
        if at(body, "spec.rayClusterSpec.enableInTreeAutoscaling"):
            yield "no autoscaler runs, so each worker group keeps its `replicas`"
        if _mode(body) != "K8sJobMode":
            taken(body, "spec.submitterPodTemplate")
        elif not spec.get("submitterPodTemplate"):
            submitter = {"name": _SUBMITTER, "image": head[0].get("image"), "resources": _SUBMITTER_ASKS}
            put(spec, "submitterPodTemplate.spec", {"restartPolicy": "Never", "containers": [submitter]})

    def late(self, body: Json) -> list[str]:
        return ["submitter"]

    def retries(self, body: Json) -> int | None:
        lost = {"K8sJobMode": count(body, "spec.submitterConfig.backoffLimit", 2), "SidecarMode": 0}.get(_mode(body))
        return None if lost is None else (1 + lost) * (1 + count(body, "spec.backoffLimit", 0)) - 1

    def exits(self, body: Json, declared: Declared) -> str:
        return _SUBMITTER if _mode(body) == "SidecarMode" and declared.name == "head" else ""

    def name(self, body: Json, name: str) -> None:
        body["metadata"]["name"] = body["spec"]["jobId"] = name


RAYJOB = _RayJob()
