"""Two runs, or two sets of repeats, side by side. With repeats, a change can be told from noise."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import mpmath

from stormgpu.judge import measures
from stormgpu.judge.database import Database
from stormgpu.judge.result import CheckResult, Result
from stormgpu.judge.verdict import judge
from stormgpu.judge.window import Window

ALPHA = 0.05
# A smaller change is not worth failing a build for, however sure it is.
LEAST_CHANGE = 0.1
_LEAST_REPEATS = 3

Finding = Literal["regression", "improvement", "no change", "cannot tell"]


@dataclass
class Side:
    path: Path
    # What the user calls a folder.
    name: Callable[[Path], str] = str
    result: Result = field(init=False)
    runs: list[Result] = field(default_factory=list)
    samples: dict[str, list[float]] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    # Why the figures of some run cannot be trusted.
    doubts: list[str] = field(default_factory=list)

    def add(self, db: Database, result: Result) -> None:
        self.runs.append(result)
        self.settings = measures.settings(db)
        for name, value in measures.measured(db).items():
            self.samples.setdefault(name, []).append(value)
        premises = "capture_complete", "load_delivered", "lab_healthy", "faults_landed"
        self.doubts += [
            f"{self.name(db.path)}: {c.reason}" for c in result.checks if c.name in premises and c.verdict != "pass"
        ][:1]
        if db.manifest.saturated:
            self.doubts.append(f"{self.name(db.path)}: this machine's CPUs were {db.manifest.cpu_busy:.0%} busy")
        off = db.manifest.cluster.turned_off.values() if db.manifest.cluster else ()
        self.doubts += [f"{self.name(db.path)}: it relies on {each}, which is off" for each in off]


class Change(NamedTuple):
    name: str
    before: list[float]
    after: list[float]
    # The chance of so large a difference from noise alone, allowing for the number of figures. None without repeats.
    p: float | None
    finding: Finding


class CheckChange(NamedTuple):
    id: str
    # Each run's verdict.
    before: Sequence[str]
    after: Sequence[str]
    finding: Finding


class Comparison(NamedTuple):
    before: Side
    after: Side
    changes: list[Change]
    checks: list[CheckChange]
    # By key, the two values.
    settings: dict[str, tuple[str | None, str | None]]

    @property
    def finding(self) -> Finding:
        found = {each.finding for each in self.changes} | {each.finding for each in self.checks}
        order: list[Finding] = ["regression", "cannot tell", "improvement", "no change"]
        return next((each for each in order if each in found), "cannot tell")


def welch(before: list[float], after: list[float]) -> float:
    """The two-sided p of Welch's t-test."""
    errors = [statistics.variance(each) / len(each) for each in (before, after)]
    difference = statistics.fmean(after) - statistics.fmean(before)
    if not sum(errors):
        return float(difference == 0)
    freedom = sum(errors) ** 2 / sum(e**2 / (len(each) - 1) for e, each in zip(errors, (before, after), strict=True))
    return float(
        mpmath.betainc(freedom / 2, 0.5, 0, freedom / (freedom + difference**2 / sum(errors)), regularized=True)
    )


def holm(chances: dict[str, float]) -> dict[str, float]:
    """Of many figures, one will differ by chance."""
    adjusted, worst = {}, 0.0
    for rank, (name, p) in enumerate(sorted(chances.items(), key=lambda each: each[1])):
        adjusted[name] = worst = max(worst, min(1, p * (len(chances) - rank)))
    return adjusted


def changes(before: dict[str, list[float]], after: dict[str, list[float]], *, trusted: bool) -> list[Change]:
    names = [name for name in measures.MEASURES if name in before and name in after]
    repeated = [name for name in names if min(len(before[name]), len(after[name])) >= _LEAST_REPEATS]
    # One that never varies was not tested at all.
    chances = holm(
        {name: welch(before[name], after[name]) for name in repeated if len({*before[name], *after[name]}) > 1}
    )
    found = []
    for name in names:
        measure, old, new = measures.MEASURES[name], statistics.fmean(before[name]), statistics.fmean(after[name])
        p = chances.get(name, 1.0) if name in repeated else None
        large = abs(new - old) > max(measure.floor, LEAST_CHANGE * abs(old))
        finding: Finding = "no change"
        if not trusted or p is None:
            finding = "cannot tell"
        elif large and p < ALPHA:
            finding = "improvement" if (new > old) == measure.higher_is_better else "regression"
        elif large and not math.isclose(old, new, rel_tol=0.33):
            # Too few repeats for the test, and too far apart to be waved through.
            finding = "cannot tell"
        found.append(Change(name, before[name], after[name], p, finding))
    return found


def _check_changes(before: Side, after: Side) -> list[CheckChange]:
    """Those that did not always pass. One that fails only now and then may have been lucky before."""
    results: dict[str, tuple[list[CheckResult], list[CheckResult]]] = {}
    for index, side in enumerate((before, after)):
        for check in (check for run in side.runs for check in run.checks):
            results.setdefault(check.id, ([], []))[index].append(check)
    found = []
    for name, sides in results.items():
        old, new = ([check.verdict for check in side] for side in sides)
        alike = len({(check.stat, check.limit, repr(check.options)) for side in sides for check in side}) == 1
        finding: Finding = "no change"
        if alike and (set(old), set(new)) in (({"pass"}, {"fail"}), ({"fail"}, {"pass"})):
            finding = "regression" if "fail" in new else "improvement"
        elif any(
            new.count(bad) / len(after.runs) > old.count(bad) / len(before.runs) for bad in ("fail", "inconclusive")
        ):
            finding = "cannot tell"
        if {*old, *new} != {"pass"}:
            found.append(CheckChange(name, old, new, finding))
    return found


def compare(paths: tuple[Path, Path], windows: tuple[Window, Window], name: Callable[[Path], str] = str) -> Comparison:
    before, after = sides = [Side(path, name) for path in paths]
    for side, window in zip(sides, windows, strict=True):
        side.result = judge(side.path, (), window, side.add)[side.path]
    keys = sorted(
        key for key in before.settings | after.settings if before.settings.get(key) != after.settings.get(key)
    )
    return Comparison(
        before,
        after,
        changes(before.samples, after.samples, trusted=not (before.doubts or after.doubts)),
        _check_changes(before, after),
        {key: (before.settings.get(key), after.settings.get(key)) for key in keys},
    )
