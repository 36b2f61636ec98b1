"""The figures by which runs are compared, for all jobs and for each tenant, load, priority, service and probe."""

from typing import NamedTuple

from stormgpu.judge.database import Database
from stormgpu.spec.catalog import Unit

ALL = "all jobs"
# How the name begins of a group that must not lose unnoticed. A load or a priority only cuts the same jobs anew.
PARTIES = "tenant ", "service ", "probe "
# By group of jobs and then by figure, a value for each run.
Samples = dict[str, dict[str, list[float]]]


class Measure(NamedTuple):
    unit: Unit
    higher_is_better: bool
    # A difference below this is too small to matter, whatever share it is.
    floor: float
    # Over `_JOBS`, or a query of its own that gives whose figure it is, and the value.
    sql: str


_FOR = "(coalesce(to_s, end_s()) - from_s)"
_ANSWERED = "FROM probes WHERE outcome <> 'unfinished' GROUP BY probe"
MEASURES = {
    "wait p50": Measure("duration", False, 0.25, "quantile_disc(first_s, 0.5)"),
    "wait p95": Measure("duration", False, 0.5, "quantile_disc(first_s, 0.95)"),
    "mean wait": Measure("duration", False, 0.25, "avg(total_s)"),
    "longest wait": Measure("duration", False, 1, "max(longest_s)"),
    "jobs never started": Measure("count", False, 0.5, "count(*) - count(started_s)"),
    "jobs failed": Measure("count", False, 0.5, "count_if(state = 'failed')"),
    # Their waits and recoveries are only lower bounds.
    "jobs never resumed": Measure("count", False, 0.5, "count(*) FILTER (stranded)"),
    "preemptions": Measure("count", False, 0.5, "sum(preemptions)"),
    "goodput": Measure("share", True, 0.02, "sum(good_gpu_s) / sum(held_gpu_s) FILTER (good_gpu_s IS NOT NULL)"),
    "slowest recovery": Measure("duration", False, 1, f"SELECT '{ALL}', max(recovery_s) FROM recoveries"),
    "replicas running": Measure(
        "count",
        True,
        0.25,
        f"""SELECT 'service ' || service, sum(running * {_FOR}) / sum({_FOR})
        FROM replicas GROUP BY service""",
    ),
    "demand met": Measure(
        "share",
        True,
        0.02,
        f"""SELECT 'service ' || service,
        sum(least(running, needed) * {_FOR}) / nullif(sum(needed * {_FOR}), 0) FROM replicas GROUP BY service""",
    ),
    "latency p95": Measure(
        "duration", False, 0.05, f"SELECT 'probe ' || probe, quantile_disc(latency_s, 0.95) {_ANSWERED}"
    ),
    "requests failed": Measure(
        "share", False, 0.005, f"SELECT 'probe ' || probe, avg((outcome <> 'ok')::INT) {_ANSWERED}"
    ),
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
    apart = {name: each.sql for name, each in MEASURES.items() if each.sql.startswith("SELECT")}
    columns = ", ".join(f'{each.sql} AS "{name}"' for name, each in MEASURES.items() if name not in apart)
    rows = db.rows(f"SELECT who, {columns} FROM ({_JOBS}) WHERE who IS NOT NULL GROUP BY who ORDER BY min(nth), who")
    rows += [{"who": who, name: value} for name, sql in apart.items() for who, value in db.sql.execute(sql).fetchall()]
    for row in rows:
        figures = samples.setdefault(row.pop("who"), {})
        for name, value in row.items():
            if value is not None:
                figures.setdefault(name, []).append(float(value))
