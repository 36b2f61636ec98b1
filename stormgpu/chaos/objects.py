"""An operator creates, patches or deletes any object of a lab. None of it is taken back."""

import math

from stormgpu.chaos.injection import Injection, Missed
from stormgpu.chaos.methods import FaultKind
from stormgpu.kube import labels
from stormgpu.kube.api import ApiError, Json, explanation
from stormgpu.kube.resources import BUILT_IN, Resource
from stormgpu.schedulers import manifests


class Edit(Injection):
    undo = "nothing: the change stays"

    async def restored(self) -> None:
        pass

    async def _write(self, method: str, path: str, body: object, content_type: str = "application/json") -> None:
        """A refusal is final, whereas a webhook may only be down for a while."""
        self.live.edited = True
        refusals = [status for status in range(400, 500) if status != 429]
        reply = await self.cluster.observer.call(
            method, path, body, content_type=content_type, allow=refusals, patience_s=math.inf
        )
        if not reply.is_success:
            raise Missed(f"the API server refused it: {explanation(reply.content)}")


class OfExisting(Edit):
    async def aim(self) -> None:
        self._kind, _, self._name = str(self.fault.object).partition("/")
        prefix = self.context.adapter.prefix
        self._name = manifests.filled(self._name.removeprefix("${prefix}-"), {"prefix": prefix})
        resource = await self._resource()
        namespace = self.fault.tenant and self.context.adapter.namespaces[self.fault.tenant]
        listed = await self.cluster.observer.items(resource.path(), names_only=True)
        found = [each["metadata"] for each in listed if self._is_meant(each["metadata"], namespace)]
        if not found:
            raise Missed(f"there was no {self.fault.object}")
        if len({each.get("namespace") for each in found}) > 1:
            raise Missed(f"several tenants have a {self.fault.object}; give the `tenant`")
        chosen = min(found, key=lambda each: ("deletionTimestamp" in each, each["name"]))
        self._path = manifests.Place(resource, chosen.get("namespace"), chosen["name"]).path
        self.targets = [f"{self._kind}/{self._name}"]

    async def _resource(self) -> Resource:
        profile = self.context.adapter.profile
        own = (each.resource for each in self.context.adapter.plan.kinds)
        if known := [each for each in (*own, *profile.under_test.resources, *BUILT_IN) if each.kind == self._kind]:
            return known[0]
        written = [*profile.manifests, *(body for fault in profile.faults for body in fault.manifest)]
        try:
            like = next(body for body in written if body["kind"] == self._kind)
            return (await manifests.locate(self.cluster.observer, like)).resource
        except ApiError as error:
            raise Missed(str(error)) from error

    def _is_meant(self, metadata: Json, namespace: str | None) -> bool:
        """What a controller made for a job goes by that job's name too."""
        names = [metadata["name"], metadata.get("labels", {}).get(labels.JOB)]
        names += [owner["name"] for owner in metadata.get("ownerReferences", ())]
        named = self._name in names or self.context.adapter.named(self._name) == metadata["name"]
        return named and (not namespace or metadata.get("namespace", namespace) == namespace)


class EditKind(FaultKind):
    subject = "operator"
    lasts_s = 0.0
    disturbs = ("objects",)
