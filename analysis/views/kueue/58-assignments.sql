-- Topology-aware scheduling.
-- A domain's name is a prefix, a root and a suffix, unless all domains of the slice have the same.
CREATE OR REPLACE VIEW _assignments AS
WITH slices AS (
    SELECT uid, rv, charged // pods AS gpus_each, len(t.levels) AS level, unnest(t.slices) AS s
    FROM (
        SELECT *, from_json(topology, '{"levels": ["VARCHAR"], "slices": [{"domainCount": "BIGINT",
            "valuesPerLevel": [{"universal": "VARCHAR",
                "individual": {"prefix": "VARCHAR", "suffix": "VARCHAR", "roots": ["VARCHAR"]}}],
            "podCounts": {"universal": "BIGINT", "individual": ["BIGINT"]}}]}') AS t
        FROM _workload_events
        WHERE charged = gpus AND gpus > 0 AND evicted IS NULL
    )
    WHERE t.levels[-1] = 'kubernetes.io/hostname'
),
shares AS (
    SELECT uid, rv, coalesce(v.universal,
        concat(v.individual.prefix, v.individual.roots[i], v.individual.suffix)) AS node,
        gpus_each * coalesce(s.podCounts.universal, s.podCounts.individual[i]) AS gpus
    FROM (SELECT *, s.valuesPerLevel[level] AS v, unnest(range(1, s.domainCount + 1)) AS i FROM slices)
),
versions AS (
    SELECT uid, rv, any_value(job) AS job, min(t_s) AS t_s, lead(rv) OVER (PARTITION BY uid ORDER BY rv) AS next_rv
    FROM _workload_events
    GROUP BY uid, rv
),
steps AS (
    SELECT node, job, t_s, unnest([rv, next_rv]) AS at_rv, unnest([gpus, -gpus]) AS step
    FROM shares JOIN versions USING (uid, rv)
)
SELECT any_value(job) AS job, node, max(t_s) AS t_s,
    CAST(sum(sum(step)) OVER (PARTITION BY node ORDER BY at_rv) AS BIGINT) AS gpus
FROM steps
WHERE at_rv IS NOT NULL
GROUP BY node, at_rv
QUALIFY sum(step) > 0;
