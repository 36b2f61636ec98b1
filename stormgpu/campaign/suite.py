"""Runs scenarios on targets, one cell after another. The matrix is on disk after each, so a suite can resume."""

import contextlib
import itertools
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import trio
from msgspec.structs import replace

from stormgpu.campaign import cells
from stormgpu.campaign.cells import Contender, Obstacle
from stormgpu.campaign.repeats import Repeats
from stormgpu.engine.progress import Display
from stormgpu.engine.run import new_id
from stormgpu.errors import InputError, StormError, ToolError, first_cause
from stormgpu.judge.matrix import FILE, Cell, Matrix, read_matrix
from stormgpu.redaction.redactor import Redactor
from stormgpu.report import matrix as matrix_files
from stormgpu.report.judging import judge_and_report
from stormgpu.rundir.directory import RunDir, claim, repeats_in
from stormgpu.spec.load import load_profile
from stormgpu.spec.profile import Profile
from stormgpu.target.cleanup import Cleanup, Unclean
from stormgpu.target.own_lab import OwnLab


class Task(NamedTuple):
    scenario: str
    target: Contender
    profile: Profile


@contextlib.contextmanager
def open_matrix(folder: Path) -> Iterator[Matrix]:
    """That of an earlier invocation, or a new one. Only one stormgpu has it open at a time."""
    if not (folder / FILE).exists():
        claim(folder)
    with RunDir(folder).in_use():
        yield read_matrix(folder) if (folder / FILE).exists() else Matrix()


class Suite:
    def __init__(self, folder: Path, matrix: Matrix) -> None:
        self._folder, self._matrix, self._command = folder, matrix, ["stormgpu", *sys.argv[1:]]
        self._current: Repeats | None = None
        self.interrupted = False

    def tasks(self, files: Mapping[str, Path], targets: Sequence[Contender], *, again: bool) -> list[Task]:
        """What is still to run. Mistakes in any scenario show here, before anything has started."""
        tasks = []
        for target, (name, path) in itertools.product(targets, files.items()):
            if reason := target.why_unsupported(load_profile(str(path))):
                self._matrix.put(target.cell(name, verdict="unsupported", reason=reason))
                continue
            profile, done = target.profile(path), self._matrix.cell(name, target.column.name)
            if again or not done or done.unfinished or done.digest != cells.digest(profile):
                tasks.append(Task(name, target, profile))
        return tasks

    def interrupt(self) -> None:
        self.interrupted = True
        if self._current:
            self._current.interrupt()

    async def execute(
        self, tasks: Sequence[Task], display: Display, begun: Callable[[Task], None], done: Callable[[Cell], None]
    ) -> StormError | None:
        """Returns what stopped it, if a cluster was left unclean or its guard ended a run."""
        matrix_files.write(self._folder, self._matrix)
        for task in tasks:
            if self.interrupted:
                break
            begun(task)
            began = time.monotonic()
            cell, failure = await self._run(task, display)
            if self.interrupted:
                return failure
            self._matrix.put(
                cell := replace(
                    cell, reason=Redactor(task.profile)(cell.reason), seconds=round(time.monotonic() - began, 1)
                )
            )
            matrix_files.write(self._folder, self._matrix)
            done(cell)
            if failure:
                return failure
        return None

    async def _run(self, task: Task, display: Display) -> tuple[Cell, StormError | None]:
        name, target, profile = task
        cell = target.cell(name, verdict="inconclusive", digest=cells.digest(profile), unfinished=True)
        run_id, path = new_id(), await self._free_path(task, display)
        try:
            plan, found = await cells.prepare(profile, target.site, run_id)
        except Exception as error:
            if not isinstance(cause := first_cause(error), Obstacle | StormError):
                raise
            return replace(cell, reason=words(cause), error=isinstance(cause, ToolError)), None
        self._current = repeats = Repeats(
            plan, (found and found.external) or OwnLab(), run_id, path, self._command, display
        )
        repeats.interrupted = self.interrupted
        failure = await repeats.execute()
        cell.run = str(path.resolve())
        stop: StormError | None = failure if isinstance(failure, Unclean) else None
        if repeats.started and not self.interrupted:
            try:
                result = await trio.to_thread.run_sync(
                    judge_and_report, path, lambda error: display.say(f"Warning: {error}")
                )
            except InputError as error:
                return replace(cell, reason=words(error), error=True), stop
            cell = cells.summarise(cell, result, profile, found.settings.unknown if found else [])
            cell.duration_s = result.duration_s
            manifest = RunDir((repeats_in(path) or [path])[-1]).read_manifest()
            shown = {"apiserver": "Kubernetes"} | {
                each.name: manifest.scheduler for each in profile.under_test.programs[:1]
            }
            versions = {shown[key]: each.version for key, each in manifest.components.items() if key in shown}
            self._matrix.add_column(replace(target.column, versions=versions, simulated_nodes=manifest.simulated_nodes))
            cell.unfinished = bool(manifest.aborted) and cell.verdict != "fail"
            if manifest.aborted and target.site:
                stop = stop or ToolError(f"{name} was aborted: {manifest.aborted}", "Run the suite again to go on.")
        if failure and cell.verdict != "fail":
            cell = replace(cell, verdict="inconclusive", reason=words(failure), unfinished=True, error=True)
        return cell, stop

    async def _free_path(self, task: Task, display: Display) -> Path:
        """Earlier tries are kept. What one that was killed left on a cluster is removed first."""
        column = self._folder / re.sub(r"[^\w-]+", "-", task.target.column.name)[-100:]
        for number in itertools.count(1):
            path = column / (task.scenario if number == 1 else f"{task.scenario}.{number}")
            if not path.exists():
                break
            for run in map(RunDir, repeats_in(path) or [path]):
                try:
                    manifest = run.read_manifest()
                except InputError:
                    continue
                if task.target.site and manifest.cluster and (not manifest.ended or manifest.error):
                    await Cleanup(manifest.id, task.target.site, run, display.say).afterwards(manifest.cluster.uid)
        return path


def words(error: BaseException) -> str:
    hint = error.hint if isinstance(error, StormError) else None
    return " ".join(f"{str(error).splitlines()[0]}{f'. {hint}' if hint else ''}".split())
