"""Faults of single requests and watches of one of the lab's controllers."""

import contextlib
from typing import ClassVar, Literal

from stormgpu.chaos.controllers import ComponentFault
from stormgpu.chaos.injection import Missed, until
from stormgpu.chaos.methods import FaultKind
from stormgpu.lab.api_proxy import Interception
from stormgpu.spec.language.fault_keys import CONTROLLERS, ON_COMPONENTS, common
from stormgpu.spec.shapes import Fields, Mistakes


class Intercepting(ComponentFault):
    undo = "let the relays carry requests and watches as usual"

    def _lay(self, interception: Interception) -> None:
        self._interception, self._undo = interception, contextlib.ExitStack()
        for name in self.targets:
            self._undo.enter_context(self._lab.proxies[name].intercepting(interception))

    async def heal(self) -> None:
        self._undo.close()


class RequestFault(Intercepting):
    action: ClassVar[Literal["hold", "fail", "lose"]]
    # In words.
    did: ClassVar[str]

    async def inject(self) -> None:
        fault = self.fault
        name = (fault.name or "*").replace("${prefix}", self.context.adapter.prefix)
        action, resource = self.action, str(fault.resource)
        self._lay(Interception(action, resource, fault.verb, fault.subresource, name, fault.count or 1, fault.status))

    async def landed(self) -> str:
        await until(lambda: self._interception.caught)
        return f"the relay {self.did} {self._interception.caught[0]}"


class WatchFault(Intercepting):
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


class RequestKind(FaultKind):
    keys = ON_COMPONENTS | common("verb", "resource", "subresource", "name", "count")
    required = ("resource",)
    targets = CONTROLLERS
    lasts_s = 10.0

    def rules(self, fields: Fields) -> Mistakes:
        if fields.get("for") == 0:
            yield "for", "is how long it lies in wait, so it must be above 0s"


class WatchKind(FaultKind):
    keys = ON_COMPONENTS | common("resource")
    required = ("resource",)
    targets = CONTROLLERS
    disturbs = ("watch",)

    def rules(self, fields: Fields) -> Mistakes:
        if fields.get("for", 0) is None:
            yield "for", "cannot be forever: the target keeps its lease, so no replica could take over"
