"""The pods of the run's services, as the watch last showed them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from stormgpu.kube import labels, objects
from stormgpu.spec.serving import Service


class Replica(NamedTuple):
    service: Service
    name: str
    node: str
    ready: bool


class Replicas:
    def __init__(self, services: list[Service]) -> None:
        self._services = {service.name: service for service in services}
        self._by_uid: dict[str, Replica] = {}

    def __iter__(self) -> Iterator[Replica]:
        return iter(self._by_uid.values())

    def hear(self, pod: objects.Pod, gone: bool) -> bool:
        """Whether a replica took GPUs, or gave them up."""
        if not (service := self._services.get(pod.metadata.labels.get(labels.SERVICE, ""))):
            return False
        before = self._by_uid.pop(pod.metadata.uid, None)
        if gone or pod.terminal:
            return bool(before)
        ready = pod.status.has("Ready") and not pod.metadata.deletion_timestamp
        self._by_uid[pod.metadata.uid] = Replica(service, pod.metadata.name, pod.spec.node_name, ready)
        return not before or before.node != pod.spec.node_name

    def keep_only(self, uids: Collection[str]) -> None:
        self._by_uid = {uid: replica for uid, replica in self._by_uid.items() if uid in uids}
