-- Pods that were taken from their jobs with no Event about a preemption or an eviction.
-- may be empty: workloads
WITH told AS (
    SELECT object ->> '$.involvedObject.name' AS subject FROM events
    WHERE kind = 'Event' AND regexp_matches(object ->> '$.reason', '^(Preempted|Evict)')
)
SELECT job, pod, deleting_s
FROM pods p
WHERE deleting_s IS NOT NULL AND phase <> 'Succeeded' AND NOT contains(job, '/') AND NOT EXISTS (
    FROM told WHERE subject = p.pod OR subject IN (SELECT workload FROM workloads w WHERE w.job = p.job)
)
