"""What judging gives: the content of verdict.json."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from stormgpu.judge.overhead import Overhead
from stormgpu.spec.catalog import Unit

Verdict = Literal["pass", "fail", "inconclusive"]


class ReasonCount(msgspec.Struct):
    reason: str
    count: int


class SetAside(msgspec.Struct):
    """The first subjects of one tally."""

    status: str
    reason: str
    subjects: list[str]


class CheckResult(msgspec.Struct, kw_only=True):
    # The name, numbered from its second use on.
    id: str = ""
    name: str
    verdict: Verdict
    measured: float | None = None
    limit: float | None = None
    examined: int = 0
    reason: str = ""
    # What `measured` and `limit` are, and of what.
    stat: str | None = None
    unit: Unit = "count"
    higher_is_better: bool = False
    options: dict[str, str | float] = {}
    # It is one that the profile `requires`.
    premise: bool = False
    # How many offending rows there are, and the first of them.
    violations: int = 0
    rows: list[dict[str, Any]] = []
    # The subjects that it let off, and those of which it cannot tell.
    excused: list[ReasonCount] = []
    unjudged: list[ReasonCount] = []
    set_aside: list[SetAside] = []

    def doubt(self, reason: str) -> None:
        """Takes back its verdict on all that it examined."""
        self.verdict, self.reason = "inconclusive", reason
        self.unjudged.insert(0, ReasonCount(reason, self.examined))


class Result(msgspec.Struct, kw_only=True):
    verdict: Verdict
    checks: list[CheckResult]
    run: str
    profile: str
    scheduler: str
    seed: int
    ended: str
    # In the cluster's time, and in real time. The second is not known of a run that skipped and broke off.
    duration_s: float
    real_s: float | None = None
    error: str | None = None
    simulated_nodes: bool = True
    # None is the lab.
    context: str | None = None
    # For a recording, the clock times between which it was judged.
    window: list[str] | None = None
    # Jobs by state.
    jobs: dict[str, int] = {}
    faults: list[dict[str, Any]] = []
    # By title, rows that sum up classes, services, pipelines and probes.
    tables: dict[str, list[dict[str, Any]]] = {}
    overhead: Overhead | None = None
    notes: list[str] = []
    unsupported: list[str] = []
    # For a set of repeats, the folder of each.
    repeats: list[str] = []

    @property
    def skipped(self) -> bool:
        """Whether its two times differ by enough to show, or may."""
        return self.real_s is None or self.duration_s - self.real_s >= 0.05


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"


def numbered(checks: list[CheckResult]) -> list[CheckResult]:
    uses: Counter[str] = Counter()
    for check in checks:
        uses[check.name] += 1
        check.id = check.name if uses[check.name] == 1 else f"{check.name}-{uses[check.name]}"
    return checks
