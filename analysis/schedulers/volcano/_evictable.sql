-- preempt takes lower priorities of the job's own queue. reclaim, for a job within what its queue deserves, takes from
-- queues that would still hold what they deserve.
WITH ranked AS (SELECT job, arg_max(rank, t_s) AS rank FROM _volcano_ranks GROUP BY job),
waiting AS (
    SELECT queue, rank, kept_out, exceeds(held + lacking,
        least(ceiling, CASE WHEN _volcano_uses('proportion') THEN share END)) AS full,
        NOT exceeds(held + lacking, coalesce(owed, 0)) AS owed, max(lacking) AS lacking, list(job) AS jobs
    FROM _volcano_room JOIN _volcano_groups USING (job, queue) JOIN ranked USING (job)
    WHERE resource = gpu() AND NOT EXISTS (
        FROM _volcano_pods p JOIN _specs USING (shape) WHERE p.job = ranked.job AND spec.preemptionPolicy = 'Never'
    )
    GROUP BY queue, rank, kept_out, "full", 5
),
running AS (
    SELECT uid, queue, r.rank, quantity,
        sum(quantity) OVER (PARTITION BY queue) - coalesce(_quantity(deserved[gpu()]), 0) AS surplus,
        reclaimable AND guarantee IS NULL AS lends
    FROM _volcano_pods JOIN ranked r USING (job) JOIN demands USING (shape)
    JOIN (FROM _volcano_queues WHERE to_s IS NULL) USING (queue)
    WHERE resource = gpu() AND started_s IS NOT NULL AND stopped_s IS NULL
)
SELECT jobs, list(uid) AS victims, CASE
        WHEN _volcano_uses('preempt') IS NULL
            THEN 'it may have the right to preempt, but the conf of Volcano could not be read'
        WHEN kept_out THEN 'it has the right to preempt, but enqueue keeps it from using that; Volcano may intend this'
        WHEN w.full THEN 'it has the right to preempt, but for room in its queue, which Volcano seeks on one node only'
        WHEN _volcano_uses('gang') AND NOT _volcano_uses('enablePreemptable":\s*false')
            THEN 'it has the right to preempt, but the gang plugin may protect the victims'
    END AS doubt
FROM waiting w JOIN running v ON CASE
    WHEN v.queue = w.queue THEN _volcano_uses('preempt') IS NOT FALSE AND v.rank < w.rank
    ELSE (_volcano_uses('reclaim') AND _volcano_uses('capacity')) IS NOT FALSE AND w.owed AND lends
        AND surplus >= lacking + quantity - 1
END
GROUP BY jobs, kept_out, w.full, v.queue = w.queue;
