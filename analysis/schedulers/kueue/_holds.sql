WITH versions AS (
    SELECT job, t_s AS from_s, coalesce(next_s, vanished_s, 'inf') AS to_s, w.active, w.reserved, w.lined_up, w.evicted,
        w.waiting, [c FOR c IN w.checks IF c.state <> 'Ready' AND (w.reserved OR c.state <> 'Pending')][1] AS unready,
        coalesce('ClusterQueue ' || l.queue, 'LocalQueue ' || w.local_queue) AS queue
    FROM _kueue_workloads w JOIN (SELECT uid, queue FROM _kueue_last) l USING (uid)
    WHERE NOT w.over AND (NOT w.admitted OR w.evicted IS NOT NULL)
)
SELECT job, from_s, to_s, found[1] AS cause, found[2] AS detail, found[3] AS holder,
    CASE WHEN cause = 'quota' THEN queue END AS quota,
    nullif(regexp_extract(CASE WHEN cause = 'quota' THEN waiting.message END, 'resource (\S+) unavailable', 1), '')
        AS resource
FROM (
    SELECT *, CASE
        WHEN NOT active THEN ['suspension', 'its Workload was deactivated']
        WHEN unready IS NOT NULL THEN ['admission check', 'its answer was ' || unready.state, _unprefixed(unready.name)]
        WHEN reserved AND evicted IS NOT NULL THEN ['backoff', 'it was being evicted']
        WHEN reserved THEN NULL
        WHEN contains(waiting.message, 'unavailable in ClusterQueue') THEN ['quota', 'that queue has none of it']
        WHEN contains(waiting.message, 'match ClusterQueue selector')
            THEN ['quota', 'that queue does not take its namespace']
        WHEN regexp_matches(waiting.message, '^(Local|Cluster)Queue \S+ (is inactive|is stopped|doesn.t exist)')
            THEN ['quota', 'that queue was stopped, inactive or missing']
        WHEN NOT lined_up THEN ['backoff', 'it was not yet back in line']
    END AS found
    FROM versions
)
WHERE found IS NOT NULL;
