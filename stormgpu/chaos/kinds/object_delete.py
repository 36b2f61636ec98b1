"""object-delete: an operator deletes an object."""

from collections.abc import Collection
from typing import get_args

from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.objects import EditKind, OfExisting
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault, Propagation
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.shapes import Key
from stormgpu.spec.site import Site


class ObjectDelete(OfExisting):
    async def inject(self) -> None:
        if (self._kind, self.fault.propagation) == ("Job", "Orphan"):
            self.live.orphan(self._name)
        await self._write("DELETE", self._path, {"propagationPolicy": self.fault.propagation})

    async def landed(self) -> str:
        return "its deletion was accepted"


class _Kind(EditKind):
    keys = common("object", "tenant") | {
        "propagation": Key(s.word("propagation", *get_args(Propagation)), "What its dependents do.")
    }
    required = ("object",)

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(ObjectDelete, fault, site)


KIND = _Kind()
