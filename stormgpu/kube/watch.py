"""List, then watch; resume after a close; list again when the server has forgotten where we were."""

import functools
import math
import operator
from collections.abc import AsyncIterator, Callable
from typing import Any, Protocol
from urllib.parse import urlencode

import httpx
import msgspec
import trio

from stormgpu import clock
from stormgpu.kube.api import METADATA_ONLY, Api, ApiError, backoff_s, explanation, may_pass
from stormgpu.kube.transport import JSON, Connection
from stormgpu.redaction.objects import Allowed, allowed_struct

_PAGE = 500
# Bookmarks come about once a minute, so a stream that is silent for longer is dead.
_SILENCE_S = 150.0
# Waking up costs more than an event does, so after a short read the next few are left to gather.
_GATHER_S = 0.004
_FULL_READ_BYTES = 128 << 10


class Identity(msgspec.Struct, rename="camel", gc=False):
    name: str = ""
    namespace: str | None = None
    uid: str = ""
    resource_version: str = ""


class _Head(msgspec.Struct, gc=False):
    metadata: Identity


class _Status(msgspec.Struct):
    code: int = 0


class _Error(msgspec.Struct, tag="ERROR"):
    object: _Status


class _ListMetadata(msgspec.Struct, rename={"version": "resourceVersion", "more": "continue"}):
    version: str
    more: str = ""


class _Page(msgspec.Struct):
    metadata: _ListMetadata
    items: list[msgspec.Raw] | None = None


# The event's type, whose it is, and the object.
Change = tuple[str, Identity, bytes]

_decode_head = msgspec.json.Decoder(_Head).decode
_encode = msgspec.json.Encoder().encode


@functools.cache
def _line_decoder(of: Any) -> Callable[[bytes], list[Any]]:
    """The class of each line is named after its type."""
    types = ("ADDED", "MODIFIED", "DELETED", "BOOKMARK")
    lines = [msgspec.defstruct(name, [("object", of)], tag=name, gc=False) for name in types]
    return msgspec.json.Decoder(functools.reduce(operator.or_, lines, _Error)).decode_lines


def _whole(what: str, raw: msgspec.Raw) -> Change:
    return what, _decode_head(raw).metadata, bytes(raw)


def _cut_down(what: str, kept: Any) -> Change:
    who = kept.metadata
    return (
        what,
        Identity(who.name or "", who.namespace or None, who.uid or "", who.resourceVersion),
        Allowed(_encode(kept)),
    )


class Sink(Protocol):
    def listed(self, objects: list[Change], missed_since: float | None) -> None:
        """All that exists now. After the first time, changes since that monotonic instant may have been missed."""

    def changed(self, changes: list[Change]) -> None: ...

    def connected(self, sent: float, status: int | None, problem: str) -> None:
        """One attempt to open the watch, made at the monotonic instant `sent`."""


class _Expired(Exception):
    pass


class Watch:
    def __init__(self, api: Api, path: str, sink: Sink, cut_to: str | None = None, **selectors: str) -> None:
        """With `cut_to`, changes have only that kind's allowed fields. Each is then parsed only once."""
        self._decode = _line_decoder(allowed_struct(cut_to) if cut_to else msgspec.Raw)
        self._change = _cut_down if cut_to else _whole
        self._api = api
        self._path = path
        self._sink = sink
        self._selectors = selectors
        self.version = ""
        self.heard_at: float | None = None

    async def list(self, patience_s: float = 30.0) -> None:
        while True:
            objects: list[Change] = []
            try:
                async for page in self._pages(JSON, patience_s):
                    objects += [("ADDED", _decode_head(raw).metadata, bytes(raw)) for raw in page.items or ()]
                    version = page.metadata.version
                break
            except ApiError as error:
                if error.status != 410:  # The snapshot expired between two pages.
                    raise
        self._sink.listed(objects, self.heard_at)
        self.version, self.heard_at = version, clock.monotonic()

    async def follow(self) -> None:
        """Watches from the last version seen, until cancelled."""
        failures = 0
        while True:
            before = self.version
            pause_s = None
            try:
                pause_s = await self._watch_once()
            except _Expired:
                await self.list(math.inf)
            failures = failures + 1 if self.version == before else 0
            await trio.sleep(pause_s or (backoff_s(failures) if failures else 0))

    async def catch_up(self) -> None:
        """Returns once every object that exists now has been heard of as it is now."""
        newest = 0
        async for page in self._pages(METADATA_ONLY, math.inf):
            newest = max([newest, *(int(_decode_head(raw).metadata.resource_version) for raw in page.items or ())])
        while int(self.version) < newest:
            await trio.sleep(0.02)

    async def _pages(self, accept: str, patience_s: float) -> AsyncIterator[_Page]:
        query = {**self._selectors, "limit": str(_PAGE)}
        while True:
            target = f"{self._path}?{urlencode(query)}"
            reply = await self._api.call("GET", target, accept=accept, patience_s=patience_s)
            page = msgspec.json.decode(reply.content, type=_Page)
            yield page
            if not page.metadata.more:
                return
            query["continue"] = page.metadata.more

    async def _watch_once(self) -> float | None:
        """Returns when the stream ends, with the pause that the server asked for, if any."""
        query = urlencode(
            {**self._selectors, "watch": 1, "allowWatchBookmarks": "true", "resourceVersion": self.version}
        )
        sent, answered = clock.monotonic(), False
        try:
            with trio.move_on_after(_SILENCE_S) as silence:
                async with self._api.pool.stream(f"{self._path}?{query}") as stream:
                    answered = True
                    if stream.status == 200:
                        self._sink.connected(sent, 200, "")
                        await self._read(stream, silence)
                        return None
                    reply = await stream.read_reply()
                self._sink.connected(sent, reply.status, explanation(reply.body))
                if reply.status == 410:
                    raise _Expired
                # A server that is starting denies everything until it has read its RBAC rules.
                if not may_pass(reply.status) and reply.status not in (401, 403):
                    raise ApiError(f"cannot watch {self._path}: {reply.status} {explanation(reply.body)}", reply.status)
                return reply.retry_after_s
        except httpx.TransportError as error:
            if not answered:
                self._sink.connected(sent, None, str(error))
            elif isinstance(error.__cause__, TimeoutError):
                self._sink.connected(max(sent, self.heard_at or 0), None, "the connection died without a word")
        return None

    async def _read(self, stream: Connection, silence: trio.CancelScope) -> None:
        partial = b""
        while data := await stream.read_some():
            silence.relative_deadline = _SILENCE_S
            lines, _, partial = (partial + data).rpartition(b"\n")
            changes: list[Change] = []
            version, error_code = None, None
            for line in self._decode(lines):
                if (what := type(line)) is _Error:
                    error_code = line.object.code
                    break
                change = self._change(what.__name__, line.object)
                version = change[1].resource_version
                if change[0] != "BOOKMARK":
                    changes.append(change)
            if changes:
                self._sink.changed(changes)
            if version:
                self.version, self.heard_at = version, clock.monotonic()
            if error_code == 410:
                raise _Expired
            if error_code is not None:
                return
            if len(data) < _FULL_READ_BYTES:
                await trio.sleep(_GATHER_S)
