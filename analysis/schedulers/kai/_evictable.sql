-- preempt takes lower priorities of the job's own queue. reclaim, for a job within its quota, takes from queues that
-- are above theirs. Two queues are compared where their ancestors part.
WITH now AS (FROM _kai_levels WHERE to_s IS NULL),
waiting AS (
    SELECT job, queue, rank, pods = 1 AS single, max(used + lacking - maximum) FILTER (resource = gpu()) AS excess,
        NOT bool_or(account = queue AND exceeds(used + lacking, nominal) IS TRUE) AS owed,
        NOT bool_or(exceeds(used + lacking, nominal) IS TRUE) AS owed_above,
        bool_or(exceeds(used + lacking, maximum) IS TRUE) AS full
    FROM _kai_waiting JOIN _kai_tree USING (queue) JOIN now USING (account, resource)
    GROUP BY job, queue, rank, pods
    HAVING NOT bool_or((protected AND exceeds(kept + lacking, nominal)) IS TRUE
        OR (resource <> gpu() AND exceeds(used + lacking, maximum)) IS TRUE)
),
alike AS (SELECT * EXCLUDE (job), list(job) AS jobs, min(job) AS first FROM waiting GROUP BY ALL),
running AS (
    -- A gang is evicted whole.
    SELECT uid, job, node, shape, queue, rank, quantity, sum(quantity) OVER (PARTITION BY job) AS at_once
    FROM _kai_pods JOIN demands USING (shape)
    WHERE resource = gpu() AND started_s IS NOT NULL AND stopped_s IS NULL AND NOT protected
),
branches AS (SELECT queue, account, parent, used, nominal FROM _kai_tree JOIN now USING (account) WHERE resource = gpu()),
lent AS (
    SELECT first, single, uid, theirs.account, shape, at_once,
        -- Only the last victim may take its queue below the quota. One pod needs victims on one node only.
        theirs.nominal = 0 OR theirs.used - theirs.nominal > max(at_once) OVER (PARTITION BY first, theirs.account) * (
            dense_rank() OVER (PARTITION BY first, theirs.account, CASE WHEN single THEN node END ORDER BY node, job) - 1
        ) AS spare
    FROM alike w JOIN branches ours USING (queue)
    JOIN branches theirs ON theirs.parent IS NOT DISTINCT FROM ours.parent AND theirs.account <> ours.account
    JOIN running v ON v.queue = theirs.queue
    WHERE _kai_acts('reclaim') IS NOT FALSE AND NOT w.full AND exceeds(theirs.used, theirs.nominal)
        AND CASE WHEN ours.account = w.queue THEN owed ELSE owed_above END
),
rights AS (
    SELECT first, list(uid) AS victims, NULL AS doubt
    FROM alike w JOIN running v USING (queue)
    WHERE _kai_acts('preempt') IS NOT FALSE AND v.rank < w.rank
    GROUP BY first, excess
    HAVING sum(quantity) >= coalesce(excess, 0)
    UNION ALL
    SELECT first, list(uid), NULL FROM lent WHERE spare GROUP BY first
    UNION ALL
    SELECT first, list(uid), 'it has the right to reclaim, but perhaps not from as many jobs as are in its way'
    FROM lent
    GROUP BY first, single
    HAVING NOT single OR count(DISTINCT (account, shape, at_once)) > 1
)
SELECT jobs, victims, CASE
        WHEN _kai_acts('preempt') IS NULL THEN 'it may have the right to preempt, but the conf of KAI could not be read'
        WHEN EXISTS (FROM _kai_queues WHERE has_min_runtime) OR contains(
            _manifest('components."kai-scheduler".config')::VARCHAR, 'MinRuntime'
        ) THEN 'it has the right to preempt, but a minimum runtime may protect the victims'
        ELSE doubt
    END AS doubt
FROM rights JOIN alike USING (first);
