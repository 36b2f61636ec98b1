"""What the report's charts show. Time is cut into buckets, so their size does not grow with the run's."""

import itertools
import math
from collections import defaultdict
from typing import Any

from stormgpu.judge.database import Database
from stormgpu.report.words import WORTH_EXPLAINING_S

_BUCKETS = 300
_TENANTS = 7
_NODE_ROWS = 96
_RECOVERIES = 25
_SHADES = 200
# Of each tenant, the jobs whose waits are explained. Each costs a look at every node.
_EXPLAINED, _FEWEST_EXPLAINED, _NODE_LOOKS = 200, 20, 20_000


class Series:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._width = max(db.end_s - db.start_s, 0.001) / _BUCKETS
        db.set(bucket_s=self._width)
        ranked = db.rows("SELECT tenant FROM tenant_usage ORDER BY gpu_hours DESC, jobs DESC, tenant")
        self._tenants = [row["tenant"] for row in ranked[:_TENANTS]]
        db.set(shown_tenants=self._tenants)

    def all(self) -> dict[str, Any]:
        db = self._db
        tenant = (
            "CASE WHEN list_contains(getvariable('shown_tenants')::VARCHAR[], tenant) THEN tenant ELSE '(the rest)' END"
        )
        usable = (
            "FROM node_states JOIN (SELECT node FROM nodes WHERE selected) USING (node) WHERE ready AND schedulable"
        )
        quotas = (
            "FROM quotas WHERE quota IS NOT NULL AND list_contains(getvariable('shown_tenants')::VARCHAR[], tenant)"
        )
        selected = "node IN (SELECT node FROM nodes WHERE selected)"
        return {
            "range": [db.start_s, db.end_s],
            # Of a recording, the axis shows the clock.
            "origin": db.manifest.started_at if db.manifest.recording else None,
            "t": [round(db.start_s + (index + 0.5) * self._width, 3) for index in range(_BUCKETS)],
            "tenants": [*self._tenants, "(the rest)"],
            "allocated": self._means(f"SELECT {tenant}, from_s, to_s, gpus FROM _holdings WHERE {selected}"),
            "capacity": self._means(f"SELECT '', from_s, to_s, gpus {usable}").get(""),
            "quotas": self._means(f"SELECT tenant, from_s, to_s, quota {quotas}"),
            "waiting": self._means(f"SELECT {tenant}, from_s, to_s, 1 FROM tenant_waits"),
            "rates": self._rates(),
            "replicas": self._replicas(),
            "probes": self._probes(),
            "nodes": self._nodes(),
            "utilization": self._utilization(),
            "waits": self._waits(tenant),
            "causes": self._causes(tenant),
            "recoveries": db.rows(f"FROM recoveries ORDER BY recovery_s DESC, job LIMIT {_RECOVERIES}"),
            "faults": db.rows(f"""SELECT id AS name, injected_s AS from_s, least(restored_s, end_s()) AS to_s
                FROM faults WHERE injected_s IS NOT NULL ORDER BY from_s LIMIT {_SHADES}"""),
            "gaps": self._gaps(),
        }

    def _means(self, stretches: str) -> dict[str, list[float]]:
        """For each key, the mean level in each bucket. `stretches` gives a key, from, to and an amount."""
        rows = self._db.sql.execute(f"""
            SELECT key, bucket, sum(step), sum(step * (bucket + 1 - place))
            FROM (
                SELECT *, least(floor(place), {_BUCKETS})::INT AS bucket
                FROM (
                    SELECT key, unnest([amount, -amount]) AS step,
                        (greatest(start_s(), unnest([a, coalesce(b, end_s())])) - start_s())
                            / getvariable('bucket_s') AS place
                    FROM ({stretches}) stretches(key, a, b, amount)
                )
            )
            WHERE bucket < {_BUCKETS}
            GROUP BY ALL
        """).fetchall()
        whole: dict[str, list[float]] = defaultdict(lambda: [0.0] * _BUCKETS)
        part: dict[str, list[float]] = defaultdict(lambda: [0.0] * _BUCKETS)
        for key, bucket, step, within in rows:
            whole[key][bucket], part[key][bucket] = float(step), float(within)
        return {
            key: [
                round(before + own, 2) + 0.0
                for before, own in zip(itertools.accumulate([0, *whole[key]]), part[key], strict=False)
            ]
            for key in sorted(whole)
        }

    def _rates(self) -> dict[str, Any]:
        """Over at least a second, or single jobs would show as spikes."""
        width = max(1.0, self._width * 3)
        count = max(1, math.ceil((self._db.end_s - self._db.start_s) / width))
        rates = {name: [0.0] * count for name in ("offered", "accepted", "started")}
        for name, column in zip(rates, ("due_s", "submitted_s", "started_s"), strict=True):
            early = "start_s() + is_recording()::INT * 1e-9"
            query = f"""SELECT least(floor(({column} - start_s()) / ?), ?)::INT, count(*) FROM selected_jobs
                WHERE {column} >= {early} AND {column} <= end_s() GROUP BY ALL"""
            for bucket, jobs in self._db.sql.execute(query, [width, count - 1]).fetchall():
                rates[name][bucket] = round(jobs / width, 4)
        return {"t": [round(self._db.start_s + (index + 0.5) * width, 3) for index in range(count)], "lines": rates}

    def _replicas(self) -> dict[str, list[list[float]]]:
        """By service, those wanted and those running."""
        if not self._db.manifest.profile.services:
            return {}
        wanted, running = (
            self._means(f"SELECT service, from_s, to_s, {n} FROM replicas") for n in ("wanted", "running")
        )
        return {name: [wanted[name], running[name]] for name in list(wanted)[:_TENANTS]}

    def _probes(self) -> list[dict[str, Any]]:
        if not self._db.manifest.profile.probes:
            return []
        return self._db.rows(f"""
            SELECT probe, list(t ORDER BY t) AS t, list(seconds ORDER BY t) AS seconds,
                list(failed ORDER BY t) AS failed
            FROM (
                SELECT probe, round(avg(due_s), 3) AS t, round(max(latency_s), 4) AS seconds,
                    bool_or(outcome NOT IN ('ok', 'unfinished')) AS failed
                FROM probes
                GROUP BY probe, floor(due_s / getvariable('bucket_s'))
            )
            GROUP BY probe
            ORDER BY probe
            LIMIT {_TENANTS}
        """)

    def _nodes(self) -> dict[str, Any]:
        """Beyond some number, neighbours share a row."""
        self._db.sql.execute(f"""
            CREATE OR REPLACE TEMP TABLE _node_rows AS
            SELECT node, gpus, ntile({_NODE_ROWS}) OVER (ORDER BY pool, len(node), node) AS nth,
                row_number() OVER (ORDER BY pool, len(node), node) AS place
            FROM nodes WHERE gpus > 0 AND selected
        """)
        held = self._means("SELECT nth::VARCHAR, from_s, to_s, h.gpus FROM _holdings h JOIN _node_rows USING (node)")
        up = self._means(
            "SELECT nth::VARCHAR, from_s, to_s, 1 FROM node_states JOIN _node_rows USING (node) WHERE ready"
        )
        names, shares = [], []
        for row in self._db.rows("""
            SELECT nth::VARCHAR AS key, arg_min(node, place) AS name, count(*) AS nodes, sum(gpus) AS gpus
            FROM _node_rows GROUP BY nth ORDER BY nth
        """):
            names.append(row["name"] + (f" +{row['nodes'] - 1}" if row["nodes"] > 1 else ""))
            levels = zip(held.get(row["key"], [0.0] * _BUCKETS), up.get(row["key"], [0.0] * _BUCKETS), strict=True)
            shares.append([round(100 * gpus / int(row["gpus"])) if ready >= 0.5 else None for gpus, ready in levels])
        return {"names": names, "shares": shares}

    def _utilization(self) -> list[dict[str, Any]]:
        return self._db.rows("""
            SELECT source, list(t ORDER BY t) AS t, list(percent ORDER BY t) AS percent
            FROM (
                SELECT source, round(avg(t_s), 3) AS t, round(sum(total) / sum(gpus), 1) AS percent
                FROM (
                    -- A sample after skipped time counts for each second that it stands for.
                    SELECT source, t_s - unnest(range(1 + floor(coalesce(steady, 0))::BIGINT)) AS t_s, total, gpus
                    FROM (
                        SELECT source, t_s, steady, sum(utilization) AS total, count(utilization) AS gpus
                        FROM _stored_gpu_samples
                        WHERE parent_uuid IS NULL
                        GROUP BY ALL
                    )
                )
                WHERE _within(t_s) AND t_s <= end_s()
                GROUP BY source, floor((t_s - start_s()) / getvariable('bucket_s'))
            )
            GROUP BY source
            ORDER BY source
        """)

    def _waits(self, tenant: str) -> list[dict[str, Any]]:
        points = [round(each / 100, 2) for each in range(100)] + [0.995, 0.999, 1.0]
        return self._db.rows(f"""
            SELECT {tenant} AS name, count(*) AS jobs, count(*) FILTER (to_s IS NULL) AS unended,
                quantile_disc(round(wait_s, 3), {points}) AS seconds,
                {[round(100 * each, 1) for each in points]}::DOUBLE[] AS percent
            FROM (SELECT * REPLACE (coalesce(tenant, '(others)') AS tenant) FROM selected_waits)
            WHERE first
            GROUP BY ALL
            ORDER BY name
        """)

    def _causes(self, tenant: str) -> list[dict[str, Any]]:
        """Where a tenant has many jobs that waited, a sample of them stands for all."""
        db = self._db
        [(nodes,)] = db.sql.execute("SELECT count(*) FROM nodes").fetchall()
        most = max(_FEWEST_EXPLAINED, min(_EXPLAINED, _NODE_LOOKS // (1 + nodes * len(self._tenants))))
        groups = db.rows(f"""
            SELECT {tenant} AS name, count(*) AS jobs, sum(seconds) AS seconds,
                list(job ORDER BY hash(job))[:{most}] AS sample
            FROM (
                SELECT job, tenant, sum(to_s - from_s) AS seconds FROM tenant_waits
                GROUP BY ALL
                HAVING seconds >= {WORTH_EXPLAINING_S}
            )
            GROUP BY ALL
            ORDER BY name
        """)
        db.set(explained=[job for each in groups for job in each["sample"]])
        for each in groups:
            query = "SELECT cause, sum(to_s - from_s) FROM _wait_findings WHERE list_contains(?, job) GROUP BY cause"
            found = dict(db.sql.execute(query, [each["sample"]]).fetchall())
            each["sample"] = len(each["sample"])
            each["shares"] = {cause: round(100 * seconds / sum(found.values()), 1) for cause, seconds in found.items()}
        return groups

    def _gaps(self) -> list[dict[str, Any]]:
        merged: list[dict[str, Any]] = []
        for gap in self._db.rows("SELECT from_s, coalesce(to_s, end_s()) AS to_s FROM gaps ORDER BY from_s"):
            if merged and gap["from_s"] <= merged[-1]["to_s"] + self._width:
                merged[-1]["to_s"] = max(merged[-1]["to_s"], gap["to_s"])
            else:
                merged.append({"name": "capture gap", **gap})
        return merged
