"""Runs checks, and decides which passes and failures are earned."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from stormgpu.errors import InputError
from stormgpu.judge.database import Database, open_database
from stormgpu.judge.evaluation import ROWS_KEPT, evaluate, evaluate_users
from stormgpu.judge.overhead import Overhead
from stormgpu.judge.result import CheckResult
from stormgpu.spec.catalog import CheckKind, catalog
from stormgpu.spec.profile import Check

# Kubernetes' own objective for a write.
_QUEUED_S = 1.0
_UNMET = "what the profile requires did not come about"
# The premises that every check rests on, and what it means when one is broken.
_PREMISES = {
    "load_delivered": "the load was not delivered",
    "services_delivered": "a service was not put to the test",
    "lab_healthy": "the cluster broke by itself",
}


def run_checks(db: Database, extra: Sequence[Check], cost: Overhead | None) -> list[CheckResult]:
    kinds = catalog()
    named = [*db.manifest.profile.checks, *extra]
    shipped = {check.name for check in named if check.sql is None and not check.premise}
    unasked = [
        Check(name=name)
        for name, kind in kinds.items()
        if kind.role in ("premise", "invariant") and name not in shipped
        if kind.promise is None or kind.promise in db.manifest.promises
        if kind.recorded or not db.manifest.recording
    ]
    measured: list[tuple[CheckKind, CheckResult]] = []
    for check in [*unasked, *named]:
        if check.sql is not None:
            measured.append(evaluate_users(db, check))
        elif check.name not in kinds:
            raise InputError(f"{db.path} asks for {check.name}, which this stormgpu does not know", "Upgrade stormgpu.")
        elif db.manifest.recording and not kinds[check.name].recorded:
            unfit = CheckResult(
                name=check.name, verdict="inconclusive", reason="it needs a run's plan, and this is a recording"
            )
            measured.append((msgspec.structs.replace(kinds[check.name], role="threshold"), unfit))
        elif kinds[check.name].role != "repeats":
            asked = check.premise or check.name in shipped
            kind = msgspec.structs.replace(kinds[check.name], role="premise") if check.premise else kinds[check.name]
            result, applies = evaluate(db, kind, check, named=asked)
            if applies or asked:
                measured.append((kind, result))
    if db.manifest.recording and all(kind.role == "premise" for kind, _ in measured):
        # Nothing happened, which is no pass.
        quiet = kinds["gpu_overcommit"]
        measured.append((quiet, evaluate(db, quiet, Check(name=quiet.name), named=False).result))
    broken = {result.name for kind, result in measured if kind.role == "premise" and result.verdict != "pass"}
    unmet = any(result.premise and result.verdict != "pass" for _, result in measured)
    for kind, result in measured:
        if result.verdict == "fail" and (cause := _turned_off(db, kind) or _saturated(db, kind)):
            result.doubt(cause)
            continue
        # A hole in the files can swallow the very event that would clear the scheduler, and nothing says where it is.
        if result.verdict == "fail" and (kind.certain or _clear_of_gaps(db, kind, result)) and not db.damaged:
            continue
        # With any doubt, a pass could hide a violation, and a fail could be our own doing.
        if kind.role == "premise":
            doubt = _gap(db, kind) if result.verdict == "pass" else None
        else:
            doubt = _doubt(db, kind, result, broken, cost) or (_UNMET if unmet and kind.role == "threshold" else None)
        if doubt := doubt or (db.unseen if result.verdict == "pass" else None):
            result.doubt(doubt)
    for _, result in measured:
        del result.rows[ROWS_KEPT:]
    order = ["premise", "invariant", "threshold"]
    return [result for _, result in sorted(measured, key=lambda pair: order.index(pair[0].role))]


class Throttling(NamedTuple):
    refusals: int
    # The longest that a job was kept out, or 0 if nothing points to throttling.
    held_s: float


def throttling(db: Database) -> Throttling:
    """API Priority and Fairness first queues requests without a word, and then refuses them with a 429."""
    refusals, slowest_s, held_s = db.sql.execute("""
        SELECT count(*) FILTER (status = 429), max(done_s - sent_s) FILTER (outcome = 'ok'), max(done_s - due_s)
        FROM requests
        WHERE verb = 'create'
    """).fetchall()[0]
    queued = db.manifest.cluster and (slowest_s or 0) > _QUEUED_S
    return Throttling(refusals, held_s if refusals or queued else 0)


def broken_invariant(path: Path) -> str | None:
    """One that is certainly broken, in a run that may still be going."""
    with open_database(path) as db:
        for name, kind in catalog().items():
            if (
                kind.certain
                and kind.promise in db.manifest.promises
                and not _turned_off(db, kind)
                and evaluate(db, kind, Check(name=name), named=False).result.violations
            ):
                return name
    return None


def _turned_off(db: Database, kind: CheckKind) -> str | None:
    off = db.manifest.cluster.turned_off if db.manifest.cluster else {}
    return next((f"it needs {off[feature]}, which is off" for feature in kind.needs if feature in off), None)


def _saturated(db: Database, kind: CheckKind) -> str | None:
    if kind.timed and db.manifest.saturated:
        return f"this machine's CPUs were {db.manifest.cpu_busy:.0%} busy, which may be all that this measures"
    return None


def _gap(db: Database, kind: CheckKind) -> str | None:
    gapped = sorted({gap.kind for gap in db.gaps_behind(kind.reads)})
    return f"the capture of {' and '.join(gapped)} has a gap" if gapped else None


def _clear_of_gaps(db: Database, kind: CheckKind, result: CheckResult) -> bool:
    """Days of recording always have a gap somewhere, which takes nothing from what was seen at other times."""
    if not (db.manifest.recording and kind.rows_stand_alone):
        return False
    gaps = db.gaps_behind(kind.reads)
    ends = ((row["from_s"], db.end_s if row["to_s"] is None else row["to_s"]) for row in result.rows)
    return any(all(until < start or since > end for _, since, until in gaps) for start, end in ends)


def _own_doing(kind: CheckKind, result: CheckResult, cost: Overhead | None) -> str | None:
    """Lag only lengthens a time. A shard's clock can be off either way."""
    timed = kind.role == "threshold" and kind.unit == "duration" and "GpuSample" not in kind.reads
    if not timed or result.measured is None or not cost:
        return None
    excess_s = result.measured - (result.limit or 0)
    if result.verdict == "fail" and 0 < excess_s <= cost.allowance_s:
        return f"stormgpu's own lag of up to {cost.allowance_s:.2f} s could be all that this is over its limit"
    if result.verdict == "pass" and kind.from_due and -excess_s < cost.clock_doubt_s:
        return f"a shard's clock could be off by {cost.clock_doubt_s:.2f} s, which is more than this is under its limit"
    return None


def _doubt(db: Database, kind: CheckKind, result: CheckResult, broken: set[str], cost: Overhead | None) -> str | None:
    if doubt := db.unclosed or _gap(db, kind):
        return doubt
    if result.verdict == "fail" and kind.from_due and (held_s := throttling(db).held_s):
        beyond = kind.unit == "duration" and (result.measured or 0) - held_s > (result.limit or 0)
        if not beyond and (kind.unit == "duration" or held_s > db.manifest.profile.watch_skew_s):
            return f"the API server throttled the load by up to {held_s:.1f} s, which may be all that this measures"
    if doubt := _own_doing(kind, result, cost):
        return doubt
    for premise, meaning in _PREMISES.items():
        if premise in broken:
            return meaning
    if kind.needs_faults or "phase" in result.options:
        missed = "FROM faults WHERE NOT landed AND kind = coalesce(?, kind)"
        if db.sql.execute(missed, [result.options.get("fault")]).fetchall():
            return "a fault did not land"
    return None
