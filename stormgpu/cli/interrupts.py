"""Ctrl-C in two stages."""

import contextlib
import os
import signal
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

import trio

from stormgpu import clock
from stormgpu.cli import exits

Outcome = TypeVar("Outcome")

_SHOW_CURSOR = b"\x1b[?25h"


class Interrupts:
    """The first Ctrl-C or SIGTERM calls `stop`. The second quits: the lab dies with us, and its folder goes too."""

    def __init__(self) -> None:
        self.came = False
        self._stop: Callable[[], None] = lambda: None
        self._token: trio.lowlevel.TrioToken | None = None

    def run(self, work: Callable[[], Awaitable[Outcome]], stop: Callable[[], None]) -> Outcome:
        async def main() -> Outcome:
            self._stop, self._token = stop, trio.lowlevel.current_trio_token()
            if self.came:
                stop()
            return await work()

        return clock.run(main)

    def _first(self, number: int = 0, frame: object = None) -> None:
        self.came = True
        with contextlib.suppress(trio.RunFinishedError):
            if self._token:
                self._token.run_sync_soon(self._stop)

    @contextlib.contextmanager
    def handled(self) -> Iterator[None]:
        def quit_now(number: int, frame: object) -> None:
            os.write(2, (_SHOW_CURSOR if os.isatty(2) else b"") + b"\n")
            os._exit(exits.INTERRUPTED)

        def wind_down(number: int, frame: object) -> None:
            for each in previous:
                signal.signal(each, quit_now)
            self._first()

        previous = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        hangup = signal.getsignal(signal.SIGHUP)
        try:
            # A terminal that closes can say so twice, which must not cut the healing short. nohup is respected.
            if hangup != signal.SIG_IGN:
                signal.signal(signal.SIGHUP, self._first)
            for number in previous:
                signal.signal(number, wind_down)
            yield
        finally:
            for number, handler in {**previous, signal.SIGHUP: hangup}.items():
                signal.signal(number, handler)
