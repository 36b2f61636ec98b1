"""The figures by which runs are compared, for all jobs and for each tenant, load and priority."""

from typing import NamedTuple

from stormgpu.judge.database import Database
from stormgpu.spec.catalog import Unit

ALL = "all jobs"
# By group of jobs and then by figure, a value for each run.
Samples = dict[str, dict[str, list[float]]]


class Measure(NamedTuple):
    unit: Unit
    higher_is_better: bool
    # A difference below this is too small to matter, whatever share it is.
    floor: float
    # Over `_JOBS`, or a query of its own for a figure that only a whole run has.
    sql: str


MEASURES = {
    "wait p50": Measure("duration", False, 0.25, "quantile_disc(first_s, 0.5)"),
    "wait p95": Measure("duration", False, 0.5, "quantile_disc(first_s, 0.95)"),
    "mean wait": Measure("duration", False, 0.25, "avg(total_s)"),
    "longest wait": Measure("duration", False, 1, "max(longest_s)"),
    "jobs started a second": Measure(
        "rate",
        True,
        0,
        """SELECT count(*) FILTER (started_s > start_s())
            / greatest(1, max(coalesce(started_s, finished_s, end_s())) - greatest(start_s(), min(due_s)))
        FROM selected_jobs HAVING count(*) > 0""",
    ),
    "jobs never started": Measure("count", False, 0.5, "count(*) - count(started_s)"),
    "jobs failed": Measure("count", False, 0.5, "count_if(state = 'failed')"),
    # Their waits and recoveries are only lower bounds.
    "jobs never resumed": Measure("count", False, 0.5, "count(*) FILTER (stranded)"),
    "preemptions": Measure("count", False, 1, "sum(preemptions)"),
    "goodput": Measure("share", True, 0.02, "sum(good_gpu_s) / sum(held_gpu_s) FILTER (good_gpu_s IS NOT NULL)"),
    "slowest recovery": Measure("duration", False, 1, "SELECT max(recovery_s) FROM recoveries"),
}
_JOBS = f"""
    SELECT *, unnest([
        '{ALL}', 'tenant ' || tenant, 'load ' || load, coalesce('priority ' || priority, 'jobs with no priority')
    ]) AS who, unnest(range(4)) AS nth
    FROM selected_jobs
    LEFT JOIN (
        SELECT job, max(wait_s) FILTER (first) AS first_s, sum(wait_s) AS total_s, max(wait_s) AS longest_s,
            bool_or(NOT first AND to_s IS NULL) AS stranded
        FROM waits
        GROUP BY job
    ) USING (job)
    LEFT JOIN job_goodput USING (job)
"""


def measure(db: Database, samples: Samples) -> None:
    """Adds this run's values."""
    whole = {name: each.sql for name, each in MEASURES.items() if each.sql.startswith("SELECT")}
    columns = ", ".join(f'{each.sql} AS "{name}"' for name, each in MEASURES.items() if name not in whole)
    rows = db.rows(f"SELECT who, {columns} FROM ({_JOBS}) WHERE who IS NOT NULL GROUP BY who ORDER BY min(nth), who")
    rows.append({"who": ALL} | {name: (db.sql.execute(sql).fetchone() or [None])[0] for name, sql in whole.items()})
    for row in rows:
        figures = samples.setdefault(row.pop("who"), {})
        for name, value in row.items():
            if value is not None:
                figures.setdefault(name, []).append(float(value))
