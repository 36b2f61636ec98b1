"""Runs the cells of a grid one after another, each in a new lab. The results are on disk after each."""

import re
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import trio

from stormgpu.campaign.cells import digest, why
from stormgpu.campaign.repeats import Repeats
from stormgpu.campaign.suite import words
from stormgpu.engine.progress import Display
from stormgpu.engine.run import new_id
from stormgpu.errors import InputError
from stormgpu.judge.comparison import Side
from stormgpu.judge.database import Database
from stormgpu.judge.result import Result
from stormgpu.judge.sweep import Outcome, Sweep, SweepCell, measure_allocation
from stormgpu.plan.build import make_plan
from stormgpu.redaction.redactor import Redactor
from stormgpu.report import sweep as sweep_files
from stormgpu.report.judging import judge_and_report
from stormgpu.spec.profile import Profile
from stormgpu.target.own_lab import OwnLab

# Where a profile can hold a short secret.
_PRIVATE = re.compile(
    r"""^(pod|probes|(load|services)\.[^.]+\.pod|faults\.[^.]+\.(patch|manifest|inject|heal|confirm)|manifests\.\d+\.)\b
    |\b(pod|patch|probes|env|data|command|args|annotations|headers|body|inject|heal|confirm)["']?:""",
    re.VERBOSE,
)


class Trial(NamedTuple):
    cell: SweepCell
    profile: Profile


def trials(grid: Sequence[Mapping[str, str]], profiles: Sequence[Profile]) -> list[Trial]:
    """A value that may hold a secret goes by its number."""
    found: dict[str, Trial] = {}
    for values, profile in zip(grid, profiles, strict=True):
        shown, redact = {}, Redactor(profile)
        for key, value in values.items():
            number = 1 + list(dict.fromkeys(each[key] for each in grid)).index(value)
            shown[key] = f"value {number}" if _PRIVATE.search(f"{key} {value}") or redact(value) != value else value
        cell = SweepCell(f"cell-{digest(profile)[:8]}", shown)
        if (first := found.setdefault(cell.folder, Trial(cell, profile)).cell) is not cell:
            raise InputError(
                f"{sweep_files.label(first)} and {sweep_files.label(cell)} give the same profile",
                "Leave one out. A later --vary or --seed may be undoing an earlier one.",
            )
    return list(found.values())


class Sweeper:
    def __init__(self, folder: Path, sweep: Sweep) -> None:
        self._folder, self._sweep = folder, sweep
        self._current: Repeats | None = None
        self.interrupted = False

    def interrupt(self) -> None:
        self.interrupted = True
        if self._current:
            self._current.interrupt()

    async def execute(
        self,
        todo: Sequence[Trial],
        display: Display,
        begun: Callable[[Trial], None],
        done: Callable[[Outcome], None],
    ) -> None:
        sweep_files.write(self._folder, self._sweep)
        for trial in todo:
            if self.interrupted:
                return
            begun(trial)
            began = time.monotonic()
            if outcome := await self._run(trial, display):
                outcome.reason = Redactor(trial.profile)(outcome.reason)
                outcome.real_s = round(time.monotonic() - began, 1)
                self._sweep.outcomes[trial.cell.folder] = outcome
                sweep_files.write(self._folder, self._sweep)
                done(outcome)

    async def _run(self, trial: Trial, display: Display) -> Outcome | None:
        path = self._folder / trial.cell.folder
        self._sweep.outcomes.pop(trial.cell.folder, None)
        # It is what is left of a try that did not finish.
        shutil.rmtree(path, ignore_errors=True)
        command = ["stormgpu", *sys.argv[1:]]
        self._current = repeats = Repeats(make_plan(trial.profile), OwnLab(), new_id(), path, command, display)
        repeats.interrupted = self.interrupted
        failure = await repeats.execute()
        if self.interrupted:
            return None
        if failure:
            return Outcome(
                verdict="inconclusive", reason=words(failure), error=True, bad_input=isinstance(failure, InputError)
            )
        side = Side(path, lambda folder: folder.name)

        def each(db: Database, result: Result) -> None:
            side.add(db, result)
            measure_allocation(db, side.samples)

        result = await trio.to_thread.run_sync(
            judge_and_report, path, lambda error: display.say(f"Warning: {error}"), each
        )
        culprits = [why(check) for check in result.checks if check.verdict == result.verdict != "pass"]
        return Outcome(
            verdict=result.verdict,
            reason="; ".join(culprits[:2] or side.doubts[:1]),
            samples=side.samples,
            doubts=side.doubts,
            duration_s=result.duration_s,
        )
