"""Compares the decisions of several runs of one plan, each against the first."""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from stormgpu.judge.database import Database
from stormgpu.judge.result import CheckResult, Result
from stormgpu.spec.catalog import catalog
from stormgpu.spec.profile import Profile

# The scheduler binds and evicts concurrently, so what one lockstep step sets off within this time has no order.
_SIMULTANEOUS_S = 0.1
# Steps are at least this far apart, so a longer run of decisions is not one step's.
_STEP_S = 1.0


class Decision(NamedTuple):
    action: str
    job: str
    nth: int
    node: str
    t_s: float
    ran: bool
    node_type: str
    # The pod's priority and requests.
    size: str


class History(NamedTuple):
    name: str
    decisions: list[Decision]
    lockstep: bool
    # Why it cannot be compared, if it cannot.
    doubt: str | None


def history(db: Database, result: Result) -> History:
    kind = catalog()["determinism"]
    decisions = [Decision(*row) for row in db.sql.execute(kind.sql).fetchall()]
    lockstep = bool(db.sql.execute("SELECT bool_and(lockstep) FROM _plan_jobs").fetchall()[0][0])
    gaps = db.gaps_behind(kind.reads)
    broken = [
        check.name
        for check in result.checks
        if check.premise or (check.name in catalog() and catalog()[check.name].role == "premise")
        if check.verdict != "pass"
        if check.name != "capture_complete" or gaps or result.ended == "interrupted"
    ]
    doubt = f"{db.path.name}: {broken[0]} did not pass" if broken else None
    return History(db.path.name, _settled_order(decisions) if lockstep else decisions, lockstep, doubt)


def _settled_order(decisions: list[Decision]) -> list[Decision]:
    moments: list[list[Decision]] = []
    for decision in decisions:
        last = moments[-1][-1] if moments else None
        if last and last.action == decision.action and decision.t_s - last.t_s <= _SIMULTANEOUS_S:
            moments[-1].append(decision)
        else:
            moments.append([decision])
    for moment in moments:
        if moment[-1].t_s - moment[0].t_s <= _STEP_S:
            moment.sort(key=lambda made: (made.size, made))
    return [decision for moment in moments for decision in moment]


class Score(NamedTuple):
    same: int
    of: int


def _pods(decisions: list[Decision], action: str) -> dict[tuple[str, int], Decision]:
    return {(each.job, each.nth): each for each in decisions if each.action == action}


def _starts(decisions: list[Decision]) -> list[str]:
    return [each.job for each in decisions if each.action == "bound" and each.nth == 1 and each.ran]


def _overlap(ours: set[Any], theirs: set[Any]) -> Score:
    return Score(len(ours & theirs), len(ours | theirs))


def _ran(first: list[Decision], other: list[Decision]) -> Score:
    return _overlap(set(_starts(first)), set(_starts(other)))


def _preempted(first: list[Decision], other: list[Decision]) -> Score:
    return _overlap(set(_pods(first, "preempted")), set(_pods(other, "preempted")))


def _order(first: list[Decision], other: list[Decision]) -> Score:
    """Of the jobs that ran in both, the most that did so in the same order."""
    theirs = {job: position for position, job in enumerate(_starts(other))}
    positions = [theirs[job] for job in _starts(first) if job in theirs]
    tails: list[int] = []
    for position in positions:
        at = bisect.bisect_left(tails, position)
        tails[at : at + 1] = [position]
    return Score(len(tails), len(positions))


def _both_bound(first: list[Decision], other: list[Decision]) -> list[tuple[Decision, Decision]]:
    theirs = _pods(other, "bound")
    return [(ours, theirs[pod]) for pod, ours in _pods(first, "bound").items() if pod in theirs]


def _placement(first: list[Decision], other: list[Decision]) -> Score:
    pairs = _both_bound(first, other)
    return Score(sum(a.node == b.node for a, b in pairs), len(pairs))


def _renaming(first: list[Decision], other: list[Decision]) -> dict[str, str]:
    """Pairs off identical nodes, each pair at its first use."""
    renamed: dict[str, str] = {}
    taken: set[str] = set()
    for a, b in _both_bound(first, other):
        if a.node not in renamed and b.node not in taken and a.node_type == b.node_type:
            renamed[a.node] = b.node
            taken.add(b.node)
    return renamed


def _shape(first: list[Decision], other: list[Decision]) -> Score:
    pairs, renamed = _both_bound(first, other), _renaming(first, other)
    return Score(sum(renamed.get(a.node) == b.node for a, b in pairs), len(pairs))


_SCORES: dict[str, Callable[[list[Decision], list[Decision]], Score]] = {
    "ran": _ran,
    "order": _order,
    "preempted": _preempted,
    "placement": _placement,
    "shape": _shape,
}
_OUTCOMES = ("ran", "order", "preempted")


