"""A loopback TCP relay between one component and the API servers: a load balancer that can be told to misbehave."""

import contextlib
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import trio

from stormgpu.kube.endpoint import Address
from stormgpu.spec.faults import PartitionMode

_QUEUED_CHUNKS = 256


@dataclass(eq=False)
class Impairment:
    """A partition, a delay or both. `hits` counts the chunks and connections that it has affected."""

    mode: PartitionMode | None = None
    delay_s: float = 0.0
    hits: int = 0


class Relay:
    def __init__(self, address: Address, servers: list[Address]) -> None:
        self.address = address
        self._servers = servers
        self._impairments: list[Impairment] = []
        self._mended = trio.Event()
        self._connections: set[trio.CancelScope] = set()

    async def serve(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        listeners = await trio.open_tcp_listeners(self.address[1], host=self.address[0])
        task_status.started()
        await trio.serve_listeners(self._relay, listeners)

    @contextlib.contextmanager
    def impaired(self, impairment: Impairment) -> Iterator[None]:
        self._impairments.append(impairment)
        if impairment.mode == "reset":
            impairment.hits += len(self._connections)
            for connection in self._connections:
                connection.cancel()
        try:
            yield
        finally:
            self._impairments.remove(impairment)
            self._mended.set()
            self._mended = trio.Event()

    def _cuts(self, *modes: PartitionMode) -> list[Impairment]:
        return [impairment for impairment in self._impairments if impairment.mode in modes]

    def _hit(self, *modes: PartitionMode) -> bool:
        cuts = self._cuts(*modes)
        for cut in cuts:
            cut.hits += 1
        return bool(cuts)

    async def _relay(self, client: trio.SocketStream) -> None:
        # With no lingering, closing sends a reset.
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if self._hit("reset"):
            return
        # Listed before it is connected, or a reset that came in between would miss it.
        with trio.CancelScope() as connection, contextlib.ExitStack() as listed:
            self._connections.add(connection)
            listed.callback(self._connections.discard, connection)
            if server := await self._connect():
                async with server, trio.open_nursery() as nursery:
                    nursery.start_soon(self._carry, client, server, "outbound", connection)
                    nursery.start_soon(self._carry, server, client, "inbound", connection)

    async def _connect(self) -> trio.SocketStream | None:
        for address in self._servers:
            with contextlib.suppress(OSError):
                return await trio.open_tcp_stream(*address)
        return None

    async def _carry(
        self, source: trio.SocketStream, sink: trio.SocketStream, direction: PartitionMode, connection: trio.CancelScope
    ) -> None:
        """Held bytes are delivered after healing, as TCP would resend them, unless the component gave up meanwhile."""
        queue, queued = trio.open_memory_channel[tuple[float, bytes]](_QUEUED_CHUNKS)

        async def deliver() -> None:
            with contextlib.suppress(trio.BrokenResourceError):
                async for due, data in queued:
                    await trio.sleep_until(due)
                    while self._hit("drop", direction):
                        await self._mended.wait()
                    await sink.send_all(data)
            connection.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(deliver)
            with queue, contextlib.suppress(trio.BrokenResourceError):
                async for data in source:
                    delays = [impairment for impairment in self._impairments if impairment.delay_s]
                    for delay in delays:
                        delay.hits += 1
                    await queue.send((trio.current_time() + sum(delay.delay_s for delay in delays), bytes(data)))
            if direction == "outbound" and self._cuts("drop", direction):
                connection.cancel()
