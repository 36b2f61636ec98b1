"""The figures by which runs are compared, and the settings in which they can differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from stormgpu.judge.database import Database
from stormgpu.spec.catalog import Unit


class Measure(NamedTuple):
    unit: Unit
    higher_is_better: bool
    # A difference below this is too small to matter, whatever share it is.
    floor: float
    sql: str


_FIRST_WAITS = "FROM selected_waits WHERE first"
MEASURES = {
    "wait p50": Measure("duration", False, 0.25, f"SELECT quantile_disc(wait_s, 0.5) {_FIRST_WAITS}"),
    "wait p95": Measure("duration", False, 0.5, f"SELECT quantile_disc(wait_s, 0.95) {_FIRST_WAITS}"),
    "longest wait": Measure("duration", False, 1, "SELECT max(wait_s) FROM selected_waits"),
    "jobs started a second": Measure(
        "rate",
        True,
        0,
        """SELECT count(*) FILTER (started_s > start_s())
            / greatest(1, max(coalesce(started_s, finished_s, end_s())) - greatest(start_s(), min(due_s)))
        FROM selected_jobs HAVING count(*) > 0""",
    ),
    "jobs never started": Measure("count", False, 0.5, "SELECT count(*) - count(started_s) FROM selected_jobs"),
    "jobs failed": Measure("count", False, 0.5, "SELECT count(*) FROM selected_jobs WHERE state = 'failed'"),
    # Their waits and recoveries are only lower bounds.
    "jobs never resumed": Measure(
        "count", False, 0.5, "SELECT count(*) FROM selected_waits WHERE NOT first AND to_s IS NULL"
    ),
    "preemptions": Measure("count", False, 1, "SELECT sum(preemptions) FROM selected_jobs"),
    "slowest recovery": Measure("duration", False, 1, "SELECT max(recovery_s) FROM recoveries"),
}


def measured(db: Database) -> dict[str, float]:
    values = {name: db.sql.execute(measure.sql).fetchone() for name, measure in MEASURES.items()}
    return {name: float(row[0]) for name, row in values.items() if row and row[0] is not None}


def settings(db: Database) -> dict[str, str]:
    """Flat, by dotted key. What differs from run to run by nature is left out."""
    manifest = db.manifest
    profile = msgspec.to_builtins(manifest.profile)
    for key in ("origins", "written", "repeat", "description", "name"):
        del profile[key]
    where = {"context": manifest.cluster.site if manifest.cluster else None, "stormgpu": manifest.stormgpu}
    return dict(_flat(profile | msgspec.to_builtins(where | {"components": manifest.components}), ""))


def _flat(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list | tuple) and any(isinstance(each, dict) for each in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{path}.{key}" if path else str(key))
    elif value not in (None, [], ()):
        yield path, value if isinstance(value, str) else msgspec.json.encode(value).decode()
