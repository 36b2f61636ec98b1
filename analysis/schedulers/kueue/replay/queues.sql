-- ClusterQueues and Cohorts, each as it first stood, with the GPUs of all its flavors together.
WITH settings AS (
    SELECT kind, name, arg_min(CAST(object AS JSON), t_s) AS o
    FROM _capture_events
    WHERE kind IN ('ClusterQueue', 'Cohort')
    GROUP BY ALL
)
SELECT name, kind = 'Cohort' AS is_cohort, substr(q.parent, len('Cohort ') + 1) AS parent, strict,
    coalesce(list_sum([s.nominal FOR s IN shares]), 0)::BIGINT AS quota,
    CASE WHEN q.parent IS NULL THEN CASE WHEN NOT is_cohort THEN 0 END
        WHEN list_bool_and([s.borrow IS NOT NULL FOR s IN shares]) THEN list_sum([s.borrow FOR s IN shares])
    END::BIGINT AS borrow,
    CASE WHEN q.parent IS NULL THEN CASE WHEN NOT is_cohort THEN 0 END
        WHEN list_bool_or([s.lend IS NOT NULL FOR s IN shares])
            THEN list_sum([coalesce(s.lend, s.nominal) FOR s IN shares])
    END::BIGINT AS lend,
    -- Kueue reports a share only where fair sharing is on.
    CASE WHEN json_exists(o, '$.status.fairSharing')
        THEN greatest(1, round(coalesce(_quantity(o ->> '$.spec.fairSharing.weight'), 1)))::BIGINT
    END AS weight,
    within_queue, o ->> '$.spec.preemption.reclaimWithinCohort' AS reclaim,
    o ->> '$.spec.preemption.borrowWithinCohort.policy' AS while_borrowing
FROM (SELECT * REPLACE ([s FOR s IN shares IF s.resource = gpu()] AS shares) FROM _kueue_members) q
    JOIN settings USING (kind, name)
WHERE t_s <= getvariable('until_s') AND (is_cohort OR len(shares) > 0)
QUALIFY row_number() OVER (PARTITION BY kind, name ORDER BY rv) = 1
ORDER BY is_cohort, name;
