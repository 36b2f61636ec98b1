"""Runs one plan as many times as its profile says, each time from a clean state."""

from pathlib import Path

from stormgpu.engine.run import Display, Run, new_id
from stormgpu.errors import StormError
from stormgpu.plan.build import Plan
from stormgpu.rundir.directory import claim, repeat_folder
from stormgpu.target.visit import Visit


class Repeats:
    def __init__(
        self, plan: Plan, visit: Visit | None, run_id: str, out: Path | None, command: list[str], display: Display
    ) -> None:
        self._plan = plan
        self._command = command
        self._display = display
        self._visit, self._id = visit, run_id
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
        claim(self.path)
        for number in range(1, count + 1):
            if self.interrupted:
                break
            if count > 1:
                self._display.say(f"Repeat {number} of {count}")
            run_id, path = (self._id, self.path) if count == 1 else (new_id(), repeat_folder(self.path, number))
            self._current = Run(self._plan, self._visit, run_id, path, self._command, self._display)
            failure = await self._current.execute()
            self.started |= self._current.manifest.started_at is not None
            if failure or self._current.manifest.aborted:
                return failure
        return None
