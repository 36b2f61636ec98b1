"""Follows the API servers' audit logs, which tell which replica made each write."""

import contextlib
from datetime import datetime
from pathlib import Path

import msgspec

from stormgpu import clock
from stormgpu.capture.writer import CaptureWriter


class _User(msgspec.Struct):
    username: str


class _Object(msgspec.Struct):
    resource: str = ""
    subresource: str = ""
    namespace: str | None = None
    name: str | None = None


class _Response(msgspec.Struct):
    code: int


class _Entry(msgspec.Struct, rename="camel"):
    verb: str
    user: _User
    object_ref: _Object
    response_status: _Response
    request_received_timestamp: datetime
    stage_timestamp: datetime


_decode = msgspec.json.Decoder(_Entry).decode


class AuditFollower:
    def __init__(self, logs: list[Path], writer: CaptureWriter) -> None:
        self._offsets = dict.fromkeys(logs, 0)
        self._writer = writer

    async def follow(self) -> None:
        while self._offsets:
            self.read()
            await clock.rest(0.25)

    def read(self) -> None:
        for log in self._offsets:
            with log.open("rb") as file:
                file.seek(self._offsets[log])
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    self._offsets[log] += len(line)
                    # A server that is killed can leave half a line.
                    with contextlib.suppress(msgspec.DecodeError):
                        self._record(_decode(line))

    def _record(self, entry: _Entry) -> None:
        replica, target = entry.user.username, entry.object_ref
        self._writer.tables["writes"].append(
            (
                self._writer.at_unix(entry.request_received_timestamp.timestamp()),
                self._writer.at_unix(entry.stage_timestamp.timestamp()),
                replica.rpartition("-")[0],
                replica,
                entry.verb,
                f"{target.resource}/{target.subresource}".rstrip("/"),
                target.namespace,
                target.name,
                entry.response_status.code,
            )
        )
