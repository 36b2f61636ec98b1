"""JobSet: several Jobs that succeed, fail and restart together."""

from collections.abc import Iterator, Sequence

from stormgpu.spec.programs import GoModule, Program
from stormgpu.spec.resource import Resource
from stormgpu.workloads.job import in_waves, retries_of, settle_job, successes_of
from stormgpu.workloads.kind import RETRIES, Declared, JobKind, PodSets
from stormgpu.workloads.operator import Operator
from stormgpu.workloads.paths import Json, at, count, made, mappings

_JOBSETS = Resource("JobSet", "jobset.x-k8s.io/v1alpha2", "jobsets")
OPERATOR = Operator(
    name="jobset",
    title="JobSet",
    version="v0.12.0",
    programs=(Program("jobset", ("6d4f6a47.jobset.x-k8s.io", "jobset")),),
    recorded=(_JOBSETS,),
    module=GoModule(
        "sigs.k8s.io/jobset",
        {"jobset": ""},
        ("config/components/crd/bases/*.yaml", "config/components/webhook/manifests.yaml"),
        minutes=3,
    ),
    config={"apiVersion": "config.jobset.x-k8s.io/v1alpha1", "internalCertManagement": {"enable": False}},
    pod_label="jobset.sigs.k8s.io/jobset-name",
)


def _jobs(body: Json) -> list[Json]:
    return [made(each, "template") for each in mappings(body, "spec.replicatedJobs")]


class _JobSet(JobKind):
    resource = _JOBSETS
    pod_sets = (
        PodSets(
            "spec.replicatedJobs[]",
            ("template.spec.template",),
            named_by="name",
            counts=("replicas", "template.spec.parallelism"),
        ),
    )
    successes, failures = ("Completed",), ("Failed",)
    suspend = "spec.suspend"
    restarts = "status.restarts"
    operators = (OPERATOR,)
    recorded = True

    def declared(self, body: Json) -> list[Declared]:
        needs = (need for each in mappings(body, "spec.replicatedJobs") for need in mappings(each, "dependsOn"))
        awaited = [need.get("name") for need in needs if need.get("status") == "Complete"]
        sets = super().declared(body)
        return [each._replace(role="prepares") if each.name in awaited else each for each in sets]

    def settle(self, body: Json, manifests: Sequence[Json]) -> Iterator[str]:
        for job in _jobs(body):
            yield from settle_job(job)

    def min_pods(self, body: Json) -> int | None:
        return 1 if any(map(in_waves, _jobs(body))) else None

    def late(self, body: Json) -> list[str]:
        ordered = at(body, "spec.startupPolicy.startupPolicyOrder") == "InOrder"
        jobs = enumerate(mappings(body, "spec.replicatedJobs"))
        return [str(each.get("name")) for index, each in jobs if each.get("dependsOn") or (ordered and index)]

    def retries(self, body: Json) -> int:
        rules = mappings(body, "spec.failurePolicy.rules")
        final = any(rule.get("action") == "FailJobSet" for rule in rules)
        rounds = 1 if final else 1 + count(body, "spec.failurePolicy.maxRestarts", 0)
        return rounds * (1 + min(map(retries_of, _jobs(body)), default=0)) - 1

    def successes_needed(self, body: Json) -> int:
        targets = at(body, "spec.successPolicy.targetReplicatedJobs")
        jobs = [
            (count(each, "replicas", 1), successes_of(made(each, "template")))
            for each in mappings(body, "spec.replicatedJobs")
            if not isinstance(targets, list) or each.get("name") in targets or not targets
        ]
        if at(body, "spec.successPolicy.operator") == "Any":
            return min((each for _, each in jobs), default=1)
        return sum(replicas * each for replicas, each in jobs)

    def made_of(self, pod_sets: Sequence[tuple[int, Json]]) -> Json:
        jobs = (
            {"parallelism": pods, "completions": pods, "backoffLimit": RETRIES, "template": {"spec": spec}}
            for pods, spec in pod_sets
        )
        named = [{"name": f"s{nth}", "template": {"spec": job}} for nth, job in enumerate(jobs)]
        return self.resource.typed({"metadata": {"name": "recorded"}, "spec": {"replicatedJobs": named}})


JOBSET = _JobSet()
