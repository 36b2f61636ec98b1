"""The open tables of one source, and the clock that their times are on."""

import contextlib
import time

import trio

from stormgpu import clock
from stormgpu.rundir.directory import RunDir

_FLUSH_S = 0.25


class CaptureWriter:
    def __init__(self, run: RunDir, source: str) -> None:
        self.tables = run.capture_writers(source)
        self._origin: float | None = None
        self.started_at = 0.0

    def start(self, monotonic: float | None = None) -> None:
        """Second 0 is now, or was then. Whatever was recorded earlier is at second 0 too."""
        self._origin = monotonic or clock.monotonic()
        self.started_at = clock.unix() - self.now()

    def resume(self, started_at: float, at_least_s: float) -> None:
        """Goes on with the clock of an earlier process, and never back, whatever the wall clock has done."""
        self._origin, self.started_at = clock.monotonic() - max(clock.unix() - started_at, at_least_s), started_at

    def keep_up_with(self, unix: float) -> None:
        """The monotonic clock stands still while a machine sleeps."""
        if self._origin is not None and (behind_s := unix - self.started_at - self.now()) > 1:
            self._origin -= behind_s

    def rows(self) -> dict[str, int]:
        return {name: table.rows for name, table in self.tables.items() if table.rows or name == "events"}

    def gap(self, kind: str, since_s: float, reason: str, group: str | None = None) -> None:
        """Up to now. Without `group`, it is of that kind in every API group."""
        self.tables["gaps"].append((kind, since_s, self.now(), reason, False, group))

    def flush(self) -> None:
        for table in self.tables.values():
            table.flush()

    def now(self) -> float:
        return self.at(clock.monotonic())

    def at(self, monotonic: float) -> float:
        return 0.0 if self._origin is None else max(0.0, monotonic - self._origin)

    def at_unix(self, unix: float) -> float:
        """Measured against the wall clock as it is now, which may have been set since second 0."""
        return self.now() - (clock.unix() - unix)

    async def sleep_until(self, t_s: float) -> None:
        while (left_s := t_s - self.now()) > 0:
            await trio.sleep(left_s)

    async def keep_flushed(self, kinds: list[str], stall_s: float) -> None:
        """Also notices when this process itself stood still, since all times taken just after that are late."""
        while True:
            before, real = self.now(), time.monotonic()
            await clock.rest(_FLUSH_S)
            self.flush()
            if time.monotonic() - real > _FLUSH_S + stall_s:
                for kind in kinds:
                    self.gap(kind, before, "stormgpu itself was stalled")

    def close(self) -> None:
        with contextlib.ExitStack() as closing:
            for table in self.tables.values():
                closing.callback(table.close)
