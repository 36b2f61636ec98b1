/*
question: What changed around each fault?
parameters: {seconds: 10.0}
*/
WITH stretches AS (
    SELECT id AS fault, injected_s, unnest(['before', 'during', 'after']) AS phase, unnest([1, 2, 3]) AS nth,
        unnest([greatest(start_s(), injected_s - getvariable('seconds')), injected_s, over_s]) AS from_s,
        unnest([injected_s, over_s, least(end_s(), over_s + getvariable('seconds'))]) AS to_s
    FROM (SELECT *, least(restored_s, end_s()) AS over_s FROM faults WHERE injected_s IS NOT NULL)
)
SELECT fault, phase, from_s, to_s,
    (SELECT count(*) FROM jobs WHERE started_s >= s.from_s AND started_s < s.to_s) / (to_s - from_s) AS starts_per_s,
    (SELECT sum(gpus * greatest(0, least(a.to_s, s.to_s) - greatest(a.from_s, s.from_s))) FROM allocation a)
        / (to_s - from_s) AS mean_gpus_held,
    (SELECT sum(jobs * greatest(0, least(q.to_s, s.to_s) - greatest(q.from_s, s.from_s))) FROM queue_depth q)
        / (to_s - from_s) AS mean_jobs_waiting
FROM stretches s
WHERE from_s < to_s
ORDER BY injected_s, fault, nth;
