"""The stock kube-scheduler: a tenant is a namespace with a ResourceQuota, and a job is a Job or a bare Pod."""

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
    QUOTAS,
    SERVICE_ACCOUNTS,
    Resource,
)
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.pods import pod_template

_READY_TIMEOUT_S = 60
# Preemptions and lost nodes count against a Job's retries, and are no reason to give it up.
_RETRIES = 1_000_000


class Kube:
    name = "kube"
    # Each resource, and the one namespace to watch it in, if not all.
    watches: tuple[tuple[Resource, str | None], ...] = (
        (JOBS, None),
        (PODS, None),
        (NODES, None),
        (EVENTS, None),
        (QUOTAS, None),
        (LEASES, "kube-system"),
    )

    def __init__(self, plan: Plan, run_id: str) -> None:
        self._plan = plan
        self._run_id = run_id
        self._prefix = f"storm-{run_id.rpartition('-')[2]}"
        self.namespaces = {tenant: f"{self._prefix}-{tenant}" for tenant in plan.tenants}
        self.promises = ["capacity", "quota", *(["single_leader"] if plan.profile.lab.leader_election else [])]

    async def prepare(self, api: Api) -> None:
        """Creates the tenants and priorities, and returns once the API server would admit a pod of each."""
        for name, priority in self._plan.priorities.items():
            policy = "PreemptLowerPriority" if priority.preempts else "Never"
            metadata = self._metadata(f"{self._prefix}-{name}")
            await api.ensure(
                PRIORITY_CLASSES, {"metadata": metadata, "value": priority.value, "preemptionPolicy": policy}
            )
        for name, tenant in self._plan.tenants.items():
            namespace = self.namespaces[name]
            tags = {labels.TENANT: name}
            restricted = {**tags, "pod-security.kubernetes.io/enforce": "restricted"}
            await api.ensure(NAMESPACES, {"metadata": self._metadata(namespace, None, restricted)})
            await api.ensure(SERVICE_ACCOUNTS, {"metadata": self._metadata("default", namespace)})
            if tenant.quota is not None:
                hard = {f"requests.{labels.GPU}": str(tenant.quota)}
                await api.ensure(QUOTAS, {"metadata": self._metadata("gpus", namespace, tags), "spec": {"hard": hard}})
        for name in self._plan.tenants:
            await self._await_admission(api, name, None)
        for name in self._plan.priorities:
            await self._await_admission(api, next(iter(self._plan.tenants)), name)

    def manifest(self, job: Submit) -> tuple[Resource, Json]:
        """What to create for one job, under a name that depends on nothing but the plan."""
        namespace = self.namespaces[job.tenant]
        template = pod_template(job, self._run_id, job.priority and f"{self._prefix}-{job.priority}")
        if job.kind == "Pod":
            return PODS, {**template, "metadata": {**template["metadata"], "name": job.job, "namespace": namespace}}
        spec = {
            "parallelism": job.pods,
            "completions": job.pods,
            "backoffLimit": 0 if job.fails else _RETRIES,
            "template": template,
        }
        if job.pods > 1:
            spec["completionMode"] = "Indexed"
        return JOBS, {"metadata": self._metadata(job.job, namespace, template["metadata"]["labels"]), "spec": spec}

    def _metadata(self, name: str, namespace: str | None = None, tags: dict[str, str] | None = None) -> Json:
        return {"name": name, "namespace": namespace, "labels": {labels.RUN: self._run_id, **(tags or {})}}

    async def _await_admission(self, api: Api, tenant: str, priority: str | None) -> None:
        """A new quota binds only once its status is written, and a new class counts only once it is cached."""
        namespace = self.namespaces[tenant]
        probe = Submit(at_s=0, job="probe", load="probe", tenant=tenant, priority=priority, kind="Pod", gpus=0)
        problem = "its ResourceQuota has no status"
        with trio.move_on_after(_READY_TIMEOUT_S):
            while self._plan.tenants[tenant].quota is not None:
                if "used" in (await api.get(QUOTAS.path(namespace, "gpus")))["status"]:
                    break
                await trio.sleep(0.05)
            while True:
                path = f"{PODS.path(namespace)}?dryRun=All"
                reply = await api.call("POST", path, self.manifest(probe)[1], allow=(403,))
                if reply.is_success:
                    return
                problem = explanation(reply.content)
                await trio.sleep(0.05)
        raise ToolError(f"tenant {tenant} could not submit after {_READY_TIMEOUT_S} s: {problem}")
