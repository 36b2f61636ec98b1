"""JSON values, one a line, over the socket pair that joins stormgpu and the simulator."""

import socket

import msgspec
import trio


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self.stream = trio.SocketStream(trio.socket.from_stdlib_socket(end))
        self._buffer = bytearray()

    async def send(self, value: object) -> None:
        await self.stream.send_all(msgspec.json.encode(value) + b"\n")

    async def receive(self) -> bytes:
        """The next line, or nothing once the other side is gone."""
        while b"\n" not in self._buffer:
            if not (data := await self.stream.receive_some()):
                return b""
            self._buffer += data
        line, _, self._buffer = self._buffer.partition(b"\n")
        return bytes(line)
