"""One simulated node: its heartbeat, its status and the lives of its pods."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
import trio

from stormgpu.errors import ToolError
from stormgpu.kube import labels, objects
from stormgpu.kube.api import Json, explanation
from stormgpu.kube.resources import CLAIMS, LEASES, NODES, PODS, SLICES
from stormgpu.kube.transport import Pool
from stormgpu.plan.operations import PlannedNode
from stormgpu.sim import devices, status
from stormgpu.sim.heartbeat import Heartbeat
from stormgpu.sim.ledger import Ledger, Rejection
from stormgpu.sim.link import Link
from stormgpu.sim.protocol import Affliction, Reading, Setup
from stormgpu.sim.work import SIGKILL_CODE, SIGTERM_CODE, Gang, SimulatedContainer, Turn, turns

_log = logging.getLogger(__name__)


@dataclass
class Shared:
    """What all nodes of the simulator have in common."""

    setup: Setup
    nursery: trio.Nursery
    # Apart, so that a flood of pod updates cannot queue in front of a heartbeat.
    heartbeats: Pool
    pod_updates: Pool
    gangs: dict[tuple[str, str], Gang] = field(default_factory=dict)


@dataclass
class _Tenancy:
    pod: objects.Pod
    container: SimulatedContainer
    life: trio.CancelScope = field(default_factory=trio.CancelScope)
    running: bool = False
    ready: bool = True
    # It was running when the node lost power.
    lost: bool = False


class Kubelet:
    def __init__(self, spec: PlannedNode, shared: Shared) -> None:
        self.link = Link()
        self._spec = spec
        self._shared = shared
        self._ledger = Ledger(spec)
        self._pods: dict[str, _Tenancy] = {}
        # Pod updates on their way to the node: when each arrives, the pod, and whether it is gone from the API.
        self._inbox: deque[tuple[float, objects.Pod, bool]] = deque()
        self._posting = trio.Lock()
        # The generation of its ResourceSlices, the broken devices that they leave out, and those that they taint.
        self._published: tuple[int, set[int], set[int]] = 1, set(), set()

    async def register(self, phase: float) -> None:
        """`phase`, from 0 to 1, spreads the fleet's heartbeats over their interval."""
        name, run_id, pool = self._spec.name, self._shared.setup.run_id, self._shared.pod_updates
        dra = self._spec.dra
        created = [(SLICES, body) for body in self._slices()] if dra else []
        node = status.node(self._spec, run_id, None if dra else self._spec.gpus, tainted=self._shared.setup.tainted)
        for resource, body in [*created, (NODES, node)]:
            reply = await self.link.send(pool, "POST", resource.path(), body)
            if reply.status != 201:
                raise ToolError(f"cannot create a {resource.kind} for {name}: {explanation(reply.body)}")
        lease = status.lease(name, objects.decode_node(reply.body).metadata.uid, run_id)
        await self.link.send(pool, "POST", LEASES.path(status.LEASE_NAMESPACE), lease)
        self._shared.nursery.start_soon(self._beat, phase)

    def afflict(self, fault: str, affliction: Affliction | None) -> None:
        before = self._condition()
        self.link.afflict(fault, affliction)
        if affliction is None:
            self._ledger.mend_gpus(fault)
        elif affliction.off:
            for tenancy in self._pods.values():
                tenancy.lost = tenancy.lost or tenancy.running
                tenancy.container.kill()
        elif affliction.failed_gpus:
            self.crash(self._ledger.break_gpus(fault, affliction.failed_gpus))
        elif affliction.tainted_gpus:
            self._ledger.taint_gpus(fault, affliction.tainted_gpus)
        if self._condition() != before:
            self._shared.nursery.start_soon(self._post_status)

    def crash(self, uids: set[str], exit_code: int | None = None) -> None:
        for uid in uids & self._pods.keys():
            self._pods[uid].container.kill(exit_code)

    def readings(self) -> Iterator[Reading]:
        """A gang that is not whole waits for its peers, and computes nothing."""
        for index, uid in enumerate(() if self.link.off else self._ledger.devices):
            tenancy = self._pods.get(uid or "")
            user = tenancy.container if tenancy and tenancy.running else None
            percent = None if index in self._ledger.broken else user.utilization if user and user.working else 0.0
            yield Reading(
                self._spec.name, index, devices.gpu_uuid(self._spec.name, index), percent, uid if user else None
            )

    def saw_node(self, node: objects.Node) -> None:
        """A renewed lease does not make a node Ready again: only a new status does."""
        if node.ready != self._condition()[0] and not self._posting.statistics().tasks_waiting:
            self._shared.nursery.start_soon(self._post_status)

    def saw_pod(self, pod: objects.Pod, gone: bool) -> None:
        if not self.link.afflictions and not self._inbox:
            self._handle(pod, gone)
            return
        self._inbox.append((trio.current_time() + self.link.delay_s(), pod, gone))
        if len(self._inbox) == 1:
            self._shared.nursery.start_soon(self._drain_inbox)

    def saw_all_pods(self, uids: set[str]) -> None:
        known = {uid: tenancy.pod for uid, tenancy in self._pods.items()}
        known |= {pod.metadata.uid: pod for _, pod, _ in self._inbox}
        for uid in known.keys() - uids:
            self.saw_pod(known[uid], True)

    def _slices(self) -> list[Json]:
        setup = self._shared.setup
        return devices.slices(self._spec, setup.run_id, *self._published, setup.counters_apart)

    def _condition(self) -> tuple[bool, int]:
        return not any(each.not_ready for each in self.link.afflictions.values()), self._ledger.healthy_gpus

    async def _beat(self, phase: float) -> None:
        setup, path = self._shared.setup, LEASES.path(status.LEASE_NAMESPACE, self._spec.name)
        heartbeat = Heartbeat(setup.heartbeat_s, setup.silence_s, phase)
        while True:
            await heartbeat.due()
            renewal = {"spec": status.renewal()}
            await self.link.send(self._shared.heartbeats, "PATCH", path, renewal, 2 * setup.heartbeat_s)

    async def _post_status(self) -> None:
        async with self._posting:
            await self.link.passable("outbound")
            pool, (ready, gpus) = self._shared.heartbeats, self._condition()
            patch = {"status": status.node_status(self._spec, ready, None if self._spec.dra else gpus)}
            await self.link.send(pool, "PATCH", f"{NODES.path(None, self._spec.name)}/status", patch)
            if self._spec.dra and self._published[1:] != (
                ailing := (set(self._ledger.broken), set(self._ledger.tainted))
            ):
                self._published = self._published[0] + 1, *ailing
                for body in self._slices():
                    await self.link.send(pool, "PATCH", SLICES.path(None, body["metadata"]["name"]), body)

    async def _drain_inbox(self) -> None:
        while self._inbox:
            await trio.sleep_until(self._inbox[0][0])
            await self.link.passable("inbound")
            # As after a relist, only the last word on each pod counts, and pods that have left make room first.
            arrived = {}
            while self._inbox and self._inbox[0][0] <= trio.current_time():
                _, pod, gone = self._inbox.popleft()
                arrived[pod.metadata.uid] = pod, gone
            for pod, gone in sorted(arrived.values(), key=lambda update: not (update[1] or update[0].terminal)):
                self._handle(pod, gone)

    def _handle(self, pod: objects.Pod, gone: bool) -> None:
        uid, deleting = pod.metadata.uid, pod.metadata.deletion_timestamp is not None
        tenancy = self._pods.get(uid)
        if gone or pod.terminal:
            # Whoever ended it, it is never revived.
            if tenancy:
                del self._pods[uid]
                self._ledger.release(uid)
                tenancy.life.cancel()
            if deleting and not gone and pod.metadata.deletion_grace_period_seconds:
                self._shared.nursery.start_soon(self._remove, pod)
            return
        if not tenancy:
            tenancy = self._pods[uid] = _Tenancy(pod, SimulatedContainer(pod))
            verdict = None if deleting or pod.claims else self._ledger.admit(pod)
            self._shared.nursery.start_soon(self._live, tenancy, verdict, deleting)
        if deleting:
            tenancy.container.terminate(pod.metadata.deletion_grace_period_seconds)
        elif tenancy.running and tenancy.ready and pod.status.has("Ready", "False"):
            # The node controller does this to the pods of a node that it has not heard from.
            self._shared.nursery.start_soon(self._report, pod, status.ready_again(), pod.metadata.resource_version)

    async def _live(self, tenancy: _Tenancy, rejection: Rejection | None, unwanted: bool) -> None:
        pod = tenancy.pod
        with tenancy.life:
            if pod.claims and not unwanted:
                claimed = await self._claimed(pod)
                rejection = self._ledger.admit(pod, [index for index, whole in claimed if whole])
                if parts := [index for index, whole in claimed if not (whole or rejection)]:
                    self._ledger.parts[pod.metadata.uid] = parts
            if rejection:
                _log.warning("%s rejects pod %s: %s", self._spec.name, pod.metadata.name, rejection.message)
                await self._report(pod, status.rejected(*rejection))
            elif unwanted:
                await self._report(pod, status.exited(pod, None, SIGTERM_CODE))
            else:
                started = objects.timestamp()
                code = await self._start(tenancy, status.running(pod, started))
                # Freed before anyone can learn of the end, so that the pod that follows always fits.
                self._ledger.release(pod.metadata.uid)
                await self.link.passable("outbound")
                ending = (SIGKILL_CODE, "ContainerStatusUnknown") if tenancy.lost else (code, None)
                await self._report(pod, status.exited(pod, started, *ending))

    async def _start(self, tenancy: _Tenancy, running: Json) -> int:
        pod, container = tenancy.pod, tenancy.container
        if not (container.startup_s or container.crashes):
            await self._report(pod, running, annotations=self._reserved_gpu(pod))
            return await self._run(tenancy)
        tenancy.ready = False
        await self._report(pod, running | status.turned(pod, Turn(0, "starting", 0)))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._take_turns, tenancy)
            code = await self._run(tenancy)
            nursery.cancel_scope.cancel()
        return code

    def _reserved_gpu(self, pod: objects.Pod) -> dict[str, str]:
        namespace, annotation = self._shared.setup.reservations or (None, "")
        if pod.metadata.namespace != namespace or pod.metadata.uid not in self._ledger.devices:
            return {}
        return {annotation: devices.gpu_uuid(self._spec.name, self._ledger.devices.index(pod.metadata.uid))}

    async def _take_turns(self, tenancy: _Tenancy) -> None:
        for turn in turns(tenancy.container):
            await trio.sleep(turn.after_s)
            tenancy.ready = turn.state == "ready"
            await self._report(tenancy.pod, status.turned(tenancy.pod, turn))

    async def _claimed(self, pod: objects.Pod) -> list[tuple[int, bool]]:
        claimed: list[tuple[int, bool]] = []
        for claim in pod.claims:
            path = CLAIMS.path(pod.metadata.namespace, claim)
            reply = await self.link.send(self._shared.pod_updates, "GET", path, None)
            claimed += devices.allocated(msgspec.json.decode(reply.body)) if reply.status == 200 else []
        return claimed

    async def _run(self, tenancy: _Tenancy) -> int:
        container, metadata = tenancy.container, tenancy.pod.metadata
        gang = Gang(container.gang_size, container.runtime_s)
        if labels.GANG_SIZE in metadata.annotations or container.checkpoint_s:
            gang = self._shared.gangs.setdefault((metadata.namespace, metadata.labels.get(labels.JOB, "")), gang)
        if deadline_s := tenancy.pod.spec.active_deadline_seconds:
            container.expire(deadline_s, tenancy.pod.spec.termination_grace_period_seconds)
        tenancy.running = True
        gang.join(container)
        try:
            try:
                code = await container.exit_code()
            finally:
                gang.leave(container)
            if container.stopped or labels.STAYS not in metadata.annotations:
                return code
            container.working = False
            self._shared.nursery.start_soon(self._report, tenancy.pod, status.done(tenancy.pod, code))
            return await container.stay()
        finally:
            tenancy.running = False

    async def _report(
        self, pod: objects.Pod, new: Json, only_at_version: str | None = None, annotations: Json | None = None
    ) -> None:
        # The UID keeps the patch off a later pod of the same name.
        metadata: Json = {"uid": pod.metadata.uid, **({"resourceVersion": only_at_version} if only_at_version else {})}
        metadata |= {"annotations": annotations} if annotations else {}
        path = f"{PODS.path(pod.metadata.namespace, pod.metadata.name)}/status"
        reply = await self.link.send(self._shared.pod_updates, "PATCH", path, {"metadata": metadata, "status": new})
        if reply.status not in (200, 404, 409):
            _log.warning("status of pod %s refused: %s", pod.metadata.name, explanation(reply.body))

    async def _remove(self, pod: objects.Pod) -> None:
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod.metadata.uid}}
        path = PODS.path(pod.metadata.namespace, pod.metadata.name)
        await self.link.send(self._shared.pod_updates, "DELETE", path, options)
