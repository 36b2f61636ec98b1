"""watch-delay: a controller's watch of one resource delivers nothing for a while."""

from collections.abc import Collection

from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.requests import WatchFault, WatchKind
from stormgpu.spec.faults import Fault
from stormgpu.spec.shapes import Fields, Mistakes
from stormgpu.spec.site import Site


class _Kind(WatchKind):
    lasts_s = 10.0

    def rules(self, fields: Fields) -> Mistakes:
        yield from super().rules(fields)
        if fields.get("for") == 0:
            yield "for", "is how long it lies in wait, so it must be above 0s"

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(WatchFault, fault, site)


KIND = _Kind()
