"""What exec and apply share: faults of the user's own making."""

from pathlib import Path

import trio

from stormgpu import clock
from stormgpu.chaos.injection import Missed, until
from stormgpu.chaos.methods import FaultKind
from stormgpu.chaos.nodes import NodeFault
from stormgpu.lab.credentials import CONTEXT
from stormgpu.schedulers import manifests
from stormgpu.spec.fault_kinds import Effect
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import COMPONENTS, CONTROLLERS, NODE_SELECTORS, OF_NODES
from stormgpu.spec.names import prefix_of
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.shapes import Fields, Mistakes
from stormgpu.target.undo import COMMAND_S


class Custom(NodeFault):
    """It is done once for each of its nodes, or once if it has none."""

    last_heal_s = COMMAND_S

    async def aim(self) -> None:
        assert self.fault.confirm
        self._confirm, self._folder, self._holder = self.fault.confirm, str(Path.cwd()), self.lease()[0]
        site = self.context.site
        common = {
            "prefix": prefix_of(self.cluster.run_id),
            "fault": self.plan.id,
            "context": site.context if site else CONTEXT,
        }
        self._words = [common]
        if not self.fault.on_nodes:
            self.targets = [str(self.fault.target)]
        else:
            await super().aim()
            if gone := [name for name in self.targets if name not in self.live.nodes]:
                raise Missed(f"the node {gone[0]} was gone")
            self._words = [
                {**common, "node": name, "provider_id": provider, "instance": provider.rpartition("/")[2]}
                for name in self.targets
                for provider in [self.live.nodes[name].provider_id]
            ]
            written = repr([self.fault.inject, self.fault.heal, self.fault.manifest])
            if ("${provider_id}" in written or "${instance}" in written) and not all(
                w["instance"] for w in self._words
            ):
                raise Missed("a node has no providerID")
        if await self._shows():
            raise Missed("what should confirm it was so already")

    async def landed(self) -> str:
        if self._confirm.sign == "not-ready":
            return await self.seen_not_ready()
        if self._confirm.sign == "leader-changed":
            return await self.lease_lost(self._holder)
        while not await self._shows():
            await trio.sleep(0.5)
        return self._confirm.sign or self._confirm.condition or "its confirm command succeeded"

    async def restored(self) -> None:
        healed = clock.monotonic()
        if self._confirm.sign == "leader-changed":
            await until(lambda: self.lease()[0] and self.lease()[1] > healed)
        while await self._shows():
            await trio.sleep(0.5)
        if self.fault.on_nodes:
            await super().restored()

    async def _shows(self) -> bool:
        """For the confirmations that can be asked after at any time."""
        if self._confirm.command:
            commands = [manifests.filled(self._confirm.command, words) for words in self._words]
            return not any([await self.undoer.run(command, self._folder, quiet=True) for command in commands])
        return self._confirm.sign == "cordoned" and all(map(self.cordoned, self.targets))


def _about_nodes(fields: Fields) -> bool:
    return (
        fields["confirm"].sign in ("not-ready", "cordoned")
        or fields.get("target") in OF_NODES
        or any(key in fields for key in NODE_SELECTORS)
        or any(word in repr(fields) for word in ("${node}", "${provider_id}", "${instance}"))
    )


class CustomKind(FaultKind):
    targets = (*COMPONENTS, *OF_NODES)

    def rules(self, fields: Fields) -> Mistakes:
        if "confirm" not in fields:
            return
        if fields["confirm"].sign == "leader-changed" and fields.get("target") not in CONTROLLERS:
            yield "confirm", f"leader-changed needs a `target`: {', '.join(CONTROLLERS)}"
        if fields.get("target") in COMPONENTS and _about_nodes(fields):
            yield "target", "is a component, but the fault names nodes or is confirmed by them"

    def defaults(self, fields: Fields, lab: LabSettings) -> Fields:
        return {} if fields.get("target") in COMPONENTS or _about_nodes(fields) else {"target": "custom"}

    def effects(self, fault: Fault) -> tuple[Effect, ...]:
        return ("anything", "leadership") if fault.target else ("anything", "eviction", "kubelet", "readiness")
