"""Our end of the simulator's process."""

import contextlib
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import msgspec
import trio

from stormgpu import clock
from stormgpu.errors import ToolError
from stormgpu.lab.process import log_tail, tied_to_us
from stormgpu.sim.channel import Channel
from stormgpu.sim.protocol import Command, CountHits, Readings, ReadNow, Setup, StartReadings

# About what turns a node NotReady on short timers.
_STALL_S = 4.0


class Simulator:
    def __init__(self, channel: Channel, readings: Channel, log: Path, pid: int) -> None:
        self.pid = pid
        self._channel, self._readings = channel, readings
        self._log = log
        self._turn = trio.Lock()
        self._last_read = trio.Event()

    async def ask(self, message: Setup | Command) -> int:
        async with self._turn:
            answer = b""
            # An answer left unread would be taken for the next one's. Nothing follows a cancelled Setup.
            with (
                trio.move_on_after(float("inf") if isinstance(message, Setup) else 10) as scope,
                contextlib.suppress(trio.BrokenResourceError),
            ):
                scope.shield = not isinstance(message, Setup)
                await self._channel.send(message)
                answer = await self._channel.receive()
        if not answer:
            raise self.failure()
        return int(answer)

    async def report_to(self, listener: Callable[[Readings], None]) -> None:
        await self.ask(StartReadings())
        while line := await self._readings.receive():
            listener(readings := msgspec.json.decode(line, type=Readings))
            if readings.asked_for:
                self._last_read.set()

    async def report_last(self) -> None:
        await self.ask(ReadNow())
        await self._last_read.wait()

    async def watch_for_stalls(self, stalled: Callable[[float], None]) -> None:
        """Tells since which monotonic instant it stood still. A patient lab would not notice."""
        while True:
            await clock.rest(1)
            asked_at = clock.monotonic()
            await self.ask(CountHits(""))
            if clock.monotonic() - asked_at > _STALL_S:
                stalled(asked_at - 1)

    def failure(self) -> ToolError:
        return ToolError(f"the simulated nodes stopped. {log_tail(self._log)}")


@contextlib.asynccontextmanager
async def open_simulator(setup: Setup, logs: Path) -> AsyncIterator[Simulator]:
    """Yields once every node is registered."""
    log = logs / "nodes.log"
    (ours, theirs), (reader, writer) = socket.socketpair(), socket.socketpair()
    with theirs, writer, log.open("ab") as output:
        command = tied_to_us([sys.executable, "-P", "-m", "stormgpu.sim", str(clock.shared())])
        child = subprocess.Popen(
            command,
            stdin=theirs.fileno(),
            stdout=writer.fileno(),
            stderr=output,
            pass_fds=[clock.shared()],
            start_new_session=True,
        )
    channel, readings = Channel(ours), Channel(reader)
    simulator = Simulator(channel, readings, log, child.pid)

    async def watch_over() -> None:
        while child.poll() is None:
            await clock.rest(0.2)
        raise simulator.failure()

    try:
        async with channel.stream, readings.stream, trio.open_nursery() as nursery:
            await simulator.ask(setup)
            nursery.start_soon(watch_over)
            yield simulator
            nursery.cancel_scope.cancel()
    finally:
        child.kill()
        child.wait()
