"""Keeps the stored copy of a run close behind the local one."""

import contextlib
import time
from collections.abc import Callable

import trio

from stormgpu import clock
from stormgpu.errors import ToolError
from stormgpu.rundir.store import BEAT_EVERY_S, Store

_PUSH_EVERY_S = 5
# An open segment is sent whole each time, which may take at most one part in this many of the time.
_PUSH_REST = 10


async def keep_pushed(store: Store, say: Callable[[str], None]) -> None:
    """A store that fails does not end the run: all is pushed again as it closes."""
    pause_s, failing = float(_PUSH_EVERY_S), False
    while store.remote:
        await clock.rest(pause_s)
        began = time.monotonic()
        try:
            await trio.to_thread.run_sync(store.push, "*.crc", "*.arrows", "manifest.json")
            failing = False
        except ToolError as error:
            if not failing:
                say(f"Warning: {str(error).splitlines()[0]}")
            failing = True
        pause_s = max(_PUSH_EVERY_S, _PUSH_REST * (time.monotonic() - began))


async def keep_beating(store: Store) -> None:
    while True:
        with contextlib.suppress(ToolError):
            await trio.to_thread.run_sync(store.beat)
        await clock.rest(BEAT_EVERY_S)
