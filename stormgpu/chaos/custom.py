"""exec and apply: faults of the user's own making."""

import time
from pathlib import Path

import trio

from stormgpu.chaos.injection import Missed, until
from stormgpu.chaos.nodes import NodeFault
from stormgpu.kube.api import ApiError, Json
from stormgpu.lab.credentials import CONTEXT
from stormgpu.rundir.journal import Command, Remove, Step
from stormgpu.schedulers import manifests
from stormgpu.spec.names import prefix_of
from stormgpu.target.undo import COMMAND_S


class _Custom(NodeFault):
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
        healed = time.monotonic()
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


class Exec(_Custom):
    undo = "run its heal command"

    def steps(self) -> list[Step]:
        return [Command(manifests.filled(self.fault.heal, words), self._folder) for words in self._words]

    async def inject(self) -> None:
        for words in self._words:
            if problem := await self.undoer.run(manifests.filled(self.fault.inject, words), self._folder):
                raise Missed(f"its inject command {problem}")


class Apply(_Custom):
    undo = "delete its objects"
    _objects: dict[manifests.Place, Json] | None = None

    async def aim(self) -> None:
        await super().aim()
        run_id = self.cluster.run_id
        bodies = [manifests.labelled(each, run_id, words) for words in self._words for each in self.fault.manifest]
        try:
            self._objects = {await manifests.locate(self.cluster.observer, body): body for body in bodies}
        except ApiError as error:
            raise Missed(str(error)) from error
        if len(self._objects) < len(bodies):
            raise Missed("its objects for several nodes have one name; put ${node} in it")
        for place in self._objects:
            if await self.cluster.observer.find(place.path):
                raise Missed(f"{place.resource.kind} {place.name} exists already")

    def steps(self) -> list[Step]:
        return [Remove(place.path, wait=True) for place in reversed(self._objects or {})]

    async def inject(self) -> None:
        for place, body in (self._objects or {}).items():
            try:
                await manifests.put(self.cluster.observer, place, body, only_for=self.cluster.run_id)
            except ApiError as error:
                raise Missed(str(error)) from error

    async def _shows(self) -> bool:
        if not self._confirm.condition:
            return await super()._shows()
        found = [await self.cluster.observer.find(place.path) or {} for place in self._objects or {}]
        said = [
            condition.get("status")
            for each in found
            for condition in each.get("status", {}).get("conditions") or ()
            if condition.get("type") == self._confirm.condition
        ]
        return len(said) >= len(self._words) and set(said) == {"True"}
