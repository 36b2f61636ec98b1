"""What every scheduler's adapter does: a tenant is a namespace, and a job is a Job or a bare Pod."""

import abc
from collections.abc import Callable, Iterator
from typing import ClassVar

import trio

from stormgpu.errors import ToolError
from stormgpu.kube import labels
from stormgpu.kube.api import Api, Json, explanation
from stormgpu.kube.resources import (
    EVENTS,
    JOBS,
    LEASES,
    NAMESPACES,
    NODES,
    PODS,
    PRIORITY_CLASSES,
    SERVICE_ACCOUNTS,
    Resource,
)
from stormgpu.lab.wiring import LEASE_NAMESPACE
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.rundir.manifest import Timer
from stormgpu.schedulers import features, manifests
from stormgpu.schedulers.pods import pod_template

Object = tuple[Resource, Json]
# A resource, and the one namespace to watch it in, if not all.
Watched = tuple[Resource, str | None]

_READY_TIMEOUT_S = 60
# Preemptions and lost nodes count against a job's retries, and are no reason to give it up.
RETRIES = 1_000_000


class Adapter(abc.ABC):
    job_resource = JOBS
    # Its own kinds, each with the common kinds whose story it tells part of.
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]]
    # The features of profiles that it cannot express, each with what happens instead.
    lacks: ClassVar[dict[str, str]]

    def __init__(self, plan: Plan, run_id: str) -> None:
        self.plan, self.profile = plan, plan.profile
        self.run_id = run_id
        self.prefix = f"storm-{run_id.rpartition('-')[2]}"
        self.namespaces = {tenant: self.named(tenant) for tenant in plan.tenants}
        self.uses = features.used_by(plan)

    @property
    def watches(self) -> list[Watched]:
        kinds = self.job_resource, PODS, NODES, EVENTS, *self.own_kinds
        return [*((resource, None) for resource in kinds), (LEASES, LEASE_NAMESPACE)]

    @property
    def related(self) -> dict[str, list[str]]:
        related: dict[str, list[str]] = {}
        for resource, common_kinds in self.own_kinds.items():
            for kind in common_kinds:
                related.setdefault(kind, []).append(resource.kind)
        return related

    def promises(self) -> list[str]:
        """Which invariants apply unasked, given how it is configured."""
        return ["capacity", "quota", "topology", *(["single_leader"] if self.profile.lab.leader_election else [])]

    def unsupported(self) -> list[str]:
        return [
            f"{self.profile.scheduler} cannot express {features.DESCRIPTIONS[feature]}: {instead}"
            for feature, instead in self.lacks.items()
            if feature in self.uses
        ]

    def configs(self) -> dict[str, Json]:
        """By component, what its configuration file should say."""
        return {"kube-scheduler": self.profile.kube.config}

    def timers(self) -> dict[str, Timer]:
        return {}

    @abc.abstractmethod
    def objects(self) -> Iterator[Object]:
        """What stands for the profile's quotas and priorities. The tenants' namespaces exist by then."""

    @abc.abstractmethod
    async def await_ready(self, api: Api) -> None:
        """Returns once those objects are in force."""

    async def prepare(self, api: Api) -> None:
        for tenant, namespace in self.namespaces.items():
            restricted = {labels.TENANT: tenant, "pod-security.kubernetes.io/enforce": "restricted"}
            await api.ensure(NAMESPACES, {"metadata": self.metadata(namespace, None, restricted)})
            await api.ensure(SERVICE_ACCOUNTS, {"metadata": self.metadata("default", namespace)})
        for resource, body in self.objects():
            await api.ensure(resource, body)
        await self.await_ready(api)
        await manifests.apply(api, self.profile.manifests, self.prefix, self.run_id)
        tenants = list(self.plan.tenants)
        for tenant, priority in [*((each, None) for each in tenants), *((tenants[0], p) for p in self.plan.priorities)]:
            await self._await_admission(api, tenant, priority)

    def manifest(self, job: Submit) -> Object:
        """What to create for one job, under a name that depends on nothing but the plan."""
        template = self.template(job)
        if job.kind == "Pod":
            metadata = {**template["metadata"], "name": job.job, "namespace": self.namespaces[job.tenant]}
            return PODS, {**template, "metadata": metadata}
        metadata = self.metadata(job.job, self.namespaces[job.tenant], template["metadata"]["labels"])
        return self.job_resource, self.job_resource.typed({"metadata": metadata, "spec": self.job_spec(job, template)})

    def template(self, job: Submit) -> Json:
        template = pod_template(job, self.run_id)
        if job.priority:
            template["spec"]["priorityClassName"] = self.named(job.priority)
        return template

    def job_spec(self, job: Submit, template: Json) -> Json:
        spec = {
            "parallelism": job.pods,
            "completions": job.pods,
            "backoffLimit": 0 if job.fails else RETRIES,
            "template": template,
        }
        if job.pods > 1:
            spec["completionMode"] = "Indexed"
        return spec

    def named(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def metadata(self, name: str, namespace: str | None = None, tags: dict[str, str] | None = None) -> Json:
        tags = {labels.RUN: self.run_id, **(tags or {})}
        return {"name": name, "labels": tags, **({"namespace": namespace} if namespace else {})}

    def priority_classes(self) -> Iterator[Object]:
        for name, priority in self.plan.priorities.items():
            policy = "PreemptLowerPriority" if priority.preempts else "Never"
            body = {"metadata": self.metadata(self.named(name)), "value": priority.value, "preemptionPolicy": policy}
            yield PRIORITY_CLASSES, body

    async def await_status(self, api: Api, path: str, ready: Callable[[Json], object]) -> None:
        status: Json = {}
        with trio.move_on_after(_READY_TIMEOUT_S):
            while not ready(status := (await api.get(path)).get("status", {})):
                await trio.sleep(0.05)
            return
        raise ToolError(f"{path} was not ready after {_READY_TIMEOUT_S} s. Its status: {status}", "See the run's logs.")

    async def _await_admission(self, api: Api, tenant: str, priority: str | None) -> None:
        """A new service account or priority class counts only once the API server has cached it."""
        probe = Submit(at_s=0, job="probe", load="probe", tenant=tenant, priority=priority, kind="Pod", gpus=0)
        template = self.template(probe)
        body = {**template, "metadata": {**template["metadata"], "name": "probe"}}
        problem = ""
        with trio.move_on_after(_READY_TIMEOUT_S):
            while True:
                reply = await api.call("POST", f"{PODS.path(self.namespaces[tenant])}?dryRun=All", body, allow=(403,))
                if reply.is_success:
                    return
                problem = explanation(reply.content)
                await trio.sleep(0.05)
        raise ToolError(f"tenant {tenant} could not submit after {_READY_TIMEOUT_S} s: {problem}")
