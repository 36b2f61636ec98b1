"""request-hold: a controller's request is held on its way."""

from collections.abc import Collection

from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.requests import RequestFault, RequestKind
from stormgpu.spec.faults import Fault
from stormgpu.spec.shapes import Fields, Mistakes
from stormgpu.spec.site import Site


class RequestHold(RequestFault):
    action, did = "hold", "held"


class _Kind(RequestKind):
    disturbs = ("hearing", "requests")

    def rules(self, fields: Fields) -> Mistakes:
        yield from super().rules(fields)
        if fields.get("for", 0) is None:
            yield "for", "cannot be forever: the target keeps its lease, so no replica could take over"

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(RequestHold, fault, site)


KIND = _Kind()
