"""LeaderWorkerSet: groups of a leader and its workers, which serve until they are deleted."""

from collections.abc import Iterator, Sequence

from stormgpu.spec.programs import GoModule, Program
from stormgpu.spec.resource import Resource
from stormgpu.workloads.kind import JobKind, PodSets
from stormgpu.workloads.operator import Operator
from stormgpu.workloads.paths import Json, at, count, made, put

_SETS = Resource("LeaderWorkerSet", "leaderworkerset.x-k8s.io/v1", "leaderworkersets")
_GROUP = "spec.leaderWorkerTemplate"
OPERATOR = Operator(
    name="lws",
    title="LeaderWorkerSet",
    version="v0.10.0",
    programs=(Program("lws", ("b8b2488c.x-k8s.io", "lws")),),
    recorded=(_SETS,),
    module=GoModule(
        "sigs.k8s.io/lws", {"lws": "cmd"}, ("config/crd/bases/*.yaml", "config/webhook/manifests.yaml"), minutes=3
    ),
    config={"apiVersion": "config.lws.x-k8s.io/v1alpha1", "internalCertManagement": {"enable": False}},
    fixed_namespace="lws-system",
    pod_label="leaderworkerset.sigs.k8s.io/name",
)


class _LeaderWorkerSet(JobKind):
    resource = _SETS
    pod_sets = (
        PodSets(_GROUP, ("leaderTemplate", "workerTemplate"), "leader", role="stays"),
        PodSets(_GROUP, ("workerTemplate",), "worker", counts=("size",), less=1, role="stays"),
    )
    operators = (OPERATOR,)
    endless = pods_first = True
    # Its workers' StatefulSet has a label with this name, an index and a hash.
    longest_name = 50

    def settle(self, body: Json, manifests: Sequence[Json]) -> Iterator[str]:
        if (groups := count(body, "spec.replicas", 1)) != 1:
            yield f"each job is one of its groups, not {groups}; the load's `jobs` says how many there are"
        put(body, "spec.replicas", 1)

    def late(self, body: Json) -> list[str]:
        """With exclusive placement, the workers wait to see where their leader is."""
        exclusive = "leaderworkerset.sigs.k8s.io/exclusive-topology" in made(body, "metadata.annotations")
        return ["worker"] if exclusive or at(body, "spec.startupPolicy") == "LeaderReady" else []


LEADER_WORKER_SET = _LeaderWorkerSet()
