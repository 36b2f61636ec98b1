"""The small tables that sum up a run's sorts of GPU, classes, services, pipelines and probes."""

from typing import Any

from stormgpu.judge.database import Database

_SERVICES = """
    WITH last AS (
        SELECT service, unnest(arg_max({wanted: wanted, running: running, starting: starting, pending: pending,
            restarts: restarts}, from_s)), max(running) AS most_running
        FROM replicas
        GROUP BY service
    )
    FROM last LEFT JOIN (
        SELECT service, max(seconds) FILTER (scaled_s IS NOT NULL) AS slowest_scaling_s,
            count(*) - count(scaled_s) AS unmet_steps
        FROM scalings
        GROUP BY service
    ) USING (service)
    ORDER BY service
"""
_PIPELINES = """
    SELECT load AS last_stage, count(*) AS pipelines, count(finished_s) AS succeeded,
        quantile_disc(end_to_end_s, 0.5) FILTER (finished_s IS NOT NULL) AS end_to_end_p50_s,
        max(end_to_end_s) FILTER (finished_s IS NOT NULL) AS end_to_end_max_s
    FROM pipelines
    GROUP BY load
    ORDER BY load
"""
_PATH = """
    SELECT * EXCLUDE (pipeline) FROM critical_path
    WHERE pipeline = (SELECT arg_max(pipeline, (end_to_end_s, pipeline)) FROM pipelines)
    ORDER BY step
"""
_OTHER_GPUS = """
    SELECT 1 FROM node_offers WHERE resource <> gpu() AND quantity > 0
        AND regexp_matches(resource, getvariable('gpu_sorts'))
    UNION ALL SELECT 1 FROM gpu_parts WHERE NOT whole
    LIMIT 1
"""
_REPLAYED = """
    SELECT tenant, count(*) AS jobs, quantile_disc(site_wait_s, 0.5) AS recorded_p50_s,
        quantile_disc(replay_wait_s, 0.5) AS replayed_p50_s, quantile_disc(site_wait_s, 0.95) AS recorded_p95_s,
        quantile_disc(replay_wait_s, 0.95) AS replayed_p95_s, count_if(NOT started)::BIGINT AS never_started_here
    FROM history_waits
    GROUP BY tenant
    ORDER BY jobs DESC, tenant
    LIMIT 20
"""
_PROBES = """
    SELECT probe, phase, count(*) AS requests, count_if(outcome NOT IN ('ok', 'unfinished'))::BIGINT AS failed,
        quantile_disc(latency_s, 0.5) FILTER (outcome = 'ok') AS ok_p50_s,
        quantile_disc(latency_s, 0.99) FILTER (outcome = 'ok') AS ok_p99_s
    FROM probes
    GROUP BY probe, phase
    ORDER BY probe, min(due_s)
"""


def outline(db: Database) -> dict[str, list[dict[str, Any]]]:
    """By title."""
    profile = db.manifest.profile
    staged = any(load.after or load.after_each for load in profile.load)
    queries = {
        "Sorts of GPU": db.rows(_OTHER_GPUS) and "SELECT * EXCLUDE (held_s) FROM accelerators",
        "Recorded and replayed waits": any(load.trace for load in profile.load) and _REPLAYED,
        "Classes": profile.classes and "FROM classes",
        "Services at the end": profile.services and _SERVICES,
        "Pipelines": staged and _PIPELINES,
        "Critical path of the slowest pipeline": staged and _PATH,
        "Probes": profile.probes and _PROBES,
    }
    return {title: rows for title, query in queries.items() if isinstance(query, str) and (rows := db.rows(query))}
