"""What every scheduler's adapter does: a tenant is a namespace, and a job is a Job, a bare Pod or a user's own."""

import abc
import math
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar

import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.errors import InputError, ToolError
from stormgpu.kube import labels
from stormgpu.kube.api import Api, Json
from stormgpu.kube.objects import Node
from stormgpu.kube.resources import (
    AUTOSCALERS,
    CLAIMS,
    DEPLOYMENTS,
    DEVICE_CLASSES,
    EVENTS,
    LEASES,
    NAMESPACES,
    NODES,
    PODS,
    PRIORITY_CLASSES,
    QUOTAS,
    SERVICE_ACCOUNTS,
    SLICES,
    TAINT_RULES,
    Resource,
)
from stormgpu.kube.selectors import Requirement, requirement, selects, tolerated
from stormgpu.lab.release import Release
from stormgpu.lab.wiring import LEASE_NAMESPACE
from stormgpu.plan import classes
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import PlannedNode, Submit
from stormgpu.rundir.manifest import Timer
from stormgpu.schedulers import containers, existing, features, manifests, rights, templates, trials
from stormgpu.schedulers.admission import AdmissionChecks
from stormgpu.schedulers.fit import FLOOR, Existing, Fit
from stormgpu.schedulers.inspection import Inspection
from stormgpu.schedulers.pods import pinned, pod_template
from stormgpu.schedulers.progress import JobReader
from stormgpu.schedulers.twins import Copied, with_gpu_quotas
from stormgpu.spec.kubernetes import minor
from stormgpu.spec.names import prefix_of
from stormgpu.spec.policies import Tenant
from stormgpu.spec.scenario import FEATURES
from stormgpu.spec.site import PodSettings
from stormgpu.workloads.job import POD
from stormgpu.workloads.kind import RETRIES
from stormgpu.workloads.paths import at, put

Object = tuple[Resource, Json]
# A resource, and the one namespace to watch it in, if not all.
Watched = tuple[Resource, str | None]

_READY_TIMEOUT_S = 60
# How long after the run's timeout an abandoned job gives up.
_SLACK_S = 300


