"""When a simulated node renews its Lease."""

import time

import trio

from stormgpu import clock


class Heartbeat:
    def __init__(self, interval_s: float, silence_s: float | None, phase: float) -> None:
        """With `silence_s`, the interval is in real time, and skipped time has one beat in each such silence."""
        self._interval_s, self._silence_s = interval_s, silence_s
        self._real_due = time.monotonic() + phase * interval_s
        self._due = trio.current_time() + phase * (silence_s or interval_s)

    async def due(self) -> None:
        if not self._silence_s:
            await trio.sleep_until(self._due)
        else:
            while (left_s := self._real_due - time.monotonic()) > 0 and trio.current_time() < self._due:
                await clock.doze(left_s)
            # Only then, so that a jump does not bring the fleet's beats into step.
            if left_s <= 0:
                self._real_due = time.monotonic() + self._interval_s
        self._due = trio.current_time() + (self._silence_s or self._interval_s)
