"""`stormgpu agent`: serves a node's samples over HTTPS. It samples only while someone reads, at the rate that they ask.

Readers come to it, and not the other way round, so that a run on a laptop can reach it through the API server.
"""

import hmac
import socket
import ssl
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import h11
import msgspec
import trio

from stormgpu.capture.gpus import frames, secret
from stormgpu.capture.gpus.local import open_sampler
from stormgpu.errors import ToolError
from stormgpu.kube.login import load_identity
from stormgpu.kube.server import Conversation
from stormgpu.spec.site import MOST_SAMPLES_PER_S

_READERS = 4
_CONNECTIONS = 64


class Clock(msgspec.Struct):
    node: str
    monotonic: float
    unix: float


class Agent:
    def __init__(self, token: str, node: str, proc: Path) -> None:
        self._token, self._node, self._proc = token, node, proc
        self._readers, self._connections = trio.Semaphore(_READERS), trio.Semaphore(_CONNECTIONS)

    async def serve(self, host: str, port: int, say: Callable[[str], None]) -> None:
        await self._probe()
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        load_identity(tls, "".join(secret.certificate(self._token)))
        try:
            listeners = await trio.open_ssl_over_tcp_listeners(port, tls, host=host, https_compatible=True)
        except (OSError, socket.gaierror) as error:
            raise ToolError(f"cannot listen on {host}:{port}: {error.strerror or error}") from error
        first = listeners[0].transport_listener
        assert isinstance(first, trio.SocketListener)
        say(f"Serving the GPUs of {self._node} on {host}:{first.socket.getsockname()[1]}")
        await trio.serve_listeners(self._handle, listeners)

    async def _probe(self) -> None:
        decoder = frames.Decoder()
        async with open_sampler(1, self._node, self._proc) as stream:
            async for data in stream:
                for table, batch in decoder.feed(bytes(data)):
                    if table == "gpu_events" and (first := batch.to_pylist()[0])["kind"] == "unavailable":
                        raise ToolError(f"{self._node} has {first['detail']}")
                    return
        raise ToolError("the sampler stopped as it started")

    async def _handle(self, stream: trio.abc.Stream) -> None:
        if not self._connections.value:
            return
        async with self._connections:
            await Conversation(stream).hold(self._answer)

    async def _answer(self, conversation: Conversation, request: h11.Request) -> None:
        send = conversation.send

        async def reply(status: int, body: bytes) -> None:
            await send(h11.Response(status_code=status, headers=[]), h11.Data(body), h11.EndOfMessage())

        given = dict(request.headers).get(secret.HEADER.lower().encode(), b"")
        if not hmac.compare_digest(given, self._token.encode()):
            # Not 401, which through the API server would be taken for its own.
            return await reply(403, b"the token is wrong")
        try:
            url = urlsplit(request.target.decode())
            rate = float(parse_qs(url.query).get("rate", ["10"])[0])
        except ValueError:
            return await reply(400, b"the rate is no number")
        if url.path == "/clock":
            return await reply(200, msgspec.json.encode(Clock(self._node, time.monotonic(), time.time())))
        if url.path != "/samples" or not 0.001 <= rate <= MOST_SAMPLES_PER_S:
            return await reply(404, b"there are /clock and /samples?rate=10")
        if not self._readers.value:
            return await reply(503, b"it has too many readers")
        async with self._readers, open_sampler(rate, self._node, self._proc) as samples:
            await send(h11.Response(status_code=200, headers=[]))
            async for data in samples:
                await send(h11.Data(bytes(data)))
        await send(h11.EndOfMessage())
