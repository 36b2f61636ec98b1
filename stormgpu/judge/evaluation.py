"""Runs one check's SQL, and accounts for each subject that it names."""

import contextlib
import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb
import msgspec

from stormgpu.errors import InputError
from stormgpu.judge.database import Database
from stormgpu.judge.definitions import define, statements
from stormgpu.judge.evidence import empty_view
from stormgpu.judge.query import select
from stormgpu.judge.result import CheckResult, ReasonCount, SetAside
from stormgpu.spec.catalog import CheckKind
from stormgpu.spec.limits import QUERY_S
from stormgpu.spec.profile import Check

ROWS_KEPT = 20
NOTHING = "there was nothing to examine"
_SUMMARY = define("FROM summary")
_BATCH_ROWS = 10_000

Row = dict[str, Any]


class Evaluated(NamedTuple):
    result: CheckResult
    # Whether the run gave the check a subject.
    applies: bool


def _rows(answer: duckdb.DuckDBPyRelation) -> Iterator[Row]:
    return itertools.chain.from_iterable(batch.to_pylist() for batch in answer.to_arrow_reader(_BATCH_ROWS))


def _account(result: CheckResult, rows: Iterator[Row], most: int | None) -> None:
    """A row is a violation, unless it gives a reason as `excused` or `unjudged`. Its first column is its subject."""
    subjects: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in rows:
        reasons = {status: row.pop(status, None) for status in ("excused", "unjudged")}
        if found := next(((status, str(reason)) for status, reason in reasons.items() if reason), None):
            subjects[found][str(next(iter(row.values()), ""))] = None
        else:
            result.violations += 1
            if most is None or len(result.rows) < most:
                result.rows.append(row)
    for (status, reason), names in sorted(subjects.items(), key=lambda each: (-len(each[1]), each[0])):
        (result.excused if status == "excused" else result.unjudged).append(ReasonCount(reason, len(names)))
        result.set_aside.append(SetAside(status, reason, list(names)[:ROWS_KEPT]))


def _decide(result: CheckResult, kind: CheckKind) -> None:
    if result.violations:
        result.verdict, result.reason = "inconclusive" if kind.role == "premise" else "fail", kind.violation
    elif result.unjudged:
        first, count = result.unjudged[0], sum(each.count for each in result.unjudged)
        result.verdict, result.reason = "inconclusive", f"{count:,} could not be judged: {first.reason}"
    elif result.measured is None or not result.examined:
        result.verdict, result.reason = "inconclusive", NOTHING


def evaluate(db: Database, kind: CheckKind, check: Check, *, named: bool) -> Evaluated:
    """A shipped check. Its `summary` says what was examined, and its last statement gives the rows."""
    db.set(
        options=msgspec.json.encode(check.options).decode(), stat=check.stat or "max", limit=check.limit, named=named
    )
    own, query = statements(kind.sql)
    result = CheckResult(
        name=kind.name,
        verdict="pass",
        unit=kind.unit,
        higher_is_better=kind.higher_is_better,
        options=check.options,
        premise=check.premise,
    )
    try:
        with db.sql.beside(own) as run:
            [summary] = _rows(run(_SUMMARY))
            applies = bool(summary.get("applies", True))
            if (applies or named) and summary.get("suspects", True):
                _account(result, _rows(run(query)), None if kind.rows_stand_alone else ROWS_KEPT)
    finally:
        db.set(options="{}")
    value = summary.get("measured", result.violations)
    result.measured = None if value is None else round(float(value), 6)
    result.limit, result.examined = summary.get("limit", check.limit or 0), int(summary["examined"] or 0)
    result.stat, result.reason = check.stat or ("max" if "limit" in summary else None), summary.get("note") or ""
    if summary.get("excused"):
        result.excused.append(ReasonCount(summary["excuse"], int(summary["excused"])))
    if doubt := None if result.violations else summary.get("doubt"):
        result.unjudged.append(ReasonCount(doubt, int(summary.get("doubted") or result.examined or 1)))
    _decide(result, kind)
    if doubt and not summary.get("doubted"):
        result.reason = doubt
    return Evaluated(result, applies)


@contextlib.contextmanager
def _time_limit(db: Database, name: str) -> Iterator[None]:
    """A run directory brings its own checks, which anyone may have written."""
    [(events,)] = db.sql.execute("SELECT getvariable('event_count')").fetchall()
    limit_s, over = QUERY_S + events / 5000, threading.Event()
    began = time.monotonic()

    def keep_interrupting() -> None:
        over.wait(limit_s)
        while not over.wait(0.1):
            db.sql.interrupt()

    (watchdog := threading.Thread(target=keep_interrupting)).start()
    try:
        yield
    except (InputError, RuntimeError) as error:
        if time.monotonic() - began < limit_s:
            raise
        raise InputError(f"{name}.sql: no answer within the limit of {limit_s:.0f} s", "Simplify it.") from error
    finally:
        over.set()
        watchdog.join()


def evaluate_users(db: Database, check: Check) -> tuple[CheckKind, CheckResult]:
    """We cannot tell what it reads, so every gap touches it, and the jobs are what it examined."""
    assert check.sql is not None
    kind = CheckKind(
        name=check.name,
        sql=check.sql,
        summary="",
        violation=f"the query returned rows{f': {said}' if (said := check.comment) else ''}",
        role="premise" if check.premise else "threshold",
        reads=[*db.manifest.watched, *(["GpuSample"] if "gpu_" in check.sql.lower() else [])],
    )
    result = CheckResult(name=check.name, verdict="pass", limit=0, premise=check.premise)
    with _time_limit(db, check.name):
        columns, rows = select(db.sql, check.sql, f"{check.name}.sql", alone=True)
        _account(result, (dict(zip(columns, row, strict=True)) for row in rows), ROWS_KEPT)
    result.measured = result.violations
    result.examined = db.sql.execute("SELECT count(submitted_s) FROM jobs").fetchall()[0][0]
    _decide(result, kind)
    if result.verdict == "pass" and (view := empty_view(db, check.sql)):
        result.doubt(f"the view {view} is empty; if that is as it should be, add the line `-- may be empty: {view}`")
    return kind, result
