-- preempt takes lower priorities of the job's own queue. reclaim, for a job within its queue's quota, takes from the
-- queues beside it while those stay above theirs.
WITH now AS (FROM _kai_levels WHERE to_s IS NULL),
waiting AS (
    SELECT job, queue, rank, any_value(parent) FILTER (account = queue) AS parent,
        max(lacking) FILTER (resource = gpu()) AS lacking_gpus,
        max(used + lacking - maximum) FILTER (resource = gpu()) AS excess,
        NOT bool_or(account = queue AND exceeds(used + lacking, nominal) IS TRUE) AS owed,
        bool_or(exceeds(used + lacking, maximum) IS TRUE) AS full
    FROM _kai_waiting JOIN _kai_tree USING (queue) JOIN now USING (account, resource)
    GROUP BY job, queue, rank
    HAVING NOT bool_or((protected AND exceeds(kept + lacking, nominal)) IS TRUE
        OR (resource <> gpu() AND exceeds(used + lacking, maximum)) IS TRUE)
),
alike AS (SELECT * EXCLUDE (job), list(job) AS jobs FROM waiting GROUP BY ALL),
running AS (
    SELECT uid, queue, rank, quantity, parent, nominal, used - nominal AS surplus,
        -- A gang is evicted whole.
        sum(quantity) OVER (PARTITION BY job) AS at_once
    FROM _kai_pods JOIN demands USING (shape) JOIN (SELECT account AS queue, * FROM now) USING (queue, resource)
    WHERE resource = gpu() AND started_s IS NOT NULL AND stopped_s IS NULL AND NOT protected
)
SELECT jobs, list(uid) AS victims, CASE
        WHEN EXISTS (FROM _kai_queues WHERE has_min_runtime) OR contains(
            _manifest('components."kai-scheduler".config')::VARCHAR, 'MinRuntime'
        ) THEN 'it has the right to preempt, but a minimum runtime may protect the victims'
    END AS doubt
FROM alike w JOIN running v ON CASE
    WHEN v.queue = w.queue THEN _kai_acts('preempt') AND v.rank < w.rank
    ELSE _kai_acts('reclaim') AND owed AND NOT w.full AND v.parent IS NOT DISTINCT FROM w.parent
        -- Each victim may bring as little as one GPU of use, and only the last may take its queue below the quota.
        AND (nominal = 0 OR surplus > (lacking_gpus - 1) * at_once)
END
GROUP BY jobs, excess, v.queue = w.queue
HAVING sum(quantity) >= coalesce(excess, 0);
