"""object-patch: an operator patches an object."""

from collections.abc import Collection

from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.objects import EditKind, OfExisting
from stormgpu.kube.api import MERGE_PATCH
from stormgpu.schedulers import manifests
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.language.raw import Patch
from stormgpu.spec.schedulers import job_kinds
from stormgpu.spec.shapes import Key
from stormgpu.spec.site import Site

_JSON_PATCH = "application/json-patch+json"


class ObjectPatch(OfExisting):
    async def inject(self) -> None:
        patch = manifests.filled(self.fault.patch, {"prefix": self.context.adapter.prefix})
        path = "/".join(filter(None, (self._path, self.fault.subresource)))
        content_type = _JSON_PATCH if isinstance(patch, list) else MERGE_PATCH
        await self._write("PATCH", f"{path}?fieldValidation=Strict", patch, content_type)
        if self._kind in job_kinds():
            self.live.alter(self._name)

    async def landed(self) -> str:
        return "it was patched"


class _Kind(EditKind):
    keys = common("object", "tenant", "subresource") | {
        "patch": Key(Patch(), "A mapping to merge, or a list of JSON patch steps.")
    }
    required = "object", "patch"

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(ObjectPatch, fault, site)


KIND = _Kind()
