"""What a hunt has found, and the files that it leaves."""

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from stormgpu.campaign.hunt.cases import Case, ingredient
from stormgpu.campaign.hunt.trials import Symptom, Trial
from stormgpu.report import values
from stormgpu.rundir.directory import RunDir, replace_file
from stormgpu.spec.catalog import catalog
from stormgpu.spec.printable import printable

_ROWS_SHOWN = 5


class CorpusEntry(msgspec.Struct):
    run: int
    why: str
    verdict: str
    reason: str
    # In the cluster's time.
    duration_s: float


class Summary(msgspec.Struct, kw_only=True):
    check: str
    folder: str
    found_after_s: int
    # Of the smallest case. `shrunk` is false if the budget ended first, or it never recurred.
    jobs: int
    nodes: int
    faults: list[str]
    shrunk: bool
    reruns: int
    recurred: int
    # The same of the case in which it was found.
    first_reruns: int
    first_recurred: int
    # The runs of the search that showed it.
    seen_in: list[int]


class Log(msgspec.Struct, kw_only=True):
    """hunt.json."""

    seed: int
    seconds: int = 0
    transitions: int = 0
    findings: list[Summary] = []
    runs: list[CorpusEntry] = []


class Finding:
    def __init__(self, number: int, symptom: Symptom, trial: Trial, after_s: int) -> None:
        self.number, self.symptom, self.after_s = number, symptom, after_s
        self.first = self.smallest = trial
        self.first_check = symptom.check
        self.shrunk = False
        # Reruns by whether they failed in the same way: of the smallest case, and of the first.
        self.reruns: Counter[bool] = Counter()
        self.first_reruns: Counter[bool] = Counter()
        self.seen_in = [trial.number]
        self._symptoms = {symptom}
        # By invariant that it was shrunk for earlier, the run at which that ended.
        self.outgrown: dict[str, int] = {}
        self._copied: Trial | None = None
        self._folder: Path | None = None

    @property
    def ingredients(self) -> list[str]:
        return sorted(map(ingredient, self.smallest.case.faults))

    def _fits(self, case: Case) -> bool:
        return set(self.ingredients) <= set(map(ingredient, case.faults))

    def is_planted_in(self, case: Case) -> bool:
        return bool(self.ingredients) and self._fits(case)

    def explains(self, symptom: Symptom, trial: Trial) -> bool:
        """One cause can break several invariants, and then does so in the smallest case too."""
        alike = symptom in self._symptoms or symptom in self.smallest.failures
        # One that came once, with no fault, says nothing of what faults can do.
        return alike and self._fits(trial.case) and bool(self.shrunk or self.ingredients or not trial.case.faults)

    def is_same_as(self, other: "Finding") -> bool:
        alike = self.symptom.check == other.symptom.check and self.ingredients == other.ingredients
        return alike and bool(self.ingredients or other.symptom in self._symptoms)

    def also_in(self, symptom: Symptom, trial: Trial) -> None:
        self._symptoms.add(symptom)
        self.seen_in = sorted({*self.seen_in, trial.number})

    def shrink_to(self, trial: Trial, symptom: Symptom) -> None:
        if symptom.check != self.symptom.check:
            self.outgrown[self.symptom.check] = self.smallest.number
        self._symptoms.add(symptom)
        self.smallest, self.symptom, self.reruns = trial, symptom, Counter()

    def go_back_to(self, trial: Trial, symptom: Symptom) -> None:
        self.outgrown.pop(symptom.check, None)
        self.smallest, self.symptom, self.reruns = trial, symptom, Counter()

    def erase(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def write(self, hunt: Path) -> Summary:
        folder, case = hunt / "findings" / f"{self.number}-{self.symptom.check}", self.smallest.case
        if folder != self._folder:
            self.erase()
            self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        if self._copied is not self.smallest:
            shutil.rmtree(folder / "evidence", ignore_errors=True)
            shutil.copytree(self.smallest.folder / "run", folder / "evidence")
            self._copied = self.smallest
        replace_file(folder / "profile.yaml", case.redacted_text.encode())
        replace_file(folder / "report.md", "\n".join([*_draft(self), ""]).encode())
        return Summary(
            check=self.symptom.check,
            folder=str(folder.relative_to(hunt)),
            found_after_s=self.after_s,
            jobs=case.plan.job_count,
            nodes=len(case.plan.nodes),
            faults=self.ingredients,
            shrunk=self.shrunk,
            reruns=self.reruns.total(),
            recurred=self.reruns[True],
            first_reruns=self.first_reruns.total(),
            first_recurred=self.first_reruns[True],
            seen_in=self.seen_in,
        )


def save(hunt: Path, log: Log, found: list[Finding]) -> None:
    log.findings = [finding.write(hunt) for finding in found]
    replace_file(hunt / "hunt.json", msgspec.json.format(msgspec.json.encode(log)) + b"\n")


def _table(rows: list[dict[str, object]]) -> Iterator[str]:
    for cells in (rows[0], ["---"] * len(rows[0]), *(map(values.cell, row.values()) for row in rows)):
        yield f"| {' | '.join(map(values.inert, cells))} |"


def _draft(finding: Finding) -> Iterator[str]:
    trial, kind = finding.smallest, catalog()[finding.symptom.check]
    manifest, check = RunDir(trial.folder / "run").read_manifest(), trial.failures[finding.symptom]
    after = f" after {' and '.join(dict.fromkeys(finding.ingredients))}" if 0 < len(finding.ingredients) < 3 else ""
    yield f"# {manifest.scheduler}: {values.inert(kind.violation + after)}\n"
    yield "A draft by `stormgpu hunt`. Check the evidence and search the project's issues before you file it.\n"
    yield f"## Expected\n\n{kind.summary}\n"
    yield f"## What happened\n\nThe invariant `{kind.name}` failed: {kind.violation}. Times are seconds into the run.\n"
    yield from _table(check.rows[:_ROWS_SHOWN])
    yield "\n## To reproduce\n\nSave this as `profile.yaml`, and run `stormgpu run profile.yaml`.\n"
    yield from (f"    {line}" for line in printable(trial.case.redacted_text).splitlines())
    if trial.case.redacted_text != trial.case.text:
        yield "\nWhere it says `[redacted]`, the profile that the hunt began with has the value."
    reruns, first = finding.reruns, finding.first_reruns
    yield f"\nIt recurred in {reruns[True]} of {reruns.total()} reruns." if reruns else "\nIt has not been run again."
    if first and trial is not finding.first:
        yield f"The larger case first found broke `{finding.first_check}` again in {first[True]} of {first.total()}."
    for name, run in finding.outgrown.items():
        yield f"A larger case with the same faults broke `{name}` too: `cases/{run:04}` in the hunt's directory."
    if not finding.shrunk:
        yield "It is not fully shrunk, so parts of it may not matter."
    yield "\n`evidence/` is the run itself: its `report.html`, every watch event, and each component's log.\n"
    yield "## Versions\n"
    versions = {name: each.version for name, each in manifest.components.items()} | {"stormgpu": manifest.stormgpu}
    yield from _table([{"component": name, "version": version} for name, version in versions.items()])
    yield "\nThe control plane is real. Nodes and GPUs are simulated; the manifest there has all settings."
