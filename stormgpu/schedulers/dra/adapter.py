"""kube-scheduler with Dynamic Resource Allocation: each pod claims its devices through a template."""

from collections.abc import Iterator
from typing import ClassVar

from stormgpu.errors import InputError
from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.kube.resources import CLAIM_TEMPLATES, CLAIMS, SLICES, Resource
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Object
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.kube.adapter import Kube

_DEVICES_PER_CLAIM = 32
_ATTRIBUTES = {"nvlink": labels.NVLINK_DOMAIN, "numa": labels.NUMA_NODE}


class Dra(Kube):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {
        CLAIMS: ("ResourceQuota",),
        CLAIM_TEMPLATES: ("Pod",),
        SLICES: ("Node",),
    }
    metrics_paths = ("/metrics",)
    quota_key = f"{labels.DRIVER}.deviceclass.resource.k8s.io/devices"

    def __init__(self, plan: Plan, run_id: str, fit: Fit | None = None) -> None:
        super().__init__(plan, run_id, fit)
        if max(shape.gpus_each for shape in plan.survey.shapes) > _DEVICES_PER_CLAIM:
            raise InputError(f"a claim holds at most {_DEVICES_PER_CLAIM} devices", "Lower the load's `gpus`.")

    def promises(self) -> list[str]:
        return [*super().promises(), "devices"]

    def objects(self) -> Iterator[Object]:
        yield from super().objects()
        yield self.device_class()
        wanted = {(each.tenant, each.gpus_each, each.topology or "") for each in self.plan.survey.shapes}
        for tenant, gpus, topology in sorted(each for each in wanted if each[1]):
            request = {"deviceClassName": labels.DRIVER, "allocationMode": "ExactCount", "count": gpus}
            devices: Json = {"requests": [{"name": "gpus", "exactly": request}]}
            if topology in _ATTRIBUTES:
                devices["constraints"] = [{"matchAttribute": _ATTRIBUTES[topology]}]
            metadata = self.metadata(self._template_name(tenant, gpus, topology), self.namespaces[tenant])
            claim = {"metadata": {"labels": {labels.RUN: self.run_id}}, "spec": {"devices": devices}}
            yield CLAIM_TEMPLATES, {"metadata": metadata, "spec": claim}

    def _template_name(self, tenant: str, gpus: int, topology: str | None) -> str:
        name = f"gpus-{gpus}-{topology}" if topology in _ATTRIBUTES else f"gpus-{gpus}"
        return self.named(name) if tenant in self.guests else name

    def template(self, job: Submit) -> Json:
        template = super().template(job)
        if job.gpus:
            spec = template["spec"]
            resources = spec["containers"][0]["resources"]
            del resources["requests"][labels.GPU], resources["limits"]
            resources["claims"] = [{"name": "gpus"}]
            name = self._template_name(job.tenant, job.gpus_each, job.topology)
            spec["resourceClaims"] = [{"name": "gpus", "resourceClaimTemplateName": name}]
        return template
