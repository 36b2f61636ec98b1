"""request-fail: a controller's request is answered with an error, and never arrives."""

from collections.abc import Collection

from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.requests import RequestFault, RequestKind
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.shapes import Key
from stormgpu.spec.site import Site


class RequestFail(RequestFault):
    action, did = "fail", "failed"


class _Kind(RequestKind):
    keys = dict(RequestKind.keys) | {"status": Key(s.whole(400, 599), "The HTTP status; by default 500.")}

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(RequestFail, fault, site)


KIND = _Kind()
