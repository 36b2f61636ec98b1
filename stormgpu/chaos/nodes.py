"""Faults of nodes: loss, drain, flapping, failed GPUs, and a cut or slow link to the API server."""

import trio

from stormgpu.chaos.scene import Injection, until
from stormgpu.kube.resources import NODES, PODS
from stormgpu.sim.protocol import Afflict, Affliction, CountHits


class _NodeFault(Injection):
    async def aim(self) -> None:
        held = self.live.gpus_by_node()
        self.targets = sorted(self.plan.nodes, key=lambda name: -held[name])[: self.plan.count]

    async def heal(self) -> None:
        await self._afflict(None)

    async def restored(self) -> None:
        await until(lambda: all(self._ready(name) and not self.live.nodes[name].dead for name in self.targets))

    async def _afflict(self, affliction: Affliction | None) -> None:
        await self.cluster.nodes.ask(Afflict(self.plan.id, self.targets, affliction))

    def _ready(self, name: str) -> bool:
        return name in self.live.nodes and self.live.nodes[name].ready

    async def _seen_not_ready(self) -> str:
        """A node that is NotReady already proves nothing, until it has stayed so for as long as this fault needs."""
        unseen, were_ready = set(self.targets), set[str]()
        overdue = trio.current_time() + self.cluster.timers["node_grace"].seconds

        def all_seen() -> bool:
            were_ready.update(filter(self._ready, unseen))
            telling = unseen if trio.current_time() >= overdue else unseen & were_ready
            unseen.difference_update([name for name in telling if not self._ready(name)])
            return not unseen

        await until(all_seen)
        return "deleted" if self.live.nodes.keys().isdisjoint(self.targets) else "turned NotReady"


class NodeLoss(_NodeFault):
    undo = "power the nodes on"

    async def inject(self) -> None:
        await self._afflict(Affliction(off=True))

    async def landed(self) -> str:
        return await self._seen_not_ready()

    async def heal(self) -> None:
        if not self.fault.delete:
            return await super().heal()
        for name in self.targets:
            await self.request("DELETE", NODES.path(None, name))

    async def restored(self) -> None:
        if not self.fault.delete:
            return await super().restored()
        await until(lambda: self.live.nodes.keys().isdisjoint(self.targets))


class NodeFlap(_NodeFault):
    undo = "let the nodes report Ready"

    async def inject(self) -> None:
        await self._afflict(Affliction(not_ready=True))

    async def landed(self) -> str:
        return await self._seen_not_ready()

    async def sustain(self) -> None:
        while True:
            await trio.sleep(self.fault.period_s / 2)
            await self.heal()
            await trio.sleep(self.fault.period_s / 2)
            await self.inject()


class GpuFailure(_NodeFault):
    undo = "mark the devices healthy"

    async def inject(self) -> None:
        self._before = self._gpus()
        await self._afflict(Affliction(failed_gpus=self.fault.gpus))

    async def landed(self) -> str:
        await until(lambda: all(gpus < self._before[name] for name, gpus in self._gpus().items()))
        return "allocatable GPUs dropped"

    async def heal(self) -> None:
        self._during = self._gpus()
        await super().heal()

    async def restored(self) -> None:
        await until(lambda: all(gpus > self._during[name] for name, gpus in self._gpus().items()))

    def _gpus(self) -> dict[str, int]:
        return {name: self.live.nodes[name].gpus if name in self.live.nodes else 0 for name in self.targets}


class NodeLink(_NodeFault):
    undo = "restore the nodes' link to the API server"

    async def inject(self) -> None:
        cut = self.fault.kind == "partition"
        await self._afflict(Affliction(cut=self.fault.mode) if cut else Affliction(delay_s=self.fault.delay_s))

    async def landed(self) -> str:
        if self.fault.kind == "partition" and self.fault.mode != "inbound":
            return await self._seen_not_ready()
        # Heartbeats still arrive, so the API shows nothing.
        while not (hit := await self.cluster.nodes.ask(CountHits(self.plan.id))):
            await trio.sleep(0.1)
        return f"held messages of {hit} of {len(self.targets)} nodes"


class NodeDrain(_NodeFault):
    undo = "uncordon the nodes"

    async def inject(self) -> None:
        self.scene.cordons.update(self.targets)
        for name in self.targets:
            await self._cordon(name, True)

    async def sustain(self) -> None:
        """Goes on evicting, since a binding may have been under way."""
        while True:
            for _, pod in list(self.live.pods()):
                if pod.node in self.targets and not pod.deleting:
                    metadata = {"name": pod.name, "namespace": pod.namespace}
                    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
                    path = f"{PODS.path(pod.namespace, pod.name)}/eviction"
                    await self.request("POST", path, eviction)
            await trio.sleep(0.25)

    async def landed(self) -> str:
        await until(
            lambda: (
                all(name in self.live.nodes and self.live.nodes[name].cordoned for name in self.targets)
                and all(pod.deleting for _, pod in self.live.pods() if pod.node in self.targets)
            )
        )
        return "cordoned, and every pod evicted"

    async def heal(self) -> None:
        self.scene.cordons.subtract(self.targets)
        for name in self.targets:
            if not self.scene.cordons[name]:
                await self._cordon(name, False)

    async def restored(self) -> None:
        await until(lambda: not any(node.cordoned for name, node in self.live.nodes.items() if name in self.targets))

    async def _cordon(self, name: str, value: bool) -> None:
        await self.request("PATCH", NODES.path(None, name), {"spec": {"unschedulable": value}})
