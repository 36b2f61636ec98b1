"""A relay that ends TLS, so that it can act on single requests and watches of one replica.

It offers only HTTP/1.1, where a connection carries one exchange at a time. So whatever comes back belongs to the last
request, and is passed on without being parsed.
"""

import contextlib
import fnmatch
import ssl
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Literal

import httptools
import msgspec
import trio

from stormgpu.kube.calls import Call, call_of
from stormgpu.kube.endpoint import Address

_WRITES = ("create", "update", "patch", "delete")
_REASONS = {403: "Forbidden", 404: "NotFound", 409: "Conflict", 410: "Expired", 429: "TooManyRequests"}
_BROKEN = (trio.BrokenResourceError, httptools.HttpParserError, httptools.HttpParserUpgrade)


@dataclass(eq=False)
class Interception:
    """`stall` holds what the watches of a resource deliver. The others act on the next `left` requests that match."""

    action: Literal["hold", "fail", "lose", "stall"]
    resource: str
    # None matches any write, and any subresource.
    verb: str | None = None
    subresource: str | None = None
    name: str = "*"
    left: int = 1
    status: int = 500
    caught: list[Call] = field(default_factory=list)
    lifted: trio.Event = field(default_factory=trio.Event)

    def matches(self, call: Call) -> bool:
        return (
            call.resource == self.resource
            and call.verb in ([self.verb] if self.verb else _WRITES)
            and self.subresource in (None, call.subresource)
            and fnmatch.fnmatchcase(call.name, self.name)
        )


@dataclass(eq=False)
class _Link:
    scope: trio.CancelScope
    call: Call = field(default_factory=lambda: Call(""))
    # What is to become of the answer to it.
    interception: Interception | None = None


class _Request:
    """httptools fills it in."""

    def __init__(self) -> None:
        self.raw = self.target = self.body = b""
        self.complete = False

    def on_url(self, part: bytes) -> None:
        self.target += part

    def on_body(self, part: bytes) -> None:
        self.body += part

    def on_message_complete(self) -> None:
        self.complete = True


async def _requests(client: trio.abc.ReceiveStream) -> AsyncIterator[tuple[Call, bytes]]:
    while True:
        parser = httptools.HttpRequestParser(request := _Request())
        while not request.complete:
            if not (data := bytes(await client.receive_some())):
                return
            request.raw += data
            parser.feed_data(data)
        yield call_of(parser.get_method().decode(), request.target.decode("latin-1"), request.body), request.raw


def _refusal(status: int) -> bytes:
    reason = _REASONS.get(status, "InternalError")
    failure = {"status": "Failure", "reason": reason, "code": status, "message": "injected by stormgpu"}
    body = msgspec.json.encode({"kind": "Status", "apiVersion": "v1", **failure})
    head = f"HTTP/1.1 {status} {reason}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


class ApiProxy:
    def __init__(self, address: Address, servers: list[Address], ca_file: str, identity_file: str) -> None:
        """To the replica and to the servers alike it shows the replica's own certificate, and demands one of theirs."""
        self.address, self._servers = address, servers
        self._inward = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca_file)
        self._inward.verify_mode = ssl.CERT_REQUIRED
        self._outward = ssl.create_default_context(cafile=ca_file)
        for context in (self._inward, self._outward):
            context.load_cert_chain(identity_file)
        self._interceptions: list[Interception] = []
        self._links: set[_Link] = set()
        # By resource, the watches that were cut, and have neither been refused nor started afresh since.
        self.expiring: dict[str, int] = {}
        # By resource, how often it has been listed.
        self.lists: dict[str, int] = {}

    async def serve(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        host, port = self.address
        listeners = await trio.open_ssl_over_tcp_listeners(port, self._inward, host=host, https_compatible=True)
        task_status.started()
        await trio.serve_listeners(self._relay, listeners)

    @contextlib.contextmanager
    def intercepting(self, interception: Interception) -> Iterator[None]:
        self._interceptions.append(interception)
        try:
            yield
        finally:
            self._interceptions.remove(interception)
            interception.lifted.set()

    def watched(self) -> set[str]:
        return {link.call.resource for link in self._links if link.call.verb == "watch"}

    def expire(self, resource: str) -> None:
        """Cuts its watches, and answers each attempt to resume one as a server does that has forgotten that version."""
        cut = [link for link in self._links if link.call[:2] == ("watch", resource)]
        self.expiring[resource] = self.expiring.get(resource, 0) + len(cut)
        for link in cut:
            link.scope.cancel()

    async def _relay(self, client: trio.SSLStream[trio.SocketStream]) -> None:
        link = _Link(trio.CancelScope())
        # A replica that hangs up takes its held request with it, so reading goes on while one is held.
        queue, queued = trio.open_memory_channel[tuple[Call, bytes]](1)
        with link.scope, contextlib.ExitStack() as listed:
            if not (server := await self._connect()):
                return
            listed.callback(server.transport_stream.socket.close)
            self._links.add(link)
            listed.callback(self._links.discard, link)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._forward, queued, client, server, link)
                nursery.start_soon(self._answer, server, client, link)
                with queue, contextlib.suppress(*_BROKEN):
                    async with contextlib.aclosing(_requests(client)) as requests:  # type: ignore[type-var]
                        async for request in requests:
                            await queue.send(request)
                link.scope.cancel()

    async def _connect(self) -> trio.SSLStream[trio.SocketStream] | None:
        for host, port in self._servers:
            with contextlib.suppress(OSError):
                return await trio.open_ssl_over_tcp_stream(host, port, ssl_context=self._outward, https_compatible=True)
        return None

    def _catch(self, call: Call) -> Interception | None:
        interception = next(
            (each for each in self._interceptions if each.action != "stall" and each.left and each.matches(call)), None
        )
        if interception:
            interception.left -= 1
            interception.caught += [] if interception.action == "lose" else [call]
        return interception

    def _expired(self, call: Call) -> bool:
        if call.verb == "list" or (call.verb == "watch" and not call.resumes):
            self.lists[call.resource] = self.lists.get(call.resource, 0) + 1
        if call.verb != "watch" or not self.expiring.get(call.resource):
            return False
        self.expiring[call.resource] -= 1
        return call.resumes

    async def _forward(
        self,
        requests: trio.MemoryReceiveChannel[tuple[Call, bytes]],
        client: trio.abc.SendStream,
        server: trio.abc.SendStream,
        link: _Link,
    ) -> None:
        with requests, contextlib.suppress(*_BROKEN, trio.BusyResourceError):
            async for call, raw in requests:
                if self._expired(call):
                    await client.send_all(_refusal(410))
                elif (interception := self._catch(call)) and interception.action == "fail":
                    await client.send_all(_refusal(interception.status))
                else:
                    if interception and interception.action == "hold":
                        await interception.lifted.wait()
                    link.call, link.interception = call, interception
                    await server.send_all(raw)
        link.scope.cancel()

    async def _answer(self, server: trio.abc.ReceiveStream, client: trio.abc.SendStream, link: _Link) -> None:
        with contextlib.suppress(*_BROKEN, trio.BusyResourceError):
            async for data in server:
                interception, link.interception = link.interception, None
                if interception and interception.action == "lose":
                    if data.startswith(b"HTTP/1.1 2"):
                        interception.caught.append(link.call)
                        break
                    # That write was not applied, so it waits for one that is.
                    interception.left += 1
                while stalls := [
                    each for each in self._interceptions if each.action == "stall" and each.matches(link.call)
                ]:
                    for stall in stalls:
                        stall.caught.append(link.call)
                    await stalls[0].lifted.wait()
                await client.send_all(data)
        link.scope.cancel()
