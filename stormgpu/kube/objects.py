"""The parts of API objects that are read during a run. msgspec skips the rest without building it."""

import re

import msgspec

_QUANTITY = re.compile(r"(.*?)([KMGTPE]i|[numkMGTPE])?")
_SUFFIXES = {
    **{f"{letter}i": 1024.0**power for power, letter in enumerate("KMGTPE", 1)},
    **{letter: 1000.0**power for power, letter in enumerate("num kMGTPE", -3)},
}


def quantity(text: str) -> float:
    """The value of a quantity as the API server writes it: 8, 500m, 16Gi, 1k, 2e3."""
    match = _QUANTITY.fullmatch(text)
    assert match
    return float(match[1]) * _SUFFIXES[match[2] or " "]


class _Part(msgspec.Struct, rename="camel", gc=False):
    pass


class Metadata(_Part):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    deletion_timestamp: str | None = None
    deletion_grace_period_seconds: int = 0


class Condition(_Part):
    type: str
    status: str
    reason: str = ""


class Status(_Part):
    conditions: list[Condition] = []

    def has(self, kind: str, status: str = "True") -> bool:
        return any(condition.type == kind and condition.status == status for condition in self.conditions)


class Resources(_Part):
    requests: dict[str, str] = {}


class Container(_Part):
    name: str
    image: str = ""
    resources: Resources = msgspec.field(default_factory=Resources)


class PodSpec(_Part):
    node_name: str = ""
    containers: list[Container] = []

    def request(self, resource: str) -> float:
        return sum(quantity(container.resources.requests.get(resource, "0")) for container in self.containers)


class PodStatus(Status):
    phase: str = "Pending"
    nominated_node_name: str = ""


class Pod(_Part):
    metadata: Metadata
    spec: PodSpec
    status: PodStatus = msgspec.field(default_factory=PodStatus)

    @property
    def terminal(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")


class Job(_Part):
    metadata: Metadata
    status: Status = msgspec.field(default_factory=Status)


class Taint(_Part):
    key: str


class NodeSpec(_Part):
    unschedulable: bool = False
    taints: list[Taint] = []


class NodeStatus(Status):
    allocatable: dict[str, str] = {}


class Node(_Part):
    metadata: Metadata
    spec: NodeSpec = msgspec.field(default_factory=NodeSpec)
    status: NodeStatus = msgspec.field(default_factory=NodeStatus)

    @property
    def ready(self) -> bool:
        return self.status.has("Ready")


class LeaseSpec(_Part):
    holder_identity: str = ""
    lease_duration_seconds: int = 0


class Lease(_Part):
    metadata: Metadata
    spec: LeaseSpec


decode_pod = msgspec.json.Decoder(Pod).decode
decode_job = msgspec.json.Decoder(Job).decode
decode_node = msgspec.json.Decoder(Node).decode
decode_lease = msgspec.json.Decoder(Lease).decode
