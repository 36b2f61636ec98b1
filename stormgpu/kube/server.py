"""The serving side of HTTP/1.1, for the few things that stormgpu answers itself."""

import contextlib
from collections.abc import Awaitable, Callable

import h11
import msgspec
import trio

# How long a request may take to arrive, and a client to take what it is sent.
_PATIENCE_S = 10

Handler = Callable[[str], Awaitable[tuple[int, object]]]


class Conversation:
    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream, self._http = stream, h11.Connection(h11.SERVER)

    async def hold(self, answer: Callable[["Conversation", h11.Request], Awaitable[None]]) -> None:
        """Until the client leaves, falls silent or talks nonsense."""
        with contextlib.suppress(trio.BrokenResourceError, trio.TooSlowError, h11.ProtocolError):
            while request := await self._request():
                await answer(self, request)
                self._http.start_next_cycle()

    async def send(self, *events: h11.Event) -> None:
        with trio.fail_after(_PATIENCE_S):
            await self._stream.send_all(b"".join(self._http.send(event) or b"" for event in events))

    async def _request(self) -> h11.Request | None:
        request = None
        with trio.fail_after(_PATIENCE_S):
            while not isinstance(event := self._http.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
                if event is h11.NEED_DATA:
                    self._http.receive_data(bytes(await self._stream.receive_some()))
                request = event if isinstance(event, h11.Request) else request
        return request


async def answer_in_json(handler: Handler, stream: trio.abc.Stream) -> None:
    """`handler` gives the status and the body for a path."""

    async def answer(conversation: Conversation, request: h11.Request) -> None:
        status, body = await handler(request.target.decode("latin-1").partition("?")[0])
        content = msgspec.json.encode(body)
        headers = [("content-type", "application/json"), ("content-length", str(len(content))), ("connection", "close")]
        data = h11.Data(b"" if request.method == b"HEAD" else content)
        await conversation.send(h11.Response(status_code=status, headers=headers), data, h11.EndOfMessage())

    await Conversation(stream).hold(answer)
