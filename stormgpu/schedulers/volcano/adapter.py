"""Volcano: a tenant is a Queue, and a job is a vcjob whose pods are placed together."""

from collections.abc import Iterator
from typing import ClassVar

from msgspec.structs import replace

from stormgpu.kube import labels
from stormgpu.kube.api import Api, Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import PRIORITY_CLASSES, Resource
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Adapter, Object
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.manifests import Applied
from stormgpu.schedulers.pods import keep_together
from stormgpu.schedulers.twins import Copied, leaves
from stormgpu.schedulers.volcano import templates
from stormgpu.schedulers.volcano.inspection import VolcanoInspection
from stormgpu.schedulers.volcano.jobs import VolcanoReader
from stormgpu.schedulers.volcano.lab import VolcanoRelease
from stormgpu.schedulers.volcano.resources import HYPER_NODES, POD_GROUPS, QUEUES
from stormgpu.schedulers.volcano.settings import VolcanoSettings
from stormgpu.spec.policies import Tenant
from stormgpu.workloads.jobset import JOBSET
from stormgpu.workloads.kind import RETRIES
from stormgpu.workloads.paths import at


def _sla(seconds: float | None) -> Json:
    return {"sla-waiting-time": f"{seconds:.3f}s"} if seconds else {}


def _open(status: Json) -> bool:
    return status.get("state") == "Open"


