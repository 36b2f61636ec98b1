"""Kubernetes' own Job, and the bare Pod."""

from collections.abc import Iterator, Sequence

from stormgpu.spec.resource import Resource
from stormgpu.workloads.kind import JobKind, PodSets
from stormgpu.workloads.paths import Json, at, count, mappings, put, taken


def settle_job(job: Json) -> Iterator[str]:
    """Of a Job, or of the template of one."""
    if (completions := count(job, "spec.completions", -1)) in range(count(job, "spec.parallelism", 1)):
        put(job, "spec.parallelism", completions)
    if taken(job, "spec.activeDeadlineSeconds"):
        yield "its activeDeadlineSeconds is left out"


def in_waves(job: Json) -> bool:
    return count(job, "spec.completions", 0) > count(job, "spec.parallelism", 1)


def retries_of(job: Json) -> int:
    if any(rule.get("action") in ("FailJob", "FailIndex") for rule in mappings(job, "spec.podFailurePolicy.rules")):
        return 0
    return min(count(job, "spec.backoffLimit", 6), count(job, "spec.backoffLimitPerIndex", 2**31))


def successes_of(job: Json) -> int:
    return 1 if at(job, "spec.successPolicy") else count(job, "spec.completions", 1)


class _Job(JobKind):
    resource = Resource("Job", "batch/v1", "jobs")
    pod_sets = (PodSets("spec", ("template",), "main", counts=("parallelism",)),)
    # The first of each come before Complete and Failed, which wait for pods that a dead node will never release.
    successes = "SuccessCriteriaMet", "Complete"
    failures = "FailureTarget", "Failed"
    suspend = "spec.suspend"
    deadline = "spec.activeDeadlineSeconds"

    def settle(self, body: Json, manifests: Sequence[Json]) -> Iterator[str]:
        # An exported Job has a selector for its own UID.
        taken(body, "spec.selector")
        taken(body, "spec.manualSelector")
        return settle_job(body)

    def min_pods(self, body: Json) -> int | None:
        return 1 if in_waves(body) or at(body, "spec.backoffLimitPerIndex") is not None else None

    def retries(self, body: Json) -> int:
        return retries_of(body)

    def successes_needed(self, body: Json) -> int:
        return successes_of(body)


class _Pod(JobKind):
    resource = Resource("Pod", "v1", "pods")
    pod_sets = (PodSets("", ("",), "main"),)
    pods_first = True
    deadline = "spec.activeDeadlineSeconds"


JOB, POD = _Job(), _Pod()
