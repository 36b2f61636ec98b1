"""What this process itself costs a run: its CPU time, and how late its event loop wakes."""

import time

from stormgpu import clock
from stormgpu.capture.writer import CaptureWriter

_TICK_S = 0.05
_TICKS_PER_ROW = 20


async def measure(writer: CaptureWriter, source: str) -> None:
    while True:
        from_s, cpu, lag_s = writer.now(), time.process_time(), 0.0
        due = time.monotonic()
        try:
            for _ in range(_TICKS_PER_ROW):
                due = time.monotonic() + _TICK_S
                await clock.rest(_TICK_S)
                lag_s = max(lag_s, time.monotonic() - due)
        finally:
            lag_s = max(lag_s, time.monotonic() - due)
            writer.tables["overhead"].append((from_s, writer.now(), source, time.process_time() - cpu, lag_s))
