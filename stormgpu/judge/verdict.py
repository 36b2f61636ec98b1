"""The verdict on one run, or on a folder of repeats."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from stormgpu.judge import determinism, history
from stormgpu.judge.checks import run_checks, throttling
from stormgpu.judge.database import Database, open_database
from stormgpu.judge.outline import outline
from stormgpu.judge.overhead import in_words, overhead
from stormgpu.judge.query import select
from stormgpu.judge.result import CheckResult, Result, numbered, overall
from stormgpu.judge.window import Window, clock
from stormgpu.rundir.directory import repeats_in
from stormgpu.spec.profile import Check


def judge(
    path: Path,
    extra: Sequence[Check] = (),
    window: Window | None = None,
    each: Callable[[Database, Result], None] = lambda db, result: None,
) -> dict[Path, Result]:
    """The result for `path`, and before it those of the repeats that it holds. `each` sees every run, still open."""
    repeats = repeats_in(path)
    results, histories = {}, []
    for folder in repeats or [path]:
        with open_database(folder, window) as db:
            profile = db.manifest.profile
            results[folder] = result = _judge_run(db, extra)
            if repeats:
                histories.append(determinism.history(db, result))
            elif profile.repeat == 1:
                result.checks = numbered([*result.checks, *determinism.compare([], profile)])
                result.verdict = overall(check.verdict for check in result.checks)
            each(db, result)
    if repeats:
        results[path] = _over_all(results, profile.repeat, determinism.compare(histories, profile))
    return results


def _judge_run(db: Database, extra: Sequence[Check]) -> Result:
    manifest, cost = db.manifest, overhead(db)
    checks = numbered(run_checks(db, extra, cost))
    [(real_s,)] = db.sql.execute("SELECT round(real_s, 3) FROM runs").fetchall()
    columns, faults = select(db.sql, "SELECT * EXCLUDE (targets, component, due_s, for_s) FROM faults", "faults")
    return Result(
        verdict=overall(check.verdict for check in checks),
        checks=checks,
        run=manifest.id,
        profile=manifest.profile.name,
        scheduler=manifest.scheduler,
        seed=manifest.seed,
        ended=manifest.ended or ("open" if manifest.recording else "killed"),
        duration_s=round(db.end_s - db.start_s, 3),
        real_s=real_s,
        window=[clock(manifest, db.start_s), clock(manifest, db.end_s)] if manifest.recording else None,
        error=manifest.error,
        simulated_nodes=manifest.simulated_nodes,
        context=manifest.cluster.site.context if manifest.cluster else None,
        faults=[dict(zip(columns, row, strict=True)) for row in faults],
        jobs=dict(db.sql.execute("SELECT state, count(*) FROM selected_jobs GROUP BY 1 ORDER BY 2 DESC, 1").fetchall()),
        tables=outline(db),
        overhead=cost,
        notes=[*manifest.notes, *history.in_words(db), *_notes(db), *([in_words(cost)] if cost else [])],
        unsupported=manifest.unsupported,
    )


def _notes(db: Database) -> list[str]:
    notes = []
    lag, retries = db.sql.execute(
        "SELECT max(sent_s - due_s) FILTER (attempt = 1), count_if(attempt > 1) FROM requests WHERE verb = 'create'"
    ).fetchall()[0]
    if lag and (lag >= 1 or retries):
        notes.append(
            f"Jobs were sent up to {lag:.1f} s late, with {retries:,} retries. Waits count from when they were due."
        )
    refusals, held_s = throttling(db)
    if held_s:
        how = f"throttled {refusals:,} requests with a 429" if refusals else "queued requests, or was slow or down"
        notes.append(f"The API server {how}, so jobs got in up to {held_s:.1f} s after they were due.")
    if simulated := [probe.name for probe in db.manifest.profile.probes if probe.service]:
        notes.append(f"The endpoint of {', '.join(simulated)} is simulated: it answers while replicas are Ready.")
    if db.manifest.why_real:
        notes.append(f"No time was skipped: {db.manifest.why_real}.")
    if db.manifest.aborted:
        notes.append(f"Aborted: {db.manifest.aborted}.")
    if db.manifest.saturated:
        notes.append(
            f"This machine's CPUs were {db.manifest.cpu_busy:.0%} busy, so waits and rates measure it as well "
            "as the scheduler."
        )
    shortened = [
        f"{name.replace('_', ' ')} {timer.seconds:g} s (stock {timer.stock_seconds:g} s)"
        for name, timer in db.manifest.timers.items()
        if timer.seconds < timer.stock_seconds
    ]
    if shortened and (db.manifest.planned_faults or "autoscaler_sync" in db.manifest.timers):
        notes.append(f"Shortened timers, so it reacts faster than a stock cluster: {', '.join(shortened)}.")
    return notes


def _over_all(results: dict[Path, Result], planned: int, across: list[CheckResult]) -> Result:
    """Each check stands once, at its worst."""
    worst: dict[str, tuple[tuple[int, float], CheckResult]] = {}
    for folder, result in results.items():
        for check in result.checks:
            value = (check.measured or 0) * (-1 if check.higher_is_better else 1)
            badness = ["pass", "inconclusive", "fail"].index(check.verdict), value
            if check.id not in worst or badness > worst[check.id][0]:
                reason = check.reason and f"{folder.name}: {check.reason}"
                worst[check.id] = badness, msgspec.structs.replace(check, reason=reason)
    checks = [*(check for _, check in worst.values()), *across]
    if len(results) < planned:
        reason = f"only {len(results)} of {planned} repeats were run"
        checks.insert(
            0, CheckResult(name="repeats_complete", verdict="inconclusive", examined=len(results), reason=reason)
        )
    last, real = list(results.values())[-1], [result.real_s for result in results.values()]
    return msgspec.structs.replace(
        last,
        verdict=overall(check.verdict for check in checks),
        checks=numbered(checks),
        duration_s=round(sum(result.duration_s for result in results.values()), 3),
        real_s=None if None in real else round(sum(filter(None, real)), 3),
        jobs={},
        faults=[],
        tables={},
        repeats=[folder.name for folder in results],
    )
