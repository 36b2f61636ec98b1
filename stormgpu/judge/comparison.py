"""Two runs, or two sets of repeats, side by side: who wins and who loses."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

from stormgpu.judge.database import Database
from stormgpu.judge.measures import ALL, MEASURES, PARTIES, Samples, measure
from stormgpu.judge.result import CheckResult, Result
from stormgpu.judge.settings import Difference, differences, settings
from stormgpu.judge.significance import LEAST_REPEATS, TOLERANCE, Contrast, Finding, Repeats, holm, matters, scaled
from stormgpu.judge.verdict import judge
from stormgpu.judge.window import Window

_GRAVEST_FIRST: tuple[Finding, ...] = get_args(Finding)


def gravest(findings: Iterable[Finding]) -> Finding:
    return min(findings, key=_GRAVEST_FIRST.index, default="cannot tell")


@dataclass
class Side:
    path: Path
    # What the user calls a folder.
    name: Callable[[Path], str] = str
    result: Result = field(init=False)
    runs: list[Result] = field(default_factory=list)
    samples: Samples = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    # Why the figures of some run cannot be trusted.
    doubts: list[str] = field(default_factory=list)

    def add(self, db: Database, result: Result) -> None:
        self.runs.append(result)
        self.settings = settings(db)
        measure(db, self.samples)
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
    # How many repeats on each side would tell, where that is what it takes.
    repeats: Repeats | None = None

    @property
    def worsening(self) -> float:
        """Of its mean, on a scale on which figures compare. 0 if it is too small to matter."""
        kind, old, new = MEASURES[self.name], statistics.fmean(self.before), statistics.fmean(self.after)
        return scaled(kind, new) - scaled(kind, old) if matters(kind, old, new) else 0


class Group(NamedTuple):
    # Such as "tenant a" and "load x", if those are the same jobs.
    names: list[str]
    changes: list[Change]

    @property
    def finding(self) -> Finding:
        return gravest(each.finding for each in self.changes)

    @property
    def telling(self) -> Change:
        """The figure that its finding rests on most."""
        behind = (each for each in self.changes if each.finding == self.finding)
        worse = self.finding in ("regression", "cannot tell")
        return max(behind, key=lambda each: (worse and each.worsening > 0, abs(each.worsening)))


class CheckChange(NamedTuple):
    id: str
    # Each run's verdict.
    before: Sequence[str]
    after: Sequence[str]
    finding: Finding


class Comparison(NamedTuple):
    before: Side
    after: Side
    # All jobs come first, and then those who lose most.
    groups: list[Group]
    checks: list[CheckChange]
    settings: dict[str, Difference]
    tolerance: float

    @property
    def unmatched(self) -> list[str]:
        """The groups of A that B does not have."""
        return [who for who in self.before.samples if who not in self.after.samples]

    @property
    def finding(self) -> Finding:
        found = [each.finding for each in self.groups] + [each.finding for each in self.checks]
        # Whoever is missing may have lost everything.
        if not self.groups or any(who.startswith(PARTIES) for who in self.unmatched):
            found.append("cannot tell")
        return gravest(found)

    @property
    def repeats(self) -> int | None:
        """Enough to clear every figure, or to prove one worse."""
        needs = [each.repeats for group in self.groups for each in group.changes if each.repeats]
        return min(max(each.to_clear for each in needs), *(each.to_prove_worse for each in needs)) if needs else None


def grouped(before: Samples, after: Samples, *, trusted: bool, tolerance: float = TOLERANCE) -> list[Group]:
    names: dict[str, list[str]] = {}
    for who in (each for each in before if each in after):
        alike = (
            first
            for first in names
            if before[who]
            and all(side[first].get(name) == values for side in (before, after) for name, values in side[who].items())
            and not who.startswith(("service ", "probe "))
        )
        names.setdefault(next(alike, who), []).append(who)
    contrasts = {
        (who, name): Contrast(kind, before[who][name], after[who][name], tolerance)
        for who in names
        for name, kind in MEASURES.items()
        if name in before[who] and name in after[who]
    }
    repeated = {key: c for key, c in contrasts.items() if min(len(c.before), len(c.after)) >= LEAST_REPEATS}
    # One that never varies was not tested at all.
    chances = holm({key: c.p() for key, c in repeated.items() if len({*c.before, *c.after}) > 1})
    groups = {who: Group(alike, []) for who, alike in names.items()}
    for key, each in contrasts.items():
        p = chances.get(key, 1.0) if key in repeated else None
        finding = each.finding(p) if trusted and p is not None else "cannot tell"
        repeats = None
        if trusted and finding == "cannot tell":
            repeats = Repeats(LEAST_REPEATS, LEAST_REPEATS) if p is None else each.repeats_to_tell(len(chances))
        groups[key[0]].changes.append(Change(key[1], each.before, each.after, p, finding, repeats))
    return sorted(
        (each for each in groups.values() if each.changes),
        key=lambda each: (each.names[0] != ALL, _GRAVEST_FIRST.index(each.finding), -each.telling.worsening),
    )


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


def compare(
    paths: tuple[Path, Path],
    windows: tuple[Window, Window],
    name: Callable[[Path], str] = str,
    tolerance: float = TOLERANCE,
) -> Comparison:
    before, after = sides = [Side(path, name) for path in paths]
    for side, window in zip(sides, windows, strict=True):
        side.result = judge(side.path, (), window, side.add)[side.path]
    groups = grouped(before.samples, after.samples, trusted=not (before.doubts or after.doubts), tolerance=tolerance)
    changed = differences(before.settings, after.settings)
    return Comparison(before, after, groups, _check_changes(before, after), changed, tolerance)
