"""The sampler's process: `python -m stormgpu.capture.gpus.sampler RATE NODE PROC`. It writes frames to its output.

A process of its own, because a driver call can hang beyond any timeout, and many calls would hold up an event loop.
Each GPU has a thread, so one that hangs stops no other. Times are the machine's monotonic clock.
"""

import ctypes
import math
import os
import queue
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pynvml

from stormgpu.capture.gpus import frames
from stormgpu.capture.gpus.nvml import Gpu, Lost, Row

_FLUSH_S = 0.25
_STALL_S = 2.0
_MIG_EVERY_S = 10.0
# What stays wrong is said again, so that any window of a recording has it.
_REMIND_S = 5.0
_DRIVER = "the driver"


class Sampler:
    def __init__(self, rate: float, node: str, proc: Path) -> None:
        self._period_s, self._node, self._proc = 1 / rate, node, proc
        self._rows: queue.SimpleQueue[tuple[str, Row]] = queue.SimpleQueue()
        # Since when each GPU has been in a call, and until when that has been reported.
        self._asked_at: dict[str, float] = {}
        self._stalled: dict[str, float] = {}
        self._standing: dict[tuple[str, str | None, str], float] = {}

    def run(self) -> None:
        """Until nobody reads any more."""
        self._spawn(self._start)
        while True:
            time.sleep(_FLUSH_S)
            self._notice_stalls()
            self._remind()
            tables: dict[str, list[Row]] = {}
            for table, row in (self._rows.get() for _ in range(self._rows.qsize())):
                tables.setdefault(table, []).append(row)
            sys.stdout.buffer.write(b"".join(frames.encode(*each) for each in tables.items()) or frames.HEARTBEAT)
            sys.stdout.buffer.flush()

    def _spawn(self, work: Callable[..., None], *arguments: Any) -> None:
        threading.Thread(target=work, args=arguments, daemon=True).start()

    def _put(self, table: str, **row: Any) -> None:
        self._rows.put((table, {"t_s": time.monotonic(), "node": self._node, "source": "nvml", **row}))

    def _event(self, kind: str, uuid: str | None, detail: str, code: int | None = None) -> None:
        self._put("gpu_events", kind=kind, gpu_uuid=uuid, code=code, detail=detail)

    def _lasting(self, kind: str, uuid: str | None, detail: str) -> None:
        self._standing.setdefault((kind, uuid, detail), -math.inf)

    def _remind(self) -> None:
        for event, said_at in dict(self._standing).items():
            if time.monotonic() - said_at >= _REMIND_S:
                self._standing[event] = time.monotonic()
                self._event(*event)

    def _start(self) -> None:
        self._asked_at[_DRIVER] = time.monotonic()
        gpus = []
        try:
            pynvml.nvmlInit()
            count = pynvml.nvmlDeviceGetCount()
            for index in range(count):
                try:
                    gpus.append(Gpu(pynvml.nvmlDeviceGetHandleByIndex(index), index, self._proc))
                except pynvml.NVMLError as error:
                    lost = error.value == pynvml.NVML_ERROR_GPU_IS_LOST
                    self._lasting("lost" if lost else "unreadable", None, f"GPU {index}: {error}")
            if not count:
                self._event("unavailable", None, "no GPU that its NVIDIA driver knows of")
        except pynvml.NVMLError as error:
            self._event("unavailable", None, f"no usable NVIDIA driver ({error})")
        events = self._register(gpus) if gpus else None
        del self._asked_at[_DRIVER]
        for gpu in gpus:
            self._spawn(self._sample, gpu)
        if events:
            self._await_xids(events, gpus)

    def _sample(self, gpu: Gpu) -> None:
        due = looked_at = time.monotonic() - _MIG_EVERY_S
        instances: list[Gpu] = []
        lost_at = -math.inf
        while True:
            self._asked_at[gpu.uuid] = now = time.monotonic()
            try:
                if now - looked_at >= _MIG_EVERY_S:
                    instances, looked_at = list(gpu.instances()), now
                for each in (gpu, *instances):
                    self._put("gpu_samples", **each.read())
            except Lost:
                if now - lost_at >= _REMIND_S:
                    self._event("lost", gpu.uuid, "the GPU is lost")
                    lost_at = now
            except pynvml.NVMLError:  # Its instances changed as we looked.
                instances = []
            del self._asked_at[gpu.uuid]
            due = max(due + self._period_s, time.monotonic())
            time.sleep(max(0, due - time.monotonic()))

    def _register(self, gpus: list[Gpu]) -> Any:
        events = None
        for gpu in gpus:
            try:
                events = events or pynvml.nvmlEventSetCreate()
                pynvml.nvmlDeviceRegisterEvents(gpu.handle, pynvml.nvmlEventTypeXidCriticalError, events)
            except pynvml.NVMLError as error:
                self._lasting("no-xids", gpu.uuid, f"XIDs are not reported: {error}")
        return events

    def _await_xids(self, events: Any, gpus: list[Gpu]) -> None:
        uuids = {ctypes.cast(gpu.handle, ctypes.c_void_p).value: gpu.uuid for gpu in gpus}
        while True:
            try:
                event = pynvml.nvmlEventSetWait_v2(events, 1000)
            except pynvml.NVMLError as error:
                time.sleep(0 if error.value == pynvml.NVML_ERROR_TIMEOUT else 1)
                continue
            uuid = uuids.get(ctypes.cast(event.device, ctypes.c_void_p).value)
            self._event("xid", uuid, f"XID {event.eventData}", event.eventData)

    def _notice_stalls(self) -> None:
        now = time.monotonic()
        # Starting a driver that is not kept loaded takes seconds.
        stalled = {
            who: at for who, at in dict(self._asked_at).items() if now - at > _STALL_S * (15 if who == _DRIVER else 1)
        }
        reported = {}
        for who, since in stalled.items():
            if who not in self._stalled:
                self._event("stalled", None if who == _DRIVER else who, "a call to the driver has not returned")
            reported[who] = self._stalled.get(who, since)
            if now - reported[who] >= 1:
                reason = f"a driver call for {who} on {self._node} hung"
                self._rows.put(("gaps", {"kind": frames.KIND, "from_s": reported[who], "to_s": now, "reason": reason}))
                reported[who] = now
        self._stalled = reported


if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    try:
        Sampler(float(sys.argv[1]), sys.argv[2], Path(sys.argv[3])).run()
    except BrokenPipeError:
        os._exit(0)  # An orderly exit would wait for a driver that may hang.
