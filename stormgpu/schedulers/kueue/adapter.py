"""Kueue in front of kube-scheduler: a tenant is a ClusterQueue, and a job waits there until it is admitted."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.errors import InputError, ToolError
from stormgpu.kube import labels
from stormgpu.kube.api import MERGE_PATCH, Api, Json
from stormgpu.kube.merge import merged
from stormgpu.kube.objects import timestamp
from stormgpu.kube.resources import JOBS, NAMESPACES, PODS, Resource
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.rundir.manifest import Timer
from stormgpu.schedulers.adapter import Adapter, Object
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.kueue import site
from stormgpu.schedulers.kueue.admission import KueueChecks
from stormgpu.schedulers.kueue.inspection import KueueInspection
from stormgpu.schedulers.kueue.lab import KueueRelease, framework
from stormgpu.schedulers.kueue.queues import Queues
from stormgpu.schedulers.kueue.resources import (
    ADMISSION_CHECKS,
    CLUSTER_QUEUES,
    COHORTS,
    FLAVORS,
    GROUP,
    LOCAL_QUEUES,
    TOPOLOGIES,
    WORKLOAD_PRIORITIES,
    WORKLOADS,
)
from stormgpu.schedulers.kueue.settings import KueueSettings
from stormgpu.schedulers.kueue.workloads import WorkloadReader
from stormgpu.schedulers.manifests import Applied
from stormgpu.schedulers.pods import LEVELS, keep_together, pod_template
from stormgpu.schedulers.twins import Copied
from stormgpu.spec.policies import Tenant
from stormgpu.workloads.job import JOB, POD
from stormgpu.workloads.paths import at, put
from stormgpu.workloads.registry import KINDS

_STOCK_BACKOFF_S = 60
_NOTICE_S = 30


class Kueue(Adapter):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {
        WORKLOADS: ("Job", "ResourceQuota"),
        CLUSTER_QUEUES: ("ResourceQuota", "Workload"),
        COHORTS: ("ResourceQuota",),
        FLAVORS: ("ResourceQuota",),
        LOCAL_QUEUES: ("ResourceQuota",),
        NAMESPACES: ("ResourceQuota",),
        TOPOLOGIES: ("ResourceQuota",),
    }
    policy_kinds = CLUSTER_QUEUES, LOCAL_QUEUES, COHORTS, FLAVORS, TOPOLOGIES, WORKLOAD_PRIORITIES
    release = KueueRelease()
    reader = WorkloadReader()
    priority_places = (
        *Adapter.priority_places,
        f"[string(object.metadata.?labels[?'{GROUP}/priority-class'].orValue(''))]",
    )

    def __init__(self, plan: Plan, run_id: str, fit: Fit | None = None) -> None:
        super().__init__(plan, run_id, fit)
        self._settings = plan.profile.settings(KueueSettings)
        self._queues = Queues(self)
        # An edit may bring what is missing at first.
        self._may_be_mended = any("objects" in inject.disturbs for inject in plan.faults)

    @classmethod
    def for_a_twin(cls, bodies: list[Json]) -> Copied:
        return site.copied(bodies)

    def promises(self) -> list[str]:
        promises = [*super().promises(), "admission", "preemption"]
        # Best effort retries those that did not fit in batches, and others can pass them in between.
        orders = [at(queue, "spec.queueingStrategy") for queue in self.written_queues.values()]
        promises += ["priority_order"] if "strict" in self.uses or "StrictFIFO" in orders else []
        return promises + (["gang"] if self.timers() else [])

    def unsupported(self) -> list[str]:
        said = [*super().unsupported(), *self._queues.unsupported()]
        if self.fit and (self._settings.config or self._settings.pods_ready_timeout_s or self._queues.fair_sharing):
            said.append("fair sharing, wait_for_pods_ready and kueue.config are as the cluster's Kueue has them")
        return said

    def namespace_labels(self, tenant: str) -> dict[str, str]:
        """A namespace opts in, unless all its jobs bypass the queue. Red Hat's build has a label of its own."""
        if {bool(shape.bypass) for shape in self.plan.survey.shapes if shape.tenant == tenant} == {True}:
            return {}
        openshift = {"kueue.openshift.io/managed": "true"} if self.fit and self.fit.openshift else {}
        opt_in = (self.fit.opt_in or {}) if self.fit else {}
        return openshift | opt_in | ({labels.MANAGED: "true"} if "opt-in" in self.uses else {})

    def timers(self) -> dict[str, Timer]:
        if self.fit or not (timeout_s := self._settings.evicts_unready_s):
            return {}
        short = self.profile.lab.timers == "short" and self._settings.pods_ready_timeout_s
        given = at(self._settings.config, "waitForPodsReady.requeuingStrategy.backoffBaseSeconds")
        backoff_s = given if isinstance(given, int) else 1 if short else _STOCK_BACKOFF_S
        return {"pods_ready": Timer(timeout_s, timeout_s), "requeue_backoff": Timer(backoff_s, _STOCK_BACKOFF_S)}

    def configs(self) -> dict[str, Json]:
        bare_pods = any(shape.kind == "Pod" and not shape.bypass for shape in self.plan.survey.shapes)
        operated = [kind for kind in KINDS if kind.operators and kind.operators[0] in self.profile.operators]
        config: Json = {"integrations": {"frameworks": list(map(framework, [JOB, *[POD] * bare_pods, *operated]))}}
        if self._queues.fair_sharing:
            config["fairSharing"] = {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}
        if "opt-in" in self.uses:
            config["managedJobsNamespaceSelector"] = {"matchLabels": {labels.MANAGED: "true"}}
        if self.profile.metrics:
            config["metrics"] = {"enableClusterQueueResources": True}
        if self._settings.pods_ready_timeout_s and (timers := self.timers()):
            config["waitForPodsReady"] = {
                "timeout": f"{timers['pods_ready'].seconds:.3f}s",
                "blockAdmission": True,
                "requeuingStrategy": {"backoffBaseSeconds": int(timers["requeue_backoff"].seconds)},
            }
        return {**super().configs(), "kueue": merged(config, self._settings.config)}

    def inspection(self) -> KueueInspection:
        return KueueInspection(self)

    def admission_checks(self, api: Api, writer: CaptureWriter) -> KueueChecks:
        return KueueChecks(self, api, writer)

    def objects(self) -> Iterator[Object]:
        if None in self.priorities:
            yield self.priority_object(None)
        yield from self._queues.objects()

    def requoted(self, name: str, tenant: Tenant, *, paused: bool) -> Iterator[tuple[str, Json]]:
        spec = {**self._queues.share(tenant), "stopPolicy": "Hold" if paused else "None"}
        yield CLUSTER_QUEUES.path(None, self.account(name)), {"spec": spec}

    def respared(self, tenants: Mapping[str, Tenant]) -> Iterator[tuple[str, Json]]:
        yield COHORTS.path(None, self.prefix), {"spec": self._queues.spare(tenants)}

    def time_limit_s(self, job: Submit) -> int | None:
        return None

    async def await_ready(self, api: Api) -> None:
        condition = {"type": "Active", "status": "True", "reason": "Active", "message": "played by stormgpu"}
        status = {"status": {"conditions": [{**condition, "lastTransitionTime": timestamp()}]}}
        for check in self.profile.admission_checks:
            path = f"{ADMISSION_CHECKS.path(None, self.named(check))}/status"
            await api.call("PATCH", path, status, content_type=MERGE_PATCH)
        for tenant, namespace in self.namespaces.items():
            if tenant not in self.written_queues:
                await self.await_status(api, CLUSTER_QUEUES.path(None, self.account(tenant)), site.active)
                await self.await_status(api, LOCAL_QUEUES.path(namespace, self._queues.local(tenant)), site.active)

    async def await_applied(self, api: Api, applied: Applied) -> None:
        await super().await_applied(api, applied)
        if not self._may_be_mended:
            await site.await_queue(self, api, applied)

    async def prepare(self, api: Api) -> None:
        """A Kueue that does not manage bare pods would let ours straight through."""
        await super().prepare(api)
        config = self._settings.config
        integrated = at(self.configs()["kueue"], "integrations.frameworks") or ()
        for template in self.plan.templates.values():
            if template.kind is not POD and framework(template.kind) not in integrated:
                raise InputError(
                    f"{template.where}: this Kueue does not manage its kind",
                    f"Add {framework(template.kind)} to integrations.frameworks in Kueue's configuration.",
                )
        selective = self.fit.opt_in is None if self.fit else "managedJobsNamespaceSelector" in config
        for tenant in self.plan.tenants if selective else ():
            if any(shape.tenant == tenant and not shape.bypass for shape in self.plan.survey.shapes):
                await self._await_notice(api, tenant)
        shapes = self.plan.survey.shapes if self.fit or "integrations" in config else ()
        bare = {shape.tenant for shape in shapes if shape.kind == "Pod" and not shape.bypass}
        for tenant in sorted(bare):
            _, body = self.manifest(Submit(at_s=0, job="probe", load="probe", tenant=tenant, kind="Pod", gpus=0))
            reply = await api.call("POST", f"{PODS.path(self.namespaces[tenant])}?dryRun=All", body, allow=(403,))
            if reply.is_success and not reply.json()["spec"].get("schedulingGates"):
                raise (ToolError if self.fit else InputError)(
                    f"this cluster's Kueue does not manage the bare pods of tenant {tenant}",
                    "Use `kind: Job`, or turn on Kueue's pod integration.",
                )

    async def _await_notice(self, api: Api, tenant: str) -> None:
        """Shows that Kueue manages the tenant's namespace, with a Job for no queue, which can never start."""
        _, body = self.manifest(Submit(at_s=0, job="probe", load="probe", tenant=tenant, gpus=0))
        namespace, name = self.namespaces[tenant], self.named("probe")
        body["metadata"]["name"] = body["metadata"]["labels"][f"{GROUP}/queue-name"] = name

        async def noticed() -> bool:
            workloads = await api.items(WORKLOADS.path(namespace), names_only=True)
            return any(name in each["metadata"]["name"] for each in workloads)

        # A site's policy may refuse it, and then nothing is shown either way.
        if not (await api.call("POST", JOBS.path(namespace), body, allow=(400, 403, 422))).is_success:
            return
        with trio.move_on_after(_NOTICE_S) as patience:
            while not await noticed():
                await trio.sleep(0.1)
        await api.call("DELETE", JOBS.path(namespace, name), {"propagationPolicy": "Background"}, allow=(404,))
        if patience.cancelled_caught:
            problem = f"this cluster's Kueue ignores the jobs of tenant {tenant}, in {namespace}"
            if not self.fit:
                raise InputError(
                    problem, "Give the tenant a `namespace` that its managedJobsNamespaceSelector selects."
                )
            raise ToolError(
                problem, "Let stormgpu read Kueue's ConfigMap, or give the tenant a `namespace` that Kueue manages."
            )
        with trio.move_on_after(_NOTICE_S):
            while await noticed():
                await trio.sleep(0.1)

    def template(self, job: Submit) -> Json:
        """With one pod priority for all: kube-scheduler would preempt behind Kueue's back."""
        template = pod_template(job, self.run_id, self.profile.gpu)
        if name := self.priority_class(job.tenant, None):
            template["spec"]["priorityClassName"] = name
        if not self._queues.topology_aware:
            return keep_together(template, job)
        if job.topology in LEVELS:
            template["metadata"]["annotations"][f"{GROUP}/podset-required-topology"] = LEVELS[job.topology]
        return template

    def manifest(self, job: Submit) -> Object:
        resource, body = super().manifest(job)
        if job.bypass:
            return resource, body
        metadata = body["metadata"]
        if job.time_limit_s:
            metadata["labels"][f"{GROUP}/max-exec-time-seconds"] = str(job.time_limit_s)
        metadata["labels"][f"{GROUP}/queue-name"] = self._queues.local(job.tenant)
        if self.existing(job.tenant).for_workloads:
            metadata["labels"][f"{GROUP}/priority-class"] = self.plan.tenants[job.tenant].priority_class
        elif job.priority:
            metadata["labels"][f"{GROUP}/priority-class"] = self.named(job.priority)
        elif self.fit:
            metadata["labels"][f"{GROUP}/priority-class"] = self._queues.plain_class(job.tenant)[0]
        if suspend := self.plan.kind_of(job).suspend:
            put(body, suspend, True)
        if job.min_pods and not job.template:
            metadata["annotations"] = {
                f"{GROUP}/job-min-parallelism": str(job.min_pods),
                f"{GROUP}/job-completions-equal-parallelism": "true",
            }
        return resource, body
