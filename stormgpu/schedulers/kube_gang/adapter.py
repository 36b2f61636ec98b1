"""kube-scheduler's own gangs: a Job's pods name a PodGroup, which is made before the Job."""

from typing import ClassVar

from stormgpu.kube.api import Json
from stormgpu.kube.resources import Resource
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Object
from stormgpu.schedulers.kube.adapter import Kube
from stormgpu.schedulers.kube_gang import POD_GROUPS
from stormgpu.schedulers.pods import LEVELS


class KubeGang(Kube):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {POD_GROUPS: ("Job",)}
    companion_kinds = (POD_GROUPS,)

    def promises(self) -> list[str]:
        return [*super().promises(), "gang"]

    def gates(self) -> dict[str, bool]:
        spread = any(shape.gang and shape.topology in LEVELS for shape in self.plan.survey.shapes)
        return (
            super().gates() | {"GenericWorkload": True} | ({"TopologyAwareWorkloadScheduling": True} if spread else {})
        )

    def _is_gang(self, job: Submit) -> bool:
        return job.pods > 1 and not job.bypass and self.pod_retries(job) is None

    def companions(self, job: Submit) -> list[Object]:
        if not self._is_gang(job):
            return []
        spec: Json = {"schedulingPolicy": {"gang": {"minCount": job.needed_pods}}, "disruptionMode": {"all": {}}}
        # It must be that of its pods.
        if priority := self.priority_class(job.tenant, job.priority):
            spec["priorityClassName"] = priority
        if key := LEVELS.get(job.topology or ""):
            spec["schedulingConstraints"] = {"topology": [{"key": key}]}
        metadata = self.metadata(self.name_of(job), self.namespaces[job.tenant])
        return [(POD_GROUPS, POD_GROUPS.typed({"metadata": metadata, "spec": spec}))]

    def template(self, job: Submit) -> Json:
        template = super().template(job)
        if self._is_gang(job):
            template["spec"]["schedulingGroup"] = {"podGroupName": self.name_of(job)}
            # A user's cluster drops the PodGroup's topology in silence, unless it has an alpha gate on.
            if not self.fit:
                template["spec"].get("affinity", {}).pop("podAffinity", None)
        return template
