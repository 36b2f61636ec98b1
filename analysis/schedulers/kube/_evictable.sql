-- Any pod of lower priority. Nothing is evicted to free a device that is claimed.
WITH waiting AS (
    SELECT rank, list(DISTINCT job) AS jobs
    FROM _pods JOIN _specs USING (shape)
    WHERE bound_s IS NULL AND stopped_s IS NULL AND scheduler_name = 'default-scheduler'
        AND spec.preemptionPolicy IS DISTINCT FROM 'Never' AND spec.resourceClaims IS NULL AND NOT served_by_claim
    GROUP BY rank
)
SELECT any_value(jobs) AS jobs, list(uid) AS victims, CASE
        WHEN contains(_manifest('components."kube-scheduler".config'), 'postFilter')
            OR contains(_manifest('components."kube-scheduler".config'), 'DefaultPreemption')
        THEN 'the configuration of kube-scheduler may turn preemption off'
    END AS doubt
FROM waiting w JOIN _pods p ON p.rank < w.rank
WHERE bound_s IS NOT NULL AND ended_s IS NULL
GROUP BY w.rank;
