"""KAI: a tenant is a Queue, and a job is a Job whose pods its pod grouper makes a gang."""

from collections.abc import Iterator
from typing import ClassVar

from stormgpu.kube import labels
from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import NAMESPACES, PRIORITY_CLASSES, SERVICE_ACCOUNTS, Resource
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.rundir.manifest import Timer
from stormgpu.schedulers.adapter import Adapter, Object
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.kai.groups import KaiReader
from stormgpu.schedulers.kai.inspection import ACTIONS, KaiInspection, staleness
from stormgpu.schedulers.kai.lab import KaiRelease
from stormgpu.schedulers.kai.resources import BIND_REQUESTS, POD_GROUPS, QUEUES, TOPOLOGIES
from stormgpu.schedulers.kai.settings import KaiSettings
from stormgpu.schedulers.pods import LEVELS
from stormgpu.schedulers.twins import Copied, leaves
from stormgpu.spec.policies import Tenant
from stormgpu.workloads.job import JOB
from stormgpu.workloads.paths import taken
from stormgpu.workloads.rayjob import RAYJOB

_UNLIMITED = -1
_RESERVATION = "kai-resource-reservation"
# Its scheduler has no flags for these.
_ELECTION = {"leader_lease": 15.0, "leader_renew_deadline": 10.0, "leader_retry": 5.0}


def _queue(quota: int, limit: int | None, weight: int) -> Json:
    """What is left out would be 0."""
    free = {"quota": _UNLIMITED, "limit": _UNLIMITED, "overQuotaWeight": 1}
    gpu = {"quota": quota, "limit": _UNLIMITED if limit is None else limit, "overQuotaWeight": weight}
    return {"resources": {"gpu": gpu, "cpu": free, "memory": free}}


class Kai(Adapter):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {
        POD_GROUPS: ("Job",),
        QUEUES: ("ResourceQuota",),
        PRIORITY_CLASSES: ("Job",),
        BIND_REQUESTS: (),
    }
    policy_kinds = QUEUES, TOPOLOGIES
    release = KaiRelease()
    reader = KaiReader()
    reservations = _RESERVATION, "run.ai/reserve_for_gpu_index"
    # The pod grouper takes a label's word over the pod's own.
    priority_places = (
        *Adapter.priority_places,
        "[string(object.metadata.?labels.?priorityClassName.orValue(''))]",
        "[string(object.spec.?template.?metadata.?labels.?priorityClassName.orValue(''))]",
    )

    def __init__(self, plan: Plan, run_id: str, fit: Fit | None = None) -> None:
        super().__init__(plan, run_id, fit)
        self._settings = plan.profile.settings(KaiSettings)
        # Without a class of its own, a job would rank 50.
        self.priorities.setdefault(None, 0)

    @classmethod
    def for_a_twin(cls, bodies: list[Json]) -> Copied:
        return Copied(bodies, leaves(bodies, QUEUES, "parentQueue"), [])

    def promises(self) -> list[str]:
        tiers = self._settings.config.get("tiers")
        plugins = {plugin.get("name") for tier in tiers or () for plugin in tier["plugins"]}
        needs = {"priority_order": "priority", "quota": "proportion", "topology": "topology"}
        promises = [*super().promises(), "preemption", "gang", "priority_order"]
        return [each for each in promises if not tiers or each not in needs or needs[each] in plugins]

    def unsupported(self) -> list[str]:
        said = super().unsupported()
        if any(not each.preempts for each in self.plan.priorities.values()):
            said.append("kai cannot express a priority that does not preempt: it heeds no preemptionPolicy")
        if self.fit and self._settings != KaiSettings(preemptible=self._settings.preemptible):
            said.append("kai keeps the cluster's own actions, plugins and timers")
        return said

    def configs(self) -> dict[str, Json]:
        actions = [each for each in ACTIONS if getattr(self._settings, each, True)]
        return {**super().configs(), "kai-scheduler": {"actions": ", ".join(actions), **self._settings.config}}

    def timers(self) -> dict[str, Timer]:
        timers = {name: Timer(seconds, seconds) for name, seconds in _ELECTION.items()}
        return timers | staleness(self.configs()["kai-scheduler"], self._settings.staleness_s)

    def inspection(self) -> KaiInspection:
        return KaiInspection(self)

    def objects(self) -> Iterator[Object]:
        yield from self.priority_classes()
        if not self.fit and (self.profile.manifests or any(shape.gpu_share for shape in self.plan.survey.shapes)):
            yield NAMESPACES, {"metadata": self.metadata(_RESERVATION)}
            yield SERVICE_ACCOUNTS, {"metadata": self.metadata(_RESERVATION, _RESERVATION)}
        for name, tenant in self.plan.tenants.items():
            if not self.existing(name).queue:
                spec = _queue(tenant.quota or 0, tenant.ceiling, tenant.weight or 1)
                yield QUEUES, {"metadata": self.metadata(self.named(name), None, {labels.TENANT: name}), "spec": spec}
        # One for each level, since a node that lacks any label of a Topology is no part of it.
        for level in sorted(LEVELS.keys() & {shape.topology for shape in self.plan.survey.shapes}):
            spec = {"levels": [{"nodeLabel": LEVELS[level]}]}
            yield TOPOLOGIES, {"metadata": self.metadata(self.named(level)), "spec": spec}

    def requoted(self, name: str, tenant: Tenant, *, paused: bool) -> Iterator[tuple[str, Json]]:
        spec = _queue(0 if paused else tenant.quota or 0, 0 if paused else tenant.ceiling, tenant.weight or 1)
        yield QUEUES.path(None, self.account(name)), {"spec": spec}

    async def await_ready(self, api: Api) -> None:
        """Each cycle reads the queues afresh."""

    def template(self, job: Submit) -> Json:
        template = super().template(job)
        if not job.bypass:
            template["spec"]["schedulerName"] = "kai-scheduler"
            template["metadata"]["labels"]["kai.scheduler/queue"] = self.account(job.tenant)
            if job.gpu_share:
                # Its admission webhook would name the ConfigMap in which its binder tells a pod of its GPU.
                marks = {"runai/shared-gpu-configmap": f"{job.job}-shared-gpu"}
                template["metadata"]["annotations"] |= marks | (
                    {} if job.template else {"gpu-fraction": str(job.gpu_share)}
                )
            if self._settings.preemptible == "all":
                template["metadata"]["labels"]["kai.scheduler/preemptibility"] = "preemptible"
        return template

    def from_template(self, job: Submit) -> Json:
        """It would never place a RayJob's submitter, which is in none of the gang's subgroups."""
        body = super().from_template(job)
        if self.plan.kind_of(job) is RAYJOB:
            taken(body, "spec.submitterPodTemplate.spec.schedulerName")
        return body

    def manifest(self, job: Submit) -> Object:
        resource, body = super().manifest(job)
        if job.pods > 1 and not job.bypass:
            asks = {}
            if self.plan.kind_of(job) is JOB and self.asks_for_a_gang(job):
                asks["kai.scheduler/batch-min-member"] = str(job.needed_pods)
            if job.topology in LEVELS:
                asks["kai.scheduler/topology"] = self.named(job.topology)
                asks["kai.scheduler/topology-required-placement"] = LEVELS[job.topology]
            body["metadata"].setdefault("annotations", {}).update(asks)
        return resource, body
