"""Looks up who owns the owners of pods, so that the pods of a RayJob or a Deployment can be told to be one job."""

from collections.abc import Callable, Iterable

import msgspec
import trio

from stormgpu.kube.api import Api, ApiError
from stormgpu.kube.resources import Resource
from stormgpu.kube.watch import Change, Identity

KIND, GROUP = "Owner", "stormgpu.io"
# Those that are watched anyway, or that have no owner that matters.
_ENDS = {("batch/v1", "Job"), ("batch/v1", "CronJob"), ("v1", "Pod"), ("v1", "Node"), ("apps/v1", "DaemonSet")}
_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
_BACKLOG = 100_000


class _Reference(msgspec.Struct, rename="camel", frozen=True):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool | None = None


class _Metadata(msgspec.Struct, rename="camel"):
    uid: str = ""
    owner_references: list[_Reference] = []


class _Owned(msgspec.Struct):
    metadata: _Metadata


def _references(raw: bytes) -> list[_Reference]:
    found = msgspec.json.decode(raw, type=_Owned).metadata.owner_references
    return [each for each in found if (each.api_version, each.kind) not in _ENDS]


class Owners:
    def __init__(self, api: Api, record: Callable[[list[Change]], None], say: Callable[[str], None]) -> None:
        self._api, self._record, self._say = api, record, say
        # By UID, each that has been asked for, and its record if there is one.
        self._known: dict[str, Change | None] = {}
        self._plurals: dict[tuple[str, str], str | None] = {}
        self._ask, self._asked = trio.open_memory_channel[tuple[str | None, _Reference]](_BACKLOG)

    def hear(self, changes: Iterable[Change]) -> None:
        for _, who, raw in changes:
            for reference in _references(raw):
                if reference.uid not in self._known and self._ask.statistics().current_buffer_used < _BACKLOG:
                    self._known[reference.uid] = None
                    self._ask.send_nowait((who.namespace, reference))

    def keep_those_of(self, objects: Iterable[Change]) -> list[Change]:
        """Forgets the rest."""
        kept: dict[str, Change | None] = {}
        below = list(objects)
        while below:
            for reference in _references(below.pop()[2]):
                if reference.uid in self._known and reference.uid not in kept:
                    kept[reference.uid] = found = self._known[reference.uid]
                    below += [found] if found else []
        self._known = kept
        return [each for each in kept.values() if each]

    async def look_up(self) -> None:
        async for namespace, reference in self._asked:
            try:
                found = await self._find(namespace, reference)
            except ApiError:  # The next event of what it owns will ask again.
                self._known.pop(reference.uid, None)
                continue
            if found and found.metadata.uid == reference.uid:
                change = "ADDED", Identity(reference.name, namespace, reference.uid, "0"), msgspec.json.encode(found)
                self._known[reference.uid] = change
                self._record([change])
                self.hear([change])

    async def _find(self, namespace: str | None, reference: _Reference) -> _Owned | None:
        key = version, kind = reference.api_version, reference.kind
        if key not in self._plurals:
            served = (await self._api.find(Resource("", version, "").path().rstrip("/")) or {}).get("resources", ())
            plurals = (each["name"] for each in served if each["kind"] == kind and "/" not in each["name"])
            self._plurals[key] = next(plurals, None)
        if not (plural := self._plurals[key]):
            return None
        path = Resource(kind, version, plural).path(namespace, reference.name)
        reply = await self._api.call("GET", path, accept=_METADATA, allow=(403, 404))
        if reply.status_code == 403:
            self._plurals[key] = None
            self._say(f"Warning: no permission to get {plural} of {version}, so each {kind} counts as a job of its own")
        return msgspec.json.decode(reply.content, type=_Owned) if reply.is_success else None
