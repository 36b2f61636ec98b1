-- A domain's name is a prefix, a root and a suffix, unless all domains of the slice have the same.
WITH slices AS (
    SELECT * EXCLUDE (t), len(t.levels) AS level, unnest(t.slices) AS part
    FROM (
        SELECT job, t_s, rv, next_s, next_rv,
            -- It is not said from which nodes reclaimed pods are gone.
            CASE WHEN active AND evicted IS NULL AND _kueue_pods_charged(s, reclaimable) = s.count
                THEN coalesce(_quantity(s.resourceUsage[gpu()]) / s.count, 0) ELSE 0
            END AS gpus_each,
            from_json(s.topologyAssignment, '{"levels": ["VARCHAR"], "slices": [{"domainCount": "BIGINT",
                "valuesPerLevel": [{"universal": "VARCHAR",
                    "individual": {"prefix": "VARCHAR", "suffix": "VARCHAR", "roots": ["VARCHAR"]}}],
                "podCounts": {"universal": "BIGINT", "individual": ["BIGINT"]}}]}') AS t
        FROM (SELECT *, unnest(sets) AS s FROM _kueue_workloads WHERE reserved)
    )
    WHERE t.levels[-1] = 'kubernetes.io/hostname'
)
SELECT job, coalesce(v.universal, concat(v.individual.prefix, v.individual.roots[i], v.individual.suffix)) AS node,
    t_s AS from_s, next_s AS to_s, rv AS from_rv, next_rv AS until_rv,
    gpus_each * coalesce(part.podCounts.universal, part.podCounts.individual[i]) AS gpus
FROM (SELECT *, part.valuesPerLevel[level] AS v, unnest(range(1, part.domainCount + 1)) AS i FROM slices);
