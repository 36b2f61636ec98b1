"""kube-scheduler with Dynamic Resource Allocation: each pod claims its devices through a template."""

from collections.abc import Iterator
from typing import ClassVar

from stormgpu.errors import InputError
from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.kube.resources import CLAIM_TEMPLATES, CLAIMS, DEVICE_CLASSES, SLICES, Resource
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import Submit
from stormgpu.plan.survey import JobShape
from stormgpu.schedulers.adapter import Object
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.kube.adapter import Kube
from stormgpu.spec.gpus import MEMORY_MIB

_DEVICES_PER_CLAIM = 32
_ATTRIBUTES = {"nvlink": labels.NVLINK_DOMAIN, "numa": labels.NUMA_NODE}
_GATES = {"shares": "DRAConsumableCapacity", "partitions": "DRAPartitionableDevices"}
_PARTITIONS = "mig.nvidia.com"


def _having(attribute: str, value: str) -> Json:
    own = f"device.driver == '{labels.DRIVER}' && device.attributes['{labels.DRIVER}'].{attribute} == '{value}'"
    return {"cel": {"expression": own}}


class Dra(Kube):
    own_kinds: ClassVar[dict[Resource, tuple[str, ...]]] = {
        CLAIMS: ("ResourceQuota",),
        CLAIM_TEMPLATES: ("Pod",),
        SLICES: ("Node",),
    }
    metrics_paths = ("/metrics",)

    def __init__(self, plan: Plan, run_id: str, fit: Fit | None = None) -> None:
        super().__init__(plan, run_id, fit)
        if max(shape.gpus_each for shape in plan.survey.shapes) > _DEVICES_PER_CLAIM:
            raise InputError(f"a claim holds at most {_DEVICES_PER_CLAIM} devices", "Lower the load's `gpus`.")
        confined = next((each.topology for each in plan.survey.shapes if each.topology in _ATTRIBUTES), None)
        if (
            confined
            and fit
            and fit.device_attributes is not None
            and _ATTRIBUTES[confined] not in fit.device_attributes
        ):
            raise InputError(
                f"`topology: {confined}` can never be met here: no GPU has the attribute {_ATTRIBUTES[confined]}",
                "Only simulated nodes have it. Leave `topology` out, or pass --simulate-nodes.",
            )

    def promises(self) -> list[str]:
        return [*super().promises(), "devices"]

    @property
    def quota_key(self) -> str:
        return f"{labels.DRIVER}.deviceclass.resource.k8s.io/devices"

    def gates(self) -> dict[str, bool]:
        return super().gates() | {_GATES[node.split]: True for node in self.plan.nodes_ever if node.split}

    def unsupported(self) -> list[str]:
        parts = {each.tenant for each in self.plan.survey.shapes if each.gpu_share or each.partition}
        limited = any(self.plan.tenants[name].ceiling is not None for name in parts)
        said = "dra cannot express a quota of parts of GPUs: a share counts as a whole GPU, and a partition as none"
        return super().unsupported() + [said] * limited

    def objects(self) -> Iterator[Object]:
        yield from super().objects()
        yield self.device_class()
        if any(node.split == "partitions" for node in self.plan.nodes_ever):
            spec = {"selectors": [_having("type", "mig")]}
            yield DEVICE_CLASSES, {"metadata": self.metadata(_PARTITIONS), "spec": spec}
        wanted = {(each.tenant, claim[0]): claim[1] for each in self.plan.survey.shapes if (claim := self._claim(each))}
        for (tenant, name), devices in sorted(wanted.items()):
            claim_template = {"metadata": {"labels": {labels.RUN: self.run_id}}, "spec": {"devices": devices}}
            yield CLAIM_TEMPLATES, {"metadata": self.metadata(name, self.namespaces[tenant]), "spec": claim_template}

    def _claim(self, job: Submit | JobShape) -> tuple[str, Json] | None:
        """The name of its pods' template, and the devices that it asks for."""
        request: Json = {"deviceClassName": labels.DRIVER, "allocationMode": "ExactCount", "count": job.gpus_each or 1}
        devices: Json = {"requests": [{"name": "gpus", "exactly": request}]}
        if job.partition:
            name = f"mig-{job.partition}"
            request |= {"deviceClassName": _PARTITIONS, "selectors": [_having("profile", job.partition)]}
        elif job.gpu_share:
            name = f"share-{job.gpu_share}"
            request["capacity"] = {"requests": {"memory": f"{int(job.gpu_share * MEMORY_MIB)}Mi"}}
        elif not job.gpus_each:
            return None
        elif job.topology in _ATTRIBUTES:
            name = f"gpus-{job.gpus_each}-{job.topology}"
            devices["constraints"] = [{"matchAttribute": _ATTRIBUTES[job.topology]}]
        else:
            name = f"gpus-{job.gpus_each}"
        return self.named(name) if job.tenant in self.guests else name, devices

    def template(self, job: Submit) -> Json:
        template = super().template(job)
        if claim := self._claim(job):
            spec = template["spec"]
            resources = spec["containers"][0]["resources"]
            resources["requests"].pop(labels.GPU, None)
            del resources["limits"]
            resources["claims"] = [{"name": "gpus"}]
            spec["resourceClaims"] = [{"name": "gpus", "resourceClaimTemplateName": claim[0]}]
        return template
