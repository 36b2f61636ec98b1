"""The hunt itself: which case to run next, and what to do with one that fails."""

import contextlib
import random
import shutil
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from stormgpu.campaign.hunt import findings
from stormgpu.campaign.hunt.cases import Case, make_case, seconds
from stormgpu.campaign.hunt.findings import Finding
from stormgpu.campaign.hunt.mutations import Mutator
from stormgpu.campaign.hunt.shrink import Shrinker
from stormgpu.campaign.hunt.trials import Symptom, Trial
from stormgpu.errors import ToolError

_RERUNS = 2
_FINAL_RERUNS = 3
# How much longer than the first a case may take: time for a Job's backoffs, and for a leak to show.
_SLACK_S = 45
_ERRORS_IN_A_ROW = 5


class Runner(Protocol):
    interrupted: bool

    async def run(self, case: Case) -> Trial: ...


@dataclass
class _Parent:
    trial: Trial
    novelty: int
    children: int = 0


class _Over(Exception):
    """No more runs are to be started."""


class Hunt:
    def __init__(
        self,
        runner: Runner,
        folder: Path,
        seed: int,
        budget_s: float,
        most_findings: int | None,
        say: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._runner, self._folder, self._say, self._clock = runner, folder, say, clock
        self._rng, self._budget_s, self._most_findings = random.Random(seed), budget_s, most_findings
        self._began = clock()
        self._parents: list[_Parent] = []
        self._transitions: set[tuple[str, ...]] = set()
        self._errors = 0
        # Every violation of every run passes through here.
        self._unexamined: deque[tuple[Symptom, Trial]] = deque()
        self.findings: list[Finding] = []
        self.log = findings.Log(seed=seed)

    async def run(self, base: Case) -> None:
        try:
            with contextlib.suppress(_Over):
                await self._search(base)
        finally:
            while self._register_next():
                pass
            self.save()

    async def _search(self, base: Case) -> None:
        first = await self._try(base, "as given")
        if first.error:
            raise first.error
        first.case = make_case(base.document | {"timeout": seconds(round(first.duration_s + _SLACK_S))})
        moments = [t_s for life in first.sights.lives.values() for t_s in life if t_s and t_s < first.duration_s]
        mutator = Mutator(self._rng, max([2.0, *moments]))
        self._parents.append(_Parent(first, max(1, self._learn(first) // 10)))
        while sum(each.shrunk for each in self.findings) != self._most_findings:
            await (self._pursue(finding) if (finding := self._register_next()) else self._explore(mutator))

    async def _explore(self, mutator: Mutator) -> None:
        [parent] = self._rng.choices(self._parents, [each.novelty / (1 + each.children) for each in self._parents])
        parent.children += 1
        case, labels = mutator.vary(parent.trial, lambda case: not any(f.is_planted_in(case) for f in self.findings))
        trial = await self._try(case, ", ".join(labels))
        novelty = self._learn(trial)
        mutator.learn(trial, labels, gained=novelty > 0)
        if trial.suspect and trial.missed and not trial.failures:
            landed = [fault for index, fault in enumerate(case.faults) if index not in trial.missed]
            trial = await self._try(make_case(case.document | {"faults": landed}), "without the faults that missed")
        # The children of one that is slow, or that fails, would be too.
        if novelty and not trial.failures and not trial.error and trial.duration_s < case.plan.profile.timeout_s:
            self._parents.append(_Parent(trial, novelty))

    def _learn(self, trial: Trial) -> int:
        new = trial.transitions - self._transitions
        self._transitions |= new
        self.log.transitions = len(self._transitions)
        return len(new)

    async def _try(self, case: Case, why: str, pursued: Symptom | None = None) -> Trial:
        if self._runner.interrupted or (self.log.runs and self._clock() - self._began >= self._budget_s):
            raise _Over
        trial = await self._runner.run(case)
        if self._runner.interrupted:
            raise _Over
        self._unexamined += [(symptom, trial) for symptom in trial.failures if symptom != pursued]
        self.log.seconds = elapsed_s = round(self._clock() - self._began)
        verdict = "error" if trial.error else trial.verdict
        self.log.runs.append(findings.CorpusEntry(trial.number, why, verdict, trial.reason, trial.duration_s))
        self._say(f"{elapsed_s // 60:3}:{elapsed_s % 60:02}  run {trial.number} ({why}): {verdict}. {trial.reason}")
        if verdict == "pass":
            shutil.rmtree(trial.folder / "run", ignore_errors=True)
        self.save()
        self._errors = self._errors + 1 if trial.error else 0
        if self._errors == _ERRORS_IN_A_ROW:
            raise ToolError(f"{_ERRORS_IN_A_ROW} runs in a row ended in an error, the last in this: {trial.error}")
        return trial

    def _register_next(self) -> Finding | None:
        """It counts as found from now on, so that the end of the budget loses nothing."""
        while self._unexamined:
            symptom, trial = self._unexamined.popleft()
            if known := next((each for each in self.findings if each.explains(symptom, trial)), None):
                known.also_in(symptom, trial)
            else:
                self.findings.append(Finding(len(self.findings) + 1, symptom, trial, self.log.seconds))
                return self.findings[-1]
        return None

    async def _fails(self, finding: Finding, symptom: Symptom, case: Case, why: str) -> Trial | None:
        trial = await self._try(case, f"finding {finding.number}: {why}", symptom)
        return trial if symptom in trial.failures else None

    async def _rerun(self, finding: Finding, times: int) -> None:
        for _ in range(times):
            finding.reruns[bool(await self._fails(finding, finding.symptom, finding.smallest.case, "again"))] += 1

    async def _shrink(self, finding: Finding, symptom: Symptom) -> None:
        # Another symptom is taken to have the same cause only while it needs the same faults.
        needed = [] if symptom == finding.symptom else finding.ingredients
        patience = 2 if finding.first_reruns[False] else 1

        async def still_fails(case: Case) -> bool:
            if len(case.faults) < len(needed):
                return False
            size = f"{case.plan.job_count} jobs, {len(case.plan.nodes)} nodes, {len(case.faults)} faults"
            for _ in range(patience):
                if smaller := await self._fails(finding, symptom, case, size):
                    finding.shrink_to(smaller, symptom)
                    return True
            return False

        await Shrinker(finding.smallest.case, still_fails).shrink(finding.smallest.failures[symptom].rows)

    async def _shrink_on(self, finding: Finding, other: Symptom) -> None:
        """One cause can break several invariants, and some of them take fewer jobs to break."""
        before, symptom = finding.smallest, finding.symptom
        known = any(
            (each.symptom.check, each.ingredients) == (other.check, finding.ingredients) for each in self.findings[:-1]
        )
        if known or other not in before.failures or before.case.plan.job_count == 1:
            return
        await self._shrink(finding, other)
        if finding.smallest is not before:
            await self._rerun(finding, _FINAL_RERUNS)
            if not finding.reruns[True]:
                finding.go_back_to(before, symptom)

    async def _pursue(self, finding: Finding) -> None:
        symptom = finding.symptom
        self._say(f"Finding {finding.number}: {symptom.check} in run {finding.first.number}")
        await self._rerun(finding, _RERUNS)
        finding.first_reruns = finding.reruns.copy()
        if not finding.reruns[True]:
            return
        await self._shrink(finding, symptom)
        for other in [each for each in finding.smallest.failures if each != symptom]:
            await self._shrink_on(finding, other)
        finding.shrunk = True
        if same := next((each for each in self.findings[:-1] if each.is_same_as(finding)), None):
            same.also_in(symptom, self.findings.pop().first)
            finding.erase()
            self._say(f"That is finding {same.number} again")
            return
        await self._rerun(finding, _FINAL_RERUNS - finding.reruns.total())
        self._say(f"Finding {finding.number} comes from {', '.join(finding.ingredients) or 'no fault'}")

    def save(self) -> None:
        findings.save(self._folder, self.log, self.findings)