def _outcome(made: Decision) -> object:
    return made.action, made.job, made.nth, made.ran


def _first_difference(first: History, other: History, essence: Callable[[Decision], object]) -> int | None:
    pairs = itertools.zip_longest(map(essence, first.decisions), map(essence, other.decisions))
    return next((index for index, (ours, theirs) in enumerate(pairs) if ours != theirs), None)


def _parting(first: History, other: History, stat: str) -> tuple[int, list[dict[str, Any]]]:
    """The first decision that lowers the score, as each run made it."""
    pair: Sequence[Decision | None]
    if stat in _OUTCOMES:
        index = _first_difference(first, other, _outcome) or 0
        pair = [run.decisions[index] if index < len(run.decisions) else None for run in (first, other)]
    else:
        renamed = _renaming(first.decisions, other.decisions)
        both = _both_bound(first.decisions, other.decisions)
        pair = next((a, b) for a, b in both if (renamed.get(a.node) if stat == "shape" else a.node) != b.node)
        index = first.decisions.index(pair[0])
    fields = ("action", "job", "node", "t_s")
    return index, [
        {"run": run.name, "decision": index + 1, **{field: getattr(made, field, None) for field in fields}}
        for run, made in zip((first, other), pair, strict=True)
    ]


def compare(histories: list[History], profile: Profile) -> list[CheckResult]:
    named = [check for check in profile.checks if check.name == "determinism" and check.sql is None]
    if len(histories) < 2:
        reason = "it compares runs: use --repeat 2 or more"
        return [CheckResult(name="determinism", verdict="inconclusive", reason=reason)] if named else []
    limits = {check.stat: check.limit for check in named}
    # Without lockstep the inputs were not identical, so equal outcomes are demanded only if the profile asks.
    demanded = bool(named) or histories[0].lockstep
    results = (_judge(stat, histories, limits.get(stat), demanded and stat in _OUTCOMES) for stat in _SCORES)
    return [result for result in results if result]


def _judge(stat: str, histories: list[History], limit: float | None, by_default: bool) -> CheckResult | None:
    first, *others = histories
    scores = [(other, _SCORES[stat](first.decisions, other.decisions)) for other in others]
    compared = [(score.same / score.of, other) for other, score in scores if score.of]
    result = CheckResult(
        name="determinism",
        verdict="pass",
        limit=1.0 if limit is None and by_default else limit,
        examined=max(score.of for _, score in scores),
        stat=stat,
        unit="share",
        higher_is_better=True,
    )
    if not compared:
        result.verdict, result.reason = "inconclusive", "there was nothing to examine"
        return result if limit is not None or (by_default and stat == "ran") else None
    result.measured, worst = min(compared, key=lambda pair: pair[0])
    differing = [other for share, other in compared if share < (1 if limit is None else limit)]
    # By default, what follows from a random tie-break is reported and not held against the scheduler.
    blamed = [other for other in differing if limit is not None or (by_default and not _follows_tie(first, other))]
    if result.measured < 1:
        shown = blamed[0] if blamed else worst
        index, result.rows = _parting(first, shown, stat)
        result.reason = f"{first.name} and {shown.name} part at decision {index + 1}"
    if blamed and result.limit:
        result.verdict, result.violations = "fail", len(result.rows)
        result.reason = f"{catalog()['determinism'].violation}: {result.reason}"
    elif differing and stat not in _OUTCOMES:
        result.reason += "; kube-scheduler breaks ties between nodes at random"
    elif differing and by_default:
        result.limit = None
        result.reason += ", after a tie between nodes was broken differently, which changes what fits later"
    if doubt := next((history.doubt for history in histories if history.doubt), None):
        result.doubt(doubt)
    return result


def _follows_tie(first: History, other: History) -> bool:
    """Whether the way that the nodes were packed explains why the outcomes differ."""

    def up_to_equals(made: Decision) -> object:
        return (made.action, made.size) if made.action == "preempted" else _outcome(made)

    if (parted := _first_difference(first, other, up_to_equals)) is not None:
        return _packing(first.decisions[:parted]) != _packing(other.decisions[:parted])
    # Only the choice among equal victims differs, and that depends on which of them share a node.
    agreed = _first_difference(first, other, _outcome)
    shape = _shape(first.decisions[:agreed], other.decisions[:agreed])
    return shape.same < shape.of


def _packing(decisions: list[Decision]) -> list[tuple[str, list[str]]]:
    """What the nodes hold, with no regard to the names of nodes or jobs."""
    held: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for made in decisions:
        held[made.node_type, made.node][made.size] += 1 if made.action == "bound" else -1
    return sorted((node_type, sorted(sizes.elements())) for (node_type, _), sizes in held.items() if +sizes)
