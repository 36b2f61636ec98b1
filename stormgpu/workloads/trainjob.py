"""TrainJob: a JobSet that Kubeflow Trainer makes from a runtime.

A settled one holds its runtime under `runtime`, so that its pods can be read and changed in one place.
"""

import copy
from collections.abc import Iterator, Sequence

from stormgpu.spec.programs import GoModule, Program
from stormgpu.spec.resource import Resource
from stormgpu.workloads import jobset
from stormgpu.workloads.jobset import JOBSET
from stormgpu.workloads.kind import Declared, JobKind
from stormgpu.workloads.operator import Operator, Wiring
from stormgpu.workloads.paths import Json, at, count, made, mappings, put, taken

_VERSION = "trainer.kubeflow.org/v1alpha1"
_TRAINJOBS = Resource("TrainJob", _VERSION, "trainjobs")
_STEP = "trainer.kubeflow.org/trainjob-ancestor-step"


class _Trainer(Operator):
    def wired(self, wiring: Wiring) -> Json:
        """It looks for its certificate under TMPDIR."""
        wired = super().wired(wiring)
        del wired["webhook"]["certDir"]
        return wired


OPERATOR = _Trainer(
    name="trainer",
    title="Kubeflow Trainer",
    version="v2.3.0",
    programs=(Program("trainer", ("trainer.kubeflow.org", "trainer")),),
    recorded=(_TRAINJOBS,),
    module=GoModule(
        "github.com/kubeflow/trainer/v2",
        {"trainer": "cmd/trainer-controller-manager"},
        ("manifests/base/crds/trainer*.yaml", "manifests/base/webhook/manifests.yaml"),
        minutes=3,
    ),
    config={"apiVersion": "config.trainer.kubeflow.org/v1alpha1", "certManagement": {"enable": False}},
)


def _jobset(body: Json) -> Json:
    return made(body, "runtime.spec.template")


class _TrainJob(JobKind):
    resource = _TRAINJOBS
    successes, failures = ("Complete",), ("Failed",)
    suspend = "spec.suspend"
    deadline = "spec.activeDeadlineSeconds"
    operators = OPERATOR, jobset.OPERATOR
    recorded = True

    def declared(self, body: Json) -> list[Declared]:
        return JOBSET.declared(_jobset(body))

    def settle(self, body: Json, manifests: Sequence[Json]) -> Iterator[str]:
        wanted = at(body, "spec.runtimeRef.kind") or "ClusterTrainingRuntime", at(body, "spec.runtimeRef.name")
        if not (
            runtime := next((each for each in manifests if (each["kind"], each["metadata"]["name"]) == wanted), None)
        ):
            raise ValueError(f"its {wanted[0]} {wanted[1]} is not there; add it to this file or to `manifests`")
        body["runtime"] = {
            "apiVersion": _VERSION,
            "kind": "TrainingRuntime",
            "spec": copy.deepcopy(runtime.get("spec")),
        }
        policy = at(body, "runtime.spec.mlPolicy")
        nodes = count(body, "spec.trainer.numNodes", count(policy, "numNodes", 1))
        launches, among_nodes = at(policy, "mpi") is not None, bool(at(policy, "mpi.runLauncherAsNode"))
        resources = made(body, "spec.trainer.resourcesPerNode")
        for each in mappings(_jobset(body), "spec.replicatedJobs"):
            trains = made(each, "template.metadata.labels").get(_STEP) == "trainer"
            if launches and each.get("name") == "node":
                pods = max(1, nodes - among_nodes)
            else:
                pods = nodes if trains and not launches and policy else 0
            made(each, "template.spec").update({"parallelism": pods, "completions": pods} if pods else {})
            sized = policy and (trains or (among_nodes and each.get("name") == "node"))
            for container in mappings(each, "template.spec.template.spec.containers") if sized else ():
                for side in ("requests", "limits") if container.get("name") == "node" else ():
                    made(container, f"resources.{side}").update(made(resources, side))
        taken(body, "spec.trainer.resourcesPerNode")
        return JOBSET.settle(_jobset(body), manifests)

    def min_pods(self, body: Json) -> int | None:
        return JOBSET.min_pods(_jobset(body))

    def late(self, body: Json) -> list[str]:
        return JOBSET.late(_jobset(body))

    def retries(self, body: Json) -> int:
        return JOBSET.retries(_jobset(body))

    def successes_needed(self, body: Json) -> int:
        return JOBSET.successes_needed(_jobset(body))

    def parted(self, body: Json, shared_name: str) -> tuple[Json, Json | None]:
        """What differs from job to job goes into a patch."""
        patches = []
        for each in self.declared(body):
            affinity = taken(each.template, "spec.affinity")
            pod = {
                "metadata": each.template.pop("metadata", {}),
                **({"spec": {"affinity": affinity}} if affinity else {}),
            }
            patches.append({"name": each.name, "template": {"spec": {"template": pod}}})
        patch = {
            "manager": "stormgpu.io/load",
            "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": patches}}},
        }
        put(body, "spec.runtimePatches", [*mappings(body, "spec.runtimePatches"), patch])
        put(body, "spec.runtimeRef", {"kind": "TrainingRuntime", "name": shared_name})
        return body, body.pop("runtime") | {"metadata": {"name": shared_name}}


TRAINJOB = _TrainJob()
