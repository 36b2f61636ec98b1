"""relist: a controller's watch expires, so that it lists again."""

from collections.abc import Collection

from stormgpu.chaos.injection import until
from stormgpu.chaos.methods import Method, in_lab
from stormgpu.chaos.requests import WatchFault, WatchKind
from stormgpu.spec.faults import Fault
from stormgpu.spec.site import Site


class Relist(WatchFault):
    """What was held while it lasted is never delivered."""

    heals_by_itself = True
    _lists: int | None = None

    def _listed(self) -> int:
        return sum(proxy.lists.get(self._resource, 0) for proxy in self._proxies)

    async def heal(self) -> None:
        self._lists = self._listed()
        for proxy in self._proxies:
            proxy.expire(self._resource)
        await super().heal()

    async def landed(self) -> str:
        await until(lambda: self._lists is not None and self._listed() > self._lists)
        return f"it listed {self._resource} again"


class _Kind(WatchKind):
    lasts_s = 0.0

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        return in_lab(Relist, fault, site)


KIND = _Kind()
