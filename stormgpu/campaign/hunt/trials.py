"""One case, run in a lab of its own, and what there is to learn from that."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import trio

from stormgpu.campaign.hunt.cases import Case
from stormgpu.engine.progress import Progress
from stormgpu.engine.run import Run, new_id
from stormgpu.errors import StormError
from stormgpu.judge.database import Database
from stormgpu.judge.result import CheckResult, Result, Verdict, overall
from stormgpu.judge.verdict import judge
from stormgpu.report import files, html
from stormgpu.rundir.directory import claim, replace_file
from stormgpu.spec.catalog import catalog
from stormgpu.spec.recipes import recipes
from stormgpu.target.own_lab import OwnLab


class Symptom(NamedTuple):
    check: str
    # The check's words for a violation, without names and numbers.
    words: str


@dataclass
class Sights:
    """What a run showed that a mutation can aim at."""

    # By job, when it came, first ran and ended.
    lives: dict[str, tuple[float, float | None, float]] = field(default_factory=dict)
    # By kind, an object as the cluster had it.
    samples: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The kinds that own others.
    owners: set[str] = field(default_factory=set)
    # A component, a verb and a resource.
    writes: set[tuple[str, str, str]] = field(default_factory=set)


@dataclass
class Trial:
    number: int
    case: Case
    folder: Path
    verdict: Verdict = "inconclusive"
    reason: str = ""
    duration_s: float = 0.0
    error: StormError | None = None
    failures: dict[Symptom, CheckResult] = field(default_factory=dict)
    # Some invariant had offending rows, but its premises did not hold.
    suspect: bool = False
    # The places in `faults` of those that did not land.
    missed: set[int] = field(default_factory=set)
    transitions: set[tuple[str, ...]] = field(default_factory=set)
    sights: Sights = field(default_factory=Sights)


class _Muted(NamedTuple):
    say: Callable[[str], None]

    def progress(self, progress: Progress) -> None:
        pass


class Bench:
    """Runs cases one after another, each in a numbered folder."""

    def __init__(self, folder: Path, command: list[str], say: Callable[[str], None]) -> None:
        self._folder, self._command, self._say = folder, command, say
        self._current: Run | None = None
        self.runs = 0
        self.interrupted = False

    def interrupt(self) -> None:
        self.interrupted = True
        if self._current:
            self._current.interrupt()

    async def run(self, case: Case) -> Trial:
        self.runs += 1
        trial = Trial(self.runs, case, self._folder / f"{self.runs:04}")
        claim(trial.folder)
        replace_file(trial.folder / "profile.yaml", case.redacted_text.encode())
        # The first may have to install programs, which is worth hearing of.
        display = _Muted(self._say if self.runs == 1 else lambda text: None)
        self._current = Run(case.plan, OwnLab(), new_id(), trial.folder / "run", self._command, display)
        if error := await self._current.execute():
            trial.error, trial.reason = error, str(error).splitlines()[0]
        elif self.interrupted:
            trial.reason = "interrupted"
        else:
            await trio.to_thread.run_sync(judge, trial.folder / "run", (), None, lambda *seen: study(trial, *seen))
        return trial


def symptoms(check: CheckResult, names: set[str]) -> set[Symptom]:
    said = {str(row.get("problem") or row.get("holder") or "") for row in check.rows}
    plain = ([word for word in text.split() if word not in names and not re.search(r"\d", word)] for text in said)
    return {Symptom(check.name, " ".join(words)) for words in plain}


def study(trial: Trial, db: Database, result: Result) -> None:
    def ask(query: str) -> list[tuple[Any, ...]]:
        return db.sql.sql(query).fetchall()

    plan = trial.case.plan
    invariants = [check for check in result.checks if catalog()[check.name].role == "invariant"]
    # A class's limits stay in a case, since they set its quotas, but to miss one is no bug.
    heeded = [check for check in result.checks if catalog()[check.name].role != "threshold"]
    trial.verdict, trial.duration_s = overall(check.verdict for check in heeded), result.duration_s
    trial.reason = next((f"{c.name}: {c.reason}" for c in heeded if c.verdict == trial.verdict != "pass"), "")
    trial.suspect = any(check.violations and check.verdict == "inconclusive" for check in invariants)
    for check in (each for each in invariants if each.verdict == "fail"):
        trial.failures |= dict.fromkeys(sorted(symptoms(check, set(plan.tenants))), check)
    missed = {name for (name,) in ask("SELECT id FROM faults WHERE NOT landed")}
    faults = [inject.fault for inject in plan.faults if inject.id in missed]
    trial.missed = {index for index, fault in enumerate(plan.profile.faults) if fault in faults}
    trial.transitions = {row[:3] for row in ask(recipes()["transitions"].sql)}
    lives = "SELECT job, due_s, started_s, coalesce(finished_s, end_s()) FROM jobs WHERE load IS NOT NULL"
    samples = "SELECT kind, arg_min(object, t_s) FROM events WHERE kind NOT IN ('Event', 'Lease') GROUP BY kind"
    owners = "SELECT DISTINCT object ->> '$.metadata.ownerReferences[0].kind' FROM events"
    writes = "SELECT DISTINCT component, verb, resource FROM writes WHERE received_s > 0 AND status < 300"
    trial.sights = Sights(
        lives={job: (due_s, started_s, end_s) for job, due_s, started_s, end_s in ask(lives)},
        samples={kind: msgspec.json.decode(body) for kind, body in sorted(ask(samples))},
        owners={kind for (kind,) in ask(owners) if kind},
        writes=set(ask(writes)),
    )
    if trial.verdict != "pass":
        files.write(db.path, result, html.report(result, db, []))
