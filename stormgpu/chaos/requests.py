"""Faults of single requests and watches of one of the lab's controllers."""

import contextlib
from typing import Literal

from stormgpu.chaos.controllers import ComponentFault
from stormgpu.chaos.injection import Missed, until
from stormgpu.lab.api_proxy import Interception

_EFFECTS: dict[str, tuple[Literal["hold", "fail", "lose"], str]] = {
    "request-hold": ("hold", "held"),
    "request-fail": ("fail", "failed"),
    "answer-loss": ("lose", "dropped the answer to"),
}


class Intercepting(ComponentFault):
    undo = "let the relays carry requests and watches as usual"

    def _lay(self, interception: Interception) -> None:
        self._interception, self._undo = interception, contextlib.ExitStack()
        for name in self.targets:
            self._undo.enter_context(self._lab.proxies[name].intercepting(interception))

    async def heal(self) -> None:
        self._undo.close()


class RequestFault(Intercepting):
    async def inject(self) -> None:
        fault = self.fault
        name = (fault.name or "*").replace("${prefix}", self.context.adapter.prefix)
        action, resource = _EFFECTS[fault.kind][0], str(fault.resource)
        self._lay(Interception(action, resource, fault.verb, fault.subresource, name, fault.count or 1, fault.status))

    async def landed(self) -> str:
        await until(lambda: self._interception.caught)
        return f"the relay {_EFFECTS[self.fault.kind][1]} {self._interception.caught[0]}"


class WatchDelay(Intercepting):
    async def aim(self) -> None:
        await super().aim()
        self._resource, self._proxies = str(self.fault.resource), [self._lab.proxies[name] for name in self.targets]
        if not any(self._resource in proxy.watched() for proxy in self._proxies):
            raise Missed(f"{self.fault.target} was not watching {self._resource}")

    async def inject(self) -> None:
        self._lay(Interception("stall", self._resource, "watch"))

    async def landed(self) -> str:
        await until(lambda: self._interception.caught)
        return f"the relay held news of {self._resource}"


class Relist(WatchDelay):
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
