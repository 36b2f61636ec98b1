"""kube-scheduler's own gangs: a Job's pods name a PodGroup, which is made before the Job."""

from typing import ClassVar

from stormgpu.errors import InputError
from stormgpu.kube.api import Json
from stormgpu.kube.resources import Resource
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Object
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.kube.adapter import Kube
from stormgpu.schedulers.kube_gang import POD_GROUPS
from stormgpu.schedulers.pods import LEVELS
from stormgpu.workloads.trainjob import TRAINJOB


class KubeGang(Kube):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {POD_GROUPS: ("Job",)}
    companion_kinds = (POD_GROUPS,)

    def __init__(self, plan: Plan, run_id: str, fit: Fit | None = None) -> None:
        super().__init__(plan, run_id, fit)
        for template in plan.templates.values():
            if template.kind is TRAINJOB:
                raise InputError(
                    f"{template.where}: its pods cannot name a PodGroup of their own, so kube-gang would see no gang",
                    "Run it with `scheduler: kube`, or write its JobSet as the template.",
                )

    def promises(self) -> list[str]:
        return [*super().promises(), "gang"]

    def gates(self) -> dict[str, bool]:
        spread = any(shape.gang and shape.topology in LEVELS for shape in self.plan.survey.shapes)
        return (
            super().gates() | {"GenericWorkload": True} | ({"TopologyAwareWorkloadScheduling": True} if spread else {})
        )

    def from_template(self, job: Submit) -> Json:
        """Pods that come later may be too few to make up its gang again."""
        body, kind = super().from_template(job), self.plan.kind_of(job)
        declared, late = kind.declared(body), kind.late(body)
        first = [each.template for each in declared if each.name not in late]
        for each in declared:
            if not any(each.template is template for template in first):
                each.template["spec"].pop("schedulingGroup", None)
        return body

    def companions(self, job: Submit) -> list[Object]:
        if not self.asks_for_a_gang(job):
            return []
        spec: Json = {"schedulingPolicy": {"gang": {"minCount": self.gang_size(job)}}, "disruptionMode": {"all": {}}}
        # It must be that of its pods.
        own = self.plan.templates[job.template].priority_class if job.template else None
        if priority := own or self.priority_class(job.tenant, job.priority):
            spec["priorityClassName"] = priority
        if key := LEVELS.get(job.topology or ""):
            spec["schedulingConstraints"] = {"topology": [{"key": key}]}
        metadata = self.metadata(self.name_of(job), self.namespaces[job.tenant])
        return [(POD_GROUPS, POD_GROUPS.typed({"metadata": metadata, "spec": spec}))]

    def template(self, job: Submit) -> Json:
        template = super().template(job)
        if self.asks_for_a_gang(job):
            template["spec"]["schedulingGroup"] = {"podGroupName": self.name_of(job)}
            # A user's cluster drops the PodGroup's topology in silence, unless it has an alpha gate on.
            if not self.fit:
                template["spec"].get("affinity", {}).pop("podAffinity", None)
        return template
