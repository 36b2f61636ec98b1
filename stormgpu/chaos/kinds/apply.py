"""apply: the user's own objects break something for as long as they exist."""

from collections.abc import Collection

from stormgpu.chaos.custom import Custom, CustomKind
from stormgpu.chaos.injection import Missed
from stormgpu.chaos.methods import Method
from stormgpu.kube.api import ApiError, Json
from stormgpu.rundir.journal import Remove, Step
from stormgpu.schedulers import manifests
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import ON_NODES, common
from stormgpu.spec.site import Site


class Apply(Custom):
    undo = "delete its objects"
    _objects: dict[manifests.Place, Json] | None = None

    async def aim(self) -> None:
        await super().aim()
        run_id = self.cluster.run_id
        bodies = [manifests.labelled(each, run_id, words) for words in self._words for each in self.fault.manifest]
        try:
            self._objects = {await manifests.locate(self.cluster.observer, body): body for body in bodies}
        except ApiError as error:
            raise Missed(str(error)) from error
        if len(self._objects) < len(bodies):
            raise Missed("its objects for several nodes have one name; put ${node} in it")
        for place in self._objects:
            if await self.cluster.observer.find(place.path):
                raise Missed(f"{place.resource.kind} {place.name} exists already")

    def steps(self) -> list[Step]:
        return [Remove(place.path, wait=True) for place in reversed(self._objects or {})]

    async def inject(self) -> None:
        for place, body in (self._objects or {}).items():
            try:
                await manifests.put(self.cluster.observer, place, body, only_for=self.cluster.run_id)
            except ApiError as error:
                raise Missed(str(error)) from error

    async def _shows(self) -> bool:
        if not self._confirm.condition:
            return await super()._shows()
        found = [await self.cluster.observer.find(place.path) or {} for place in self._objects or {}]
        said = [
            condition.get("status")
            for each in found
            for condition in each.get("status", {}).get("conditions") or ()
            if condition.get("type") == self._confirm.condition
        ]
        return len(said) >= len(self._words) and set(said) == {"True"}


class _Kind(CustomKind):
    keys = ON_NODES | common("manifest", "confirm")
    required = "manifest", "confirm"

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        kinds = ", ".join(each["kind"] for each in fault.manifest)
        return Method(Apply, f"creates {kinds}, and deletes that to heal")


KIND = _Kind()
