"""Runs one plan as many times as its profile says, each time from a clean state."""

from pathlib import Path

import trio

from stormgpu.engine.coordinator import Coordinator
from stormgpu.engine.progress import Display
from stormgpu.engine.run import Run, new_id
from stormgpu.engine.storing import keep_beating, keep_pushed
from stormgpu.errors import StormError, ToolError
from stormgpu.plan.build import Plan
from stormgpu.rundir.directory import claim, repeat_folder
from stormgpu.rundir.store import Store
from stormgpu.target.cluster import Target


class Repeats:
    def __init__(
        self,
        plan: Plan,
        target: Target,
        run_id: str,
        out: Path | None,
        command: list[str],
        display: Display,
        store: Store | None = None,
        coordinator: Coordinator | None = None,
    ) -> None:
        """`out` is the local folder of `store`."""
        self._store, self._coordinator = store, coordinator
        self._plan = plan
        self._command = command
        self._display = display
        self._target, self._id = target, run_id
        self._current: Run | None = None
        self.path = out or Path("runs") / self._id
        self.interrupted = False
        # Whether there is anything to judge.
        self.started = False

    def interrupt(self) -> None:
        self.interrupted = True
        if self._current:
            self._current.interrupt()

    async def execute(self) -> StormError | None:
        """Stops at the first abort or error, and returns the error."""
        count = self._plan.profile.repeat
        if self._store:
            self._store.claim(self._id)
        claim(self.path)
        for number in range(1, count + 1):
            if self.interrupted:
                break
            if count > 1:
                self._display.say(f"Repeat {number} of {count}")
            run_id, path = (self._id, self.path) if count == 1 else (new_id(), repeat_folder(self.path, number))
            self._current = Run(self._plan, self._target, run_id, path, self._command, self._display, self._coordinator)
            failure = await self._stored(self._current)
            self.started |= self._current.manifest.started_at is not None
            if failure or self._current.manifest.aborted:
                return failure
        return None

    async def _stored(self, run: Run) -> StormError | None:
        if not (store := self._store) or not store.remote:
            return await run.execute()
        run.directory.name = store.name
        run.directory.journal.keep = lambda: store.push("manifest.json", "undo.jsonl")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(keep_pushed, store, self._display.say)
            nursery.start_soon(keep_beating, store)
            failure = await run.execute()
            nursery.cancel_scope.cancel()
        # Before judging, which can be interrupted, and needs what the other shards stored.
        try:
            store.push()
            store.pull_new("capture/shard-")
        except ToolError as error:
            return failure or error
        return failure
