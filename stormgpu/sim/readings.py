"""Reports what the simulated GPUs do."""

import math
import time
from collections.abc import Callable

import trio

from stormgpu import clock
from stormgpu.sim.channel import Channel
from stormgpu.sim.protocol import Reading, Readings

# They say nothing that the profile did not, so they must cost next to nothing.
_PER_S = 500


class Reporter:
    """While time is skipped, readings that repeat the last are left out, and the next ones stand for them."""

    def __init__(self, read: Callable[[], list[Reading]], gpus: int, channel: Channel) -> None:
        self._read, self._channel = read, channel
        self._interval_s = max(1.0, gpus / _PER_S)
        self._last = Readings(math.inf, [])
        self._real_at = -math.inf
        self._turn = trio.Lock()

    async def keep_reporting(self) -> None:
        while True:
            await self.report()
            await clock.doze(self._interval_s)

    async def report(self, asked_for: bool = False) -> None:
        async with self._turn:
            now, gpus, last, interval_s = clock.monotonic(), self._read(), self._last, self._interval_s
            unread_s = now - last.monotonic - interval_s
            if gpus == last.gpus:
                if not asked_for and time.monotonic() - self._real_at < interval_s:
                    return
                self._last = Readings(now, gpus, unread_s if unread_s > interval_s / 2 else None, asked_for)
            else:
                if unread_s > interval_s / 2:
                    # A change ends a jump, so it is no older than the interval.
                    await self._channel.send(Readings(now - interval_s, last.gpus, max(0, unread_s - interval_s)))
                self._last = Readings(now, gpus, None, asked_for)
            self._real_at = time.monotonic()
            await self._channel.send(self._last)
