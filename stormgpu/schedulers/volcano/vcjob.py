"""Volcano's own kind of job."""

from collections.abc import Iterator, Sequence

from stormgpu.schedulers.volcano.resources import VOLCANO_JOBS
from stormgpu.workloads.kind import RETRIES, JobKind, PodSets
from stormgpu.workloads.paths import Json, at, count, made, mappings


def _events_that(action: str, body: Json) -> list[str]:
    policies = [
        each for owner in (made(body, "spec"), *mappings(body, "spec.tasks")) for each in mappings(owner, "policies")
    ]
    chosen = (each for each in policies if each.get("action") == action)
    return [str(event) for each in chosen for event in (each.get("event"), *(each.get("events") or ()))]


class _VolcanoJob(JobKind):
    resource = VOLCANO_JOBS
    pod_sets = (PodSets("spec.tasks[]", ("template",), named_by="name", counts=("replicas",)),)
    state = "status.state.phase"
    successes, failures = ("Completed",), ("Failed", "Terminated", "Aborted")

    def settle(self, body: Json, manifests: Sequence[Json]) -> Iterator[str]:
        """As its webhook would."""
        tasks = mappings(body, "spec.tasks")
        for index, task in enumerate(tasks):
            task["name"] = task.get("name") or f"default{index}"
            task["replicas"] = count(task, "replicas", 0)
            task["minAvailable"] = count(task, "minAvailable", task["replicas"])
            task["maxRetry"] = count(task, "maxRetry", 0) or 3
        spec = made(body, "spec")
        spec["minAvailable"] = count(spec, "minAvailable", 0) or sum(task["minAvailable"] for task in tasks)
        if len({str(task["name"]) for task in tasks}) < len(tasks):
            raise ValueError("two of its tasks have one name, which Volcano refuses; rename one")
        if any(
            each["minAvailable"] > pods
            for each, pods in ((spec, sum(t["replicas"] for t in tasks)), *((t, t["replicas"]) for t in tasks))
        ):
            raise ValueError("a minAvailable is above its replicas, which Volcano refuses; lower it")
        spec["maxRetry"] = count(spec, "maxRetry", 0) or 3
        if {"tensorflow", "mpi", "pytorch", "ray"} & (plugins := made(spec, "plugins")).keys():
            plugins.setdefault("svc", [])
        if "mpi" in plugins:
            plugins.setdefault("ssh", [])
        if spec.pop("volumes", None):
            yield "its `volumes` are left out, since the lab has no storage"

    def min_pods(self, body: Json) -> int | None:
        return count(body, "spec.minAvailable", 0)

    def late(self, body: Json) -> list[str]:
        return [task["name"] for task in mappings(body, "spec.tasks") if task.get("dependsOn")]

    def retries(self, body: Json) -> int:
        return count(body, "spec.maxRetry", 3) - 1 if {"*", "PodFailed"} & {*_events_that("RestartJob", body)} else 0

    def successes_needed(self, body: Json) -> int:
        if _events_that("CompleteJob", body):
            return 1
        least = count(body, "spec.minAvailable", 1)
        return min(least, count(body, "spec.minSuccess", least))

    def restarts_whole(self, body: Json) -> bool:
        return bool({"*", "PodEvicted"} & {*_events_that("RestartJob", body)})

    def queue(self, body: Json) -> str | None:
        return at(body, "spec.queue") or "default"

    def made_of(self, pod_sets: Sequence[tuple[int, Json]]) -> Json:
        spec = {
            "maxRetry": RETRIES,
            "policies": [{"events": ["PodEvicted", "PodFailed"], "action": "RestartJob"}],
            "tasks": [
                {"name": f"s{nth}", "replicas": pods, "template": {"spec": each}}
                for nth, (pods, each) in enumerate(pod_sets)
            ],
        }
        return self.resource.typed({"metadata": {"name": "recorded"}, "spec": spec})


VCJOB = _VolcanoJob()
