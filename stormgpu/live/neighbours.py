"""Other people's work on the same cluster: where it runs, and whether we might be keeping it waiting."""

import re

from stormgpu import clock
from stormgpu.kube import labels, objects
from stormgpu.kube.watch import Change
from stormgpu.schedulers.adapter import Adapter
from stormgpu.spec.gpus import stand_for_gpus

# What a scheduler says when it is short of room, or of nodes that a fault of ours has taken.
_CROWDED = re.compile(rf"Insufficient|Too many pods|were unschedulable|{re.escape(labels.LOST)}")


class Neighbours:
    def __init__(self, adapter: Adapter) -> None:
        self._reader, group = adapter.reader, adapter.scheduler.group
        self._shares_queues = any(adapter.existing(name).queue for name in adapter.plan.tenants)
        # By kind and UID: what waits, and since which monotonic instant.
        self._waiting: dict[str, dict[str, tuple[str, float]]] = {"Pod": {}} | ({group.kind: {}} if group else {})
        # What waited before the run is not waiting because of it.
        self._before: dict[str, set[str]] = {}
        self._nodes: dict[str, str] = {}

    @property
    def occupied(self) -> set[str]:
        return set(self._nodes.values())

    def longest_wait(self) -> tuple[str, float]:
        waits = (each for by_uid in self._waiting.values() for each in by_uid.values())
        name, since = min(waits, key=lambda each: each[1], default=("", clock.monotonic()))
        return name, clock.monotonic() - since

    def hear(self, kind: str, changes: list[Change], complete: bool) -> None:
        if (waiting := self._waiting.get(kind)) is None:
            return
        known = dict(waiting) if complete else waiting
        if complete:
            waiting.clear()
            self._nodes = {} if kind == "Pod" else self._nodes
        for change, who, raw in changes:
            if self._waits(kind, who.uid, raw, change == "DELETED") and who.uid not in self._before.get(kind, ()):
                waiting[who.uid] = known.get(who.uid) or (
                    f"{kind.lower()} {who.namespace}/{who.name}",
                    clock.monotonic(),
                )
            else:
                waiting.pop(who.uid, None)
        if complete and kind not in self._before:
            self._before[kind] = set(waiting)
            waiting.clear()

    def _waits(self, kind: str, uid: str, raw: bytes, gone: bool) -> bool:
        if kind != "Pod":
            where = self._reader.group(raw, gone=gone).waits_in
            return where == "cluster" or (where == "queue" and self._shares_queues)
        pod = objects.decode_pod(raw)
        if pod.spec.node_name and not (gone or pod.terminal or pod.of_its_node):
            self._nodes[uid] = pod.spec.node_name
        else:
            self._nodes.pop(uid, None)
        if gone or pod.terminal or pod.spec.node_name or pod.held_back or pod.metadata.deletion_timestamp:
            return False
        # One that wants GPUs may also be waiting for a scheduler that our load keeps busy.
        wants_gpus = (
            stand_for_gpus(name for each in pod.spec.containers for name in each.resources.requests)
            or pod.spec.resource_claims
        )
        return bool(wants_gpus) or any(_CROWDED.search(condition.message) for condition in pod.status.conditions)
