"""The cluster's time: this machine's, and all that a lab has skipped.

Whatever is compared with the cluster reads its time here. `time` is for what this machine itself takes.
"""

import functools
import heapq
import itertools
import mmap
import os
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

Outcome = TypeVar("Outcome")

# One page of nanoseconds, which every process of a lab maps. The first two are added to the kernel's clocks of those
# ids. The third is the next deadline of the process that joined.
_WALL, _MONOTONIC, _DUE = range(3)
_page = memoryview(bytearray(mmap.PAGESIZE)).cast("q")
_NEVER_S = 9e9


def monotonic() -> float:
    return time.monotonic() + _page[_MONOTONIC] * 1e-9


def unix() -> float:
    return time.time() + _page[_WALL] * 1e-9


def skipped_s() -> float:
    """By the lab that is up."""
    return _page[_WALL] * 1e-9


def skip(seconds: float) -> None:
    for clock_id in (_WALL, _MONOTONIC):
        _page[clock_id] += int(seconds * 1e9)


def set_date_ahead(seconds: float) -> None:
    """Ahead of the machine's. Between labs it is 0. The monotonic clock cannot go back, and need not."""
    _page[_WALL] = int(seconds * 1e9)


@functools.cache
def shared() -> int:
    """The descriptor of the page, for another process to map."""
    descriptor = os.memfd_create("stormgpu-clock")
    os.write(descriptor, _page)
    join(descriptor)
    return descriptor


def join(descriptor: int) -> None:
    global _page
    _page = memoryview(mmap.mmap(descriptor, mmap.PAGESIZE)).cast("q")


def followers_deadline() -> float:
    return _page[_DUE] * 1e-9


class _Clock(trio.abc.Clock, trio.abc.Instrument):
    """Keeps `doze` and `rest` out of Trio's own deadlines, since no jump may pass one of those."""

    def __init__(self, follower: bool) -> None:
        self._follower = follower
        self._order = itertools.count()
        # For each of the two clocks, a heap.
        self._sleepers: dict[Callable[[], float], list[tuple[float, int, trio.Event]]] = {
            monotonic: [],
            time.monotonic: [],
        }

    def start_clock(self) -> None:
        pass

    def current_time(self) -> float:
        return time.monotonic() + _page[_MONOTONIC] * 1e-9

    def deadline_to_sleep_time(self, deadline: float) -> float:
        if self._follower:
            _page[_DUE] = int(min(deadline, _NEVER_S) * 1e9)
        left_s = deadline - monotonic()
        for now, heap in self._sleepers.items():
            if heap:
                left_s = min(left_s, heap[0][0] - now())
        return left_s

    def after_io_wait(self, timeout: float) -> None:
        for now, heap in self._sleepers.items():
            while heap and heap[0][0] <= now():
                heapq.heappop(heap)[2].set()

    async def sleep(self, seconds: float, now: Callable[[], float]) -> None:
        heapq.heappush(self._sleepers[now], (now() + seconds, next(self._order), over := trio.Event()))
        await over.wait()


def run(main: Callable[[], Awaitable[Outcome]], *, follower: bool = False) -> Outcome:
    """`trio.run` on the cluster's time."""
    clock = _Clock(follower)
    return trio.run(main, clock=clock, instruments=[clock])


def in_use() -> bool:
    return isinstance(trio.lowlevel.current_clock(), _Clock)


def _sleep(seconds: float, now: Callable[[], float]) -> Awaitable[None]:
    clock = trio.lowlevel.current_clock()
    return clock.sleep(seconds, now) if isinstance(clock, _Clock) else trio.sleep(seconds)


def doze(seconds: float) -> Awaitable[None]:
    """Sleeps that long in the cluster's time, or to the end of a jump that passes it. It is for polling."""
    return _sleep(seconds, monotonic)


def rest(seconds: float) -> Awaitable[None]:
    """Sleeps that long in real time. It is for chores."""
    return _sleep(seconds, time.monotonic)
