"""object-create: an operator creates objects."""

from collections.abc import Collection

from stormgpu.chaos.injection import Missed
from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.objects import Edit, EditKind
from stormgpu.kube.api import ApiError
from stormgpu.schedulers import manifests
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.site import Site


class ObjectCreate(Edit):
    async def aim(self) -> None:
        words = {"prefix": self.context.adapter.prefix, "fault": self.plan.id}
        bodies = [manifests.labelled(each, self.cluster.run_id, words) for each in self.fault.manifest]
        try:
            self._objects = [(await manifests.locate(self.cluster.observer, body), body) for body in bodies]
        except ApiError as error:
            raise Missed(str(error)) from error
        self.targets = [
            f"{place.resource.kind}/{place.name.removeprefix(words['prefix'] + '-')}" for place, _ in self._objects
        ]

    async def inject(self) -> None:
        for place, body in self._objects:
            await self._write("POST", f"{place.resource.path(place.namespace)}?fieldValidation=Strict", body)

    async def landed(self) -> str:
        return "it was created"


class _Kind(EditKind):
    keys = common("manifest")
    required = ("manifest",)

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(ObjectCreate, fault, site)


KIND = _Kind()