class Adapter(abc.ABC):
    # Its own kinds, each with the common kinds whose story it tells part of.
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]]
    # Those in which a site writes its policy, that of its queues first.
    policy_kinds: ClassVar[tuple[Resource, ...]] = ()
    # Of what `companions` gives.
    companion_kinds: tuple[Resource, ...] = ()
    # None if it has no programs of its own.
    release: ClassVar[Release | None] = None
    reader: ClassVar[JobReader] = JobReader()
    # In CEL, every place in which one of its jobs can name a priority.
    priority_places: ClassVar[tuple[str, ...]] = rights.PRIORITY_PLACES
    # The namespace in which it has pods that hold a GPU for others, and the annotation in which each is to name it.
    reservations: ClassVar[tuple[str, str] | None] = None
    # The pages on which the program that decides serves its metrics.
    metrics_paths: ClassVar[tuple[str, ...]] = ("/metrics",)

    def __init__(self, plan: Plan, run_id: str, fit: Fit | None = None) -> None:
        """Without `fit`, the cluster is a lab of the run's own."""
        self.plan, self.profile = plan, plan.profile
        self.scheduler = plan.profile.under_test
        self.job_resource = self.scheduler.job.resource
        self.run_id, self.fit = run_id, fit
        self.gpu = plan.profile.gpu.resource
        self.prefix = prefix_of(run_id)
        # By tenant, what it names among the manifests.
        self.found = {} if fit else existing.in_manifests(plan, self.inspection())
        self.written_queues = {name: found.queue for name, found in self.found.items() if found.queue}
        self.uses_existing = bool(fit or self.found)
        # The tenants that submit to a namespace that is not ours.
        self.guests = {
            name: each.namespace for name, each in plan.tenants.items() if self.uses_existing and each.namespace
        }
        self._their_namespaces = [] if fit else existing.namespaces_to_make(plan.profile, self.guests)
        self.namespaces = {tenant: self.guests.get(tenant) or self.named(tenant) for tenant in plan.tenants}
        self.uses = features.used_by(plan)
        # Some nodes serve the pods' GPUs by DRA, though the pods make no claims.
        self.extended = (
            "GPUs by DRA" in self.uses - self.scheduler.lacks.keys()
            and not (fit and fit.simulated)
            and not self.scheduler.traits.claims_gpus
        )
        self.kinds: dict[Resource, tuple[str, ...]] = self.own_kinds | (
            {CLAIMS: ("ResourceQuota",), SLICES: ("Node",)} if self.extended else {}
        )
        self.job_resources = list(
            dict.fromkeys([self.job_resource, *(each.resource for each in plan.kinds if each is not POD)])
        )
        operated = (
            each.recorded[0] for kind in self.profile.operated_kinds if kind.recorded for each in kind.operators
        )
        self.kinds |= dict.fromkeys((*self.job_resources[1:], *operated), ("Job",))
        oldest = min(plan.kubernetes_versions, key=minor)
        needed = max(self.scheduler.oldest_minor, 34 * self.extended)
        if not (fit or plan.profile.lab.binaries) and minor(oldest) < needed:
            what = f"the scheduler {self.scheduler.name}" if needed == self.scheduler.oldest_minor else "served_by: dra"
            raise InputError(f"{what} needs Kubernetes 1.{needed} or later, not {oldest}", "Change lab.kubernetes.")
        if SLICES in self.kinds and (fit.taint_rules if fit else minor(oldest) >= 37):
            self.kinds[TAINT_RULES] = ("Node",)
        self.priorities: dict[str | None, int] = {name: each.value for name, each in plan.priorities.items()}
        if fit and fit.preempts != "anyone":
            order = sorted({0, *self.priorities.values()})
            self.priorities = {name: FLOOR + order.index(value) for name, value in {**self.priorities, None: 0}.items()}
        self._pods = {load.name: load.pod.over(plan.profile.pod) for load in plan.profile.load}
        self._loads = {load.name: load for load in plan.profile.load}
        # The name of what the jobs of one template, tenant and priority have in common.
        self._shared = {key: self.named(f"shared-{nth}") for nth, key in enumerate(plan.survey.samples)}
        self._tainted = any(node.taints for node in plan.nodes_ever)
        self._pins = pinned(plan) if "bypass" in self.uses - self.scheduler.lacks.keys() else {}

    @classmethod
    def for_a_twin(cls, bodies: list[Json]) -> Copied:
        """Of a cluster's quotas, priorities and `policy_kinds`."""
        return Copied(bodies, with_gpu_quotas(bodies), [])

    def owns(self, namespace: str | None, name: str) -> bool:
        """Whether a job, or an object made for one, is this run's."""
        return self.prefix in name or (namespace or "").startswith(self.prefix)

    @property
    def selection(self) -> list[Requirement]:
        """The nodes that its pods may use."""
        if not self.fit:
            return []
        return [requirement(labels.RUN, self.run_id)] if self.fit.simulated else self.fit.requirements

    def admitted_by(self, node: Node) -> bool:
        """Whether its pods could go to a node, leaving aside the taints that come and go."""
        passing = "node.kubernetes.io/", labels.LOST, *([labels.SIMULATED] if self.fit and self.fit.simulated else [])
        taints = (taint for taint in node.spec.taints if not taint.key.startswith(passing))
        allowed = containers.tolerations(self.profile.pod, self.gpu)
        return selects(self.selection, node.metadata.labels) and all(tolerated(taint, allowed) for taint in taints)

    def existing(self, tenant: str) -> Existing:
        if found := self.found.get(tenant):
            return found.existing
        return self.fit.existing.get(tenant, Existing()) if self.fit else Existing()

    def account(self, tenant: str) -> str:
        """Where the scheduler books the tenant's GPUs: a queue, or else a namespace."""
        return self.existing(tenant).queue or self.named(tenant)

    def rank(self, tenant: str) -> int:
        """The priority of its jobs that name none."""
        theirs = self.existing(tenant).priority
        return self.priorities.get(None, 0) if theirs is None else theirs

    @property
    def watches(self) -> list[Watched]:
        serving = (DEPLOYMENTS, AUTOSCALERS) if self.profile.services else ()
        kinds = self.job_resource, PODS, NODES, EVENTS, QUOTAS, *self.kinds, *serving
        scattered = self.fit or any(each.fixed_namespace for each in self.profile.operators)
        return [*((resource, None) for resource in kinds), (LEASES, None if scattered else LEASE_NAMESPACE)]

    @property
    def offspring(self) -> list[Resource]:
        """What controllers make for a job, apart from pods."""
        return [each for each in (self.scheduler.group, CLAIMS) if each and each in self.kinds]

    @property
    def readable(self) -> list[Resource]:
        """What a tenant may list in its namespace."""
        return [*self.job_resources, PODS, EVENTS, *self.offspring, *self.companion_kinds]

    @property
    def related(self) -> dict[str, list[str]]:
        related: dict[str, list[str]] = {}
        for resource, common_kinds in self.kinds.items():
            for kind in common_kinds:
                related.setdefault(kind, []).append(resource.kind)
        return related

    def promises(self) -> list[str]:
        """Which invariants apply unasked, given how it is configured."""
        audited = self.profile.lab.leader_election and not self.fit
        return ["capacity", "quota", "topology", *["single_leader"] * audited, *["devices"] * self.extended]

    def unsupported(self) -> list[str]:
        said = [
            f"{self.profile.scheduler} cannot express {FEATURES[feature]}: {instead}"
            for feature, instead in self.scheduler.lacks.items()
            if feature in self.uses
        ]
        said += classes.unexpressed(self.profile, {0: self.plan.tenants, **self.plan.shifts}, self.plan.gpus)
        if not self.uses_existing and any(
            t.namespace or t.queue or t.priority_class for t in self.plan.tenants.values()
        ):
            said.append("the lab has no existing namespace, queue or priority class: tenants get new ones")
        said += () if self.fit else existing.unlimited(self.profile, self.guests)
        if self.written_queues and (others := self.plan.survey.job_sizes.keys() - self.written_queues.keys()):
            said.append(f"tenant {min(others)} names no `queue`, so it gets a new one beside those of the manifests")
        if self.fit and not self.fit.simulated and any(load.checkpoint for load in self.profile.load):
            said.append("`checkpoint` is for simulated nodes: on real ones, a pod saves only what its program does")
        if self.fit and self.fit.simulated and "GPUs by DRA" in self.uses:
            said.append("served_by is ignored: its DeviceClass would change how everyone's pods get their GPUs")
        if self.fit and self.profile.kube.config:
            said.append("kube.config is not applied: the cluster's kube-scheduler keeps its own settings")
        if self.fit and self.fit.preempts == "nobody" and "preemption" in self.uses:
            said.append("no job preempts, since it might hit other people's; --allow-preemption lets them")
        return said

    def configs(self) -> dict[str, Json]:
        """By component, what its configuration file should say."""
        return {"kube-scheduler": self.profile.kube.config}

    def gates(self) -> dict[str, bool]:
        """The feature gates that the lab must set for this plan."""
        taints = any(inject.fault.taints_devices for inject in self.plan.faults)
        return dict.fromkeys(["DRAExtendedResource"] * self.extended + ["DRADeviceTaints"] * taints, True)

    def sliced(self, node: PlannedNode) -> bool:
        """Whether a simulated node offers its GPUs in ResourceSlices."""
        return self.scheduler.traits.claims_gpus or (self.extended and node.dra)

    def timers(self) -> dict[str, Timer]:
        return {}

    def inspection(self) -> Inspection:
        return Inspection()

    def admission_checks(self, api: Api, writer: CaptureWriter) -> AdmissionChecks:
        return AdmissionChecks()

    @abc.abstractmethod
    def objects(self) -> Iterator[Object]:
        """What stands for the profile's quotas and priorities. The tenants' namespaces exist by then."""

    @abc.abstractmethod
    def requoted(self, name: str, tenant: Tenant, *, paused: bool) -> Iterator[tuple[str, Json]]:
        """The paths and merge patches that give a tenant another quota. While it is paused, nothing of its starts."""

    def respared(self, tenants: Mapping[str, Tenant]) -> Iterator[tuple[str, Json]]:
        """The patches that leave to all only those GPUs that are in none of these tenants' quotas."""
        return iter(())

    @abc.abstractmethod
    async def await_ready(self, api: Api) -> None:
        """Returns once those objects are in force."""

    def setup(self) -> Iterator[Object]:
        """All that is created before the load, apart from the profile's manifests."""
        spaces: dict[str, dict[str, str]] = {name: {} for name in self._their_namespaces}
        for tenant, namespace in self.namespaces.items():
            if tenant not in self.guests:
                spaces[namespace] = {labels.TENANT: tenant}
                if not any(job.tenant == tenant for job in self.plan.survey.samples.values()):
                    spaces[namespace]["pod-security.kubernetes.io/enforce"] = "restricted"
            if namespace in spaces:
                spaces[namespace] |= self.namespace_labels(tenant)
        for namespace, tags in spaces.items():
            yield NAMESPACES, {"metadata": self.metadata(namespace, None, tags)}
            if not self.fit:
                yield SERVICE_ACCOUNTS, {"metadata": self.metadata("default", namespace)}
        yield from self.objects()
        for tenant in self.plan.tenants:
            yield from self._rights(tenant)

    def _rights(self, name: str) -> Iterator[Object]:
        tenant, namespace, submitted = self.plan.tenants[name], self.namespaces[name], (*self.job_resources, PODS)
        if tenant.own_identity:
            yield from rights.account(
                self.metadata(rights.ACCOUNT, namespace), (*submitted, *self.companion_kinds), self.readable
            )
        if tenant.priorities is not None:
            allowed = ["", self.prefix, *map(self.named, tenant.priorities)]
            yield from rights.priority_policy(self.metadata(namespace), submitted, self.priority_places, allowed)

    def namespace_labels(self, tenant: str) -> dict[str, str]:
        return {}

    async def prepare(self, api: Api) -> None:
        for resource, body in self.setup():
            await api.ensure(resource, body)
        await self.await_ready(api)
        for each in await manifests.apply(api, self.profile, self.prefix, self.run_id, shared=bool(self.fit)):
            await self.await_applied(api, each)
        tenants = list(self.plan.tenants)
        for tenant, priority in [*((each, None) for each in tenants), *((tenants[0], p) for p in self.plan.priorities)]:
            pod = self.pod(
                Submit(at_s=0, job="probe", load="probe", tenant=tenant, priority=priority, kind="Pod", gpus=0)
            )
            pod["metadata"]["name"] = self.named("probe")
            await trials.await_admission(
                api, tenant, self.namespaces[tenant], pod, ToolError if self.fit else InputError
            )
        for key, job in self.plan.survey.samples.items():
            template, body = self.plan.templates[str(job.template)], self.from_template(job)
            await trials.prepare_template(api, template, body, self._shared[key], self.named("probe"))

    async def await_applied(self, api: Api, applied: manifests.Applied) -> None:
        """Returns once one of the manifests is in force. Raises InputError if it never will be."""
        if applied.place.resource == QUOTAS and at(applied.body, "spec.hard"):
            await self.await_status(api, applied.place.path, lambda status: status.get("hard"))

    def name_of(self, job: Submit) -> str:
        """It depends on nothing but the plan."""
        return self.named(job.job) if self.fit and job.tenant in self.guests else job.job

    def companions(self, job: Submit) -> list[Object]:
        """What must exist before a job does. If one is refused, so is the job."""
        return []

    def manifest(self, job: Submit) -> Object:
        """What to create for one job."""
        if job.template:
            kind = self.plan.kind_of(job)
            return kind.resource, kind.parted(
                self.from_template(job), self._shared[job.template, job.tenant, job.priority]
            )[0]
        template = self.pod(job)
        name, namespace = self.name_of(job), self.namespaces[job.tenant]
        if job.kind == "Pod":
            template["spec"] |= self.deadline(job)
            return PODS, {**template, "metadata": {**template["metadata"], "name": name, "namespace": namespace}}
        metadata = self.metadata(name, namespace, template["metadata"]["labels"])
        spec = self.job_spec(job, template) | ({"ttlSecondsAfterFinished": self.lifetime_s(job)} if self.fit else {})
        return self.job_resource, self.job_resource.typed({"metadata": metadata, "spec": spec})

    def from_template(self, job: Submit) -> Json:
        template = self.plan.templates[str(job.template)]
        kind, body = template.kind, templates.stamped(template, job, self._simulated_pod)
        kind.name(body, self.name_of(job))
        body["metadata"]["namespace"] = self.namespaces[job.tenant]
        if kind.deadline and (seconds := self.time_limit_s(job)):
            put(body, kind.deadline, seconds)
        return body

    def asks_for_a_gang(self, job: Submit) -> bool:
        if job.template:
            return self.gang_size(job) > 1
        return job.pods > 1 and not job.bypass and self.pod_retries(job) is None

    def gang_size(self, job: Submit) -> int:
        """Pods that are made later cannot be waited for."""
        return min(job.needed_pods, self.plan.templates[job.template].first_pods if job.template else job.pods)

    def deadline(self, job: Submit) -> Json:
        """For the spec of a Job or of a Pod."""
        seconds = [*([self.lifetime_s(job)] if self.fit else []), *filter(None, [self.time_limit_s(job)])]
        return {"activeDeadlineSeconds": min(seconds)} if seconds else {}

    def time_limit_s(self, job: Submit) -> int | None:
        """The limit that Kubernetes itself is to keep."""
        return job.time_limit_s

    def lifetime_s(self, job: Submit) -> int:
        return math.ceil(max(0, self.profile.timeout_s - job.at_s)) + _SLACK_S

    def _simulated_pod(self, job: Submit) -> Json:
        template = self.template(job)
        if (load := self._loads.get(job.load)) and (saves := load.checkpoint):
            times = {labels.CHECKPOINT: str(saves.every_s), labels.RESUME: str(saves.resume_s)}
            template["metadata"]["annotations"] |= times
        return template

    def pod(self, job: Submit) -> Json:
        template, fit = self._simulated_pod(job), self.fit
        settings = self._pods.get(job.load, self.profile.pod)
        if load := self._loads.get(job.load):
            containers.limit(template, job, load)
        if fit:
            containers.make_runnable(template, job, self.lifetime_s(job), openshift=fit.openshift)
        if fit or self._tainted or settings != PodSettings():
            template = containers.customised(template, job, settings, self.lifetime_s(job), self.gpu)
        if fit and fit.simulated:
            template["spec"]["tolerations"].append({"key": labels.SIMULATED, "operator": "Exists"})
        if job.placement:
            containers.place(template, job.placement)
        containers.confine(template, self.selection)
        if node := self._pins.get(job.job):
            template["spec"]["nodeName"] = node
        return template

    def template(self, job: Submit) -> Json:
        template = pod_template(job, self.run_id, self.profile.gpu)
        if name := self.priority_class(job.tenant, job.priority):
            template["spec"]["priorityClassName"] = name
        return template

    def priority_class(self, tenant: str, priority: str | None) -> str | None:
        if (
            self.uses_existing
            and (theirs := self.plan.tenants[tenant].priority_class)
            and not self.existing(tenant).for_workloads
        ):
            return theirs
        return self.named(priority) if priority else self.prefix if None in self.priorities else None

    def pod_retries(self, job: Submit) -> int | None:
        """After how many it gives up a single pod. A job that does so asks for no gang."""
        load = self._loads.get(job.load)
        return load.pod_retries if load and not job.fails else None

    def job_spec(self, job: Submit, template: Json) -> Json:
        spec = {
            "parallelism": job.pods,
            "completions": job.pods,
            "backoffLimit": 0 if job.fails else RETRIES,
            "template": template,
        }
        if job.pods > 1:
            spec["completionMode"] = "Indexed"
        if (retries := self.pod_retries(job)) is not None:
            spec |= {"completionMode": "Indexed", "backoffLimitPerIndex": retries}
            template["metadata"]["annotations"].pop(labels.GANG_SIZE, None)
        return spec | self.deadline(job)

    def named(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def metadata(self, name: str, namespace: str | None = None, tags: dict[str, str] | None = None) -> Json:
        tags = {labels.RUN: self.run_id, **(tags or {})}
        return {"name": name, "labels": tags, **({"namespace": namespace} if namespace else {})}

    def device_class(self) -> Object:
        ours = f"device.driver == '{labels.DRIVER}' && device.attributes['{labels.DRIVER}'].type == 'gpu'"
        mapped = {"extendedResourceName": self.gpu} if self.extended else {}
        spec = {"selectors": [{"cel": {"expression": ours}}], **mapped}
        return DEVICE_CLASSES, {"metadata": self.metadata(labels.DRIVER), "spec": spec}

    def priority_classes(self) -> Iterator[Object]:
        for name in self.priorities:
            yield self.priority_object(name)

    def priority_object(self, name: str | None) -> Object:
        preempts = (not name or self.plan.priorities[name].preempts) and not (
            self.fit and self.fit.preempts == "nobody"
        )
        return PRIORITY_CLASSES, {
            "metadata": self.metadata(self.named(name) if name else self.prefix),
            "value": self.priorities[name],
            "preemptionPolicy": "PreemptLowerPriority" if preempts else "Never",
        }

    async def await_status(self, api: Api, path: str, ready: Callable[[Json], object]) -> None:
        status: Json = {}
        with trio.move_on_after(_READY_TIMEOUT_S):
            while not ready(status := (await api.get(path)).get("status", {})):
                await trio.sleep(0.05)
            return
        hint = f"Is {self.profile.scheduler}'s controller running?" if self.fit else "See the run's logs."
        raise ToolError(f"{path} was not ready after {_READY_TIMEOUT_S} s. Its status: {status}", hint)