class Volcano(Adapter):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {
        POD_GROUPS: ("Job",),
        QUEUES: ("ResourceQuota",),
        PRIORITY_CLASSES: ("Job",),
    }
    policy_kinds = (QUEUES,)
    release = VolcanoRelease()
    reader = VolcanoReader()
    priority_places = (
        *Adapter.priority_places,
        "object.spec.?tasks.orValue([]).map(task, string(task.?template.?spec.?priorityClassName.orValue('')))",
    )

    def __init__(self, plan: Plan, run_id: str, fit: Fit | None = None) -> None:
        super().__init__(plan, run_id, fit)
        self._settings = settings = plan.profile.settings(VolcanoSettings)
        theirs = self.written_queues.values()
        weighted = "weight" in self.uses or (theirs and not any(at(each, "spec.deserved") for each in theirs))
        self._shares = settings.shares or ("proportion" if weighted else "capacity")
        self._on_real_nodes = bool(fit and not fit.simulated)
        self._racked = any(shape.topology == "rack" for shape in plan.survey.shapes)
        owed = self._shares == "proportion" or theirs or any(tenant.quota for tenant in plan.tenants_ever)
        ranked = "preemption" in self.uses or len({found.existing.priority for found in self.found.values()}) > 1
        ranked |= any(each.priority_class for each in plan.templates.values())
        gangs = (each for each in plan.templates.values() if (each.min_pods or each.pods) > 1)
        # Such a gang would keep the rest of its pods if one were evicted.
        self._spares_gangs = any(not each.kind.restarts_whole(each.body) for each in gangs)
        if JOBSET in plan.kinds:
            self.companion_kinds = (POD_GROUPS,)
        self._evictions = [
            *(["preempt"] if settings.preempt and ranked else []),
            *(["reclaim"] if settings.reclaim and owed and len(plan.tenants) > 1 else []),
        ]

    @classmethod
    def for_a_twin(cls, bodies: list[Json]) -> Copied:
        """It makes the queue `root` by itself."""
        bodies = [each for each in bodies if (each["kind"], each["metadata"]["name"]) != (QUEUES.kind, "root")]
        return Copied(bodies, leaves(bodies, QUEUES, "parent"), [])

    def promises(self) -> list[str]:
        """A user's cluster has a conf of its own, which only `volcano.config` can tell us of."""
        tiers = (self._settings.config if self.fit else self._conf()).get("tiers", ())
        plugins = {plugin.get("name") for tier in tiers for plugin in tier.get("plugins", ())}
        needs = {"gang": {"gang"}, "priority_order": {"priority"}, "quota": {"capacity", "proportion"}}
        promises = [*super().promises(), "admission", "preemption", "gang", "priority_order"]
        return [promise for promise in promises if promise not in needs or needs[promise] & plugins]

    def unsupported(self) -> list[str]:
        said = super().unsupported()
        if self.fit and "lend" in self.uses:
            said.append("`lend` and `floor` are ignored: volcano would keep those GPUs from everyone in the cluster")
        if self.fit:
            return [*said, "volcano keeps the cluster's own actions and plugins, which may ignore quotas or priorities"]
        if self._shares == "capacity" and "weight" in self.uses:
            said.append("volcano's capacity plugin cannot express weights: they are ignored")
        if self._shares == "proportion" and "borrow" in self.uses:
            said.append("volcano's proportion plugin cannot express borrowing: GPUs are reclaimed by weight, not quota")
        if self._spares_gangs and self._evictions and "tiers" not in self._settings.config:
            said.append(
                "volcano is set to spare the pods that a gang needs, since a template's gang would not restart whole"
            )
        if self._racked and "preempt" in self._evictions:
            said.append("volcano cannot preempt for a job with `topology: rack`")
        return said

    def configs(self) -> dict[str, Json]:
        return {**super().configs(), **templates.CONFIGS, "volcano-scheduler": self._conf()}

    def _conf(self) -> Json:
        # `enqueue` keeps a job out while its queue or the cluster is full, and one that is out evicts nothing.
        actions = [*([] if self._evictions else ["enqueue"]), "allocate", "backfill", *self._evictions]
        binpack = {"binpack.weight": 10, "binpack.resources": self.gpu, f"binpack.resources.{self.gpu}": 10}
        sla_s = self._settings.sla_s
        # One tier, since the first tier to offer victims overrules the rest. gang would offer no pod that its job
        # needs, so it has no say, and a job that loses one restarts whole.
        plugins = [
            {"name": "priority"},
            {
                "name": "gang",
                **({} if self._spares_gangs else {"enablePreemptable": False, "enableReclaimable": False}),
            },
            {"name": "conformance"},
            {"name": "overcommit"},
            {"name": "predicates"},
            {"name": self._shares},
            {"name": "nodeorder"},
            *([{"name": "binpack", "arguments": binpack}] if self._settings.binpack is not False else []),
            *([{"name": "sla", "arguments": _sla(sla_s)}] if sla_s or "max_wait" in self.uses else []),
            *([{"name": "network-topology-aware"}] if self._racked else []),
        ]
        return merged({"actions": ", ".join(actions), "tiers": [{"plugins": plugins}]}, self._settings.config)

    def inspection(self) -> VolcanoInspection:
        return VolcanoInspection(self)

    def objects(self) -> Iterator[Object]:
        yield from self.priority_classes()
        for name, tenant in self.plan.tenants.items():
            if not self.existing(name).queue:
                metadata = self.metadata(self.named(name), None, {labels.TENANT: name})
                yield QUEUES, {"metadata": metadata, "spec": self._queue(tenant)}
        for rack in sorted({node.rack for node in self.plan.nodes_ever if node.rack and self._racked}):
            names = [node.name for node in self.plan.nodes_ever if node.rack == rack]
            members = [{"type": "Node", "selector": {"exactMatch": {"name": name}}} for name in names]
            yield HYPER_NODES, {"metadata": self.metadata(self.named(rack)), "spec": {"tier": 1, "members": members}}

    def _queue(self, tenant: Tenant) -> Json:
        spec: Json = {"weight": tenant.weight or 1, "reclaimable": True}
        if tenant.ceiling is not None:
            spec["capability"] = {self.gpu: tenant.ceiling}
        if tenant.quota and self._shares == "capacity":
            spec["deserved"] = {self.gpu: tenant.quota}
        if tenant.quota and tenant.lend is not None and not self.fit:
            spec["guarantee"] = {"resource": {self.gpu: tenant.quota - tenant.lend}}
        return spec

    def requoted(self, name: str, tenant: Tenant, *, paused: bool) -> Iterator[tuple[str, Json]]:
        """A closed queue would turn new jobs away, so a pause is a capability of 0."""
        spec = self._queue(replace(tenant, quota=0, borrow=0, lend=None) if paused else tenant)
        yield (
            QUEUES.path(None, self.account(name)),
            {"spec": dict.fromkeys(("capability", "deserved", "guarantee")) | spec},
        )

    async def await_ready(self, api: Api) -> None:
        for tenant in self.namespaces:
            if tenant not in self.written_queues:
                await self.await_status(api, QUEUES.path(None, self.account(tenant)), _open)

    async def await_applied(self, api: Api, applied: Applied) -> None:
        await super().await_applied(api, applied)
        place = applied.place
        if place.resource == QUEUES and place.name in map(self.account, self.written_queues):
            await self.await_status(api, place.path, _open)

    def template(self, job: Submit) -> Json:
        template = super().template(job)
        if job.bypass:
            return template
        template["spec"]["schedulerName"] = "volcano"
        # A vcjob has no deadline of its own.
        template["spec"] |= self.deadline(job) if self._on_real_nodes or job.time_limit_s else {}
        template["metadata"]["annotations"][templates.QUEUE_NAME] = self.account(job.tenant)
        return keep_together(template, job) if job.topology == "node" else template

    def _grouping(self, job: Submit) -> tuple[str, str | None, int]:
        """The queue, the priority class and the size of a template's PodGroup."""
        own = self.plan.templates[str(job.template)].priority_class
        return self.account(job.tenant), own or self.priority_class(job.tenant, job.priority), self.gang_size(job)

    def from_template(self, job: Submit) -> Json:
        body = super().from_template(job)
        templates.adopt(self.plan.kind_of(job), body, *self._grouping(job))
        return body

    def companions(self, job: Submit) -> list[Object]:
        if self.plan.kind_of(job) is not JOBSET:
            return []
        metadata = self.metadata(self.name_of(job), self.namespaces[job.tenant])
        return [
            (
                POD_GROUPS,
                POD_GROUPS.typed(
                    {"metadata": metadata, "spec": templates.pod_group(job, self.gpu, *self._grouping(job))}
                ),
            )
        ]

    def manifest(self, job: Submit) -> Object:
        resource, body = super().manifest(job)
        if (own := self.profile.classes.get(job.tenant)) and own.max_wait_s:
            body["metadata"].setdefault("annotations", {}).update(_sla(own.max_wait_s))
        return resource, body

    def job_spec(self, job: Submit, template: Json) -> Json:
        """With all that Volcano's webhook would fill in."""
        # A restart would give its pods a new deadline, and so keep an abandoned job's GPUs for ever.
        final = job.fails or job.time_limit_s or self._on_real_nodes
        restart_on = ["PodEvicted"] if final else ["PodEvicted", "PodFailed"]
        spec = {
            "schedulerName": "volcano",
            "queue": self.account(job.tenant),
            "minAvailable": job.needed_pods,
            "maxRetry": RETRIES,
            "policies": [{"events": restart_on, "action": "RestartJob"}],
            "tasks": [{"name": "work", "replicas": job.pods, "minAvailable": job.needed_pods, "template": template}],
        }
        if name := self.priority_class(job.tenant, job.priority):
            spec["priorityClassName"] = name
        if job.topology == "rack":
            spec["networkTopology"] = {"mode": "hard", "highestTierAllowed": 1}
        return spec
