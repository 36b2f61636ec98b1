/** unplaced: A stretch in which a job wanted GPUs and had not got them, though its own quota had room.
    It begins once the scheduler has found no room, or has left it unanswered for `watch_skew`.
  job, gpus: Who, and how many. Each pod that waits has a row.
  from_s, to_s: The stretch.
  has_pod: It is a pod that waits for a node, and not a job that waits for admission, pods or claims.
  reach: The nodes that it could use. See `reaches`.
*/
CREATE TABLE unplaced AS
WITH births AS (SELECT job, list(created_s ORDER BY created_rv) AS creations FROM pods GROUP BY job),
progress AS (
    SELECT job, s.* EXCLUDE (job), submitted_s, admitted_s, least(started_s, finished_s, end_s()) AS until_s, creations
    FROM jobs JOIN job_specs s USING (job) LEFT JOIN births USING (job)
    WHERE submitted_s IS NOT NULL AND s.gpus > 0
),
-- `layer` is that of the limits which it has yet to get past.
stretches AS (
    SELECT job, p.gpus, 1 AS pods, least(unschedulable_s, schedulable_s + skew_s()) AS from_s,
        least(bound_s, stopped_s, end_s()) AS to_s, true AS has_pod,
            CASE WHEN trait('binds_gangs') THEN 'queue' END AS layer
    FROM pods p
    UNION ALL
    SELECT job, p.gpus, 1, created_s + skew_s(), least(schedulable_s, stopped_s, end_s()), false, 'namespace'
    FROM pods p
    WHERE trait('claims_gpus')
    UNION ALL
    SELECT job, gpus, needed, from_s + skew_s(), coalesce(to_s, end_s()), false, 'queue'
    FROM in_line JOIN progress USING (job)
    WHERE (replaces_pods(kind, load) AND NOT pods_first) OR trait('reserves_quota')
    UNION ALL
    SELECT job, gpus, needed, submitted_s + skew_s(),
        least(until_s, (SELECT min(created_s) FROM workloads w WHERE w.job = j.job)),
        false, 'queue'
    FROM progress j
    WHERE queued AND load IS NOT NULL
    UNION ALL
    SELECT job, gpus // pods, 1, CASE WHEN queued THEN admitted_s ELSE submitted_s END + skew_s(),
        least(creations[needed], until_s, (SELECT min(t_s) FROM evictions e WHERE e.job = j.job),
            (SELECT CASE WHEN NOT queued THEN suspensions[1] END FROM job_objects o WHERE o.job = j.job)), false,
                'namespace'
    FROM progress j
    WHERE kind <> 'Pod' AND load IS NOT NULL AND NOT staged
),
wanting AS (
    SELECT w.*, shape, hash(placement, s.gpus // s.pods) AS reach,
        CASE layer WHEN 'queue' THEN account ELSE namespace END AS account,
        hash(layer, CASE layer WHEN 'queue' THEN s.account ELSE namespace END, shape, w.pods) AS class
    FROM stretches w JOIN job_specs s USING (job)
    WHERE w.gpus > 0 AND from_s < to_s
),
classes AS (SELECT DISTINCT class, layer, account, shape, pods FROM wanting),
blocks AS (
    SELECT class, from_s, coalesce(to_s, 'inf') AS to_s
    FROM classes JOIN demands USING (shape)
    JOIN (
        SELECT layer, account, resource, from_s, to_s, sum(maximum - used) AS room FROM limits
        GROUP BY quota, layer, account, resource, from_rv, from_s, to_s
        HAVING count(maximum) = count(*)
    ) USING (layer, account, resource)
    WHERE exceeds(pods * quantity, room)
    UNION ALL
    SELECT class, 'inf'::DOUBLE, 'inf'::DOUBLE FROM classes
),
openings AS (
    SELECT *, unnest(minutes(from_s, to_s)) AS minute
    FROM (
        SELECT class, coalesce(max(b.to_s) OVER (PARTITION BY class
            ORDER BY b.from_s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), '-inf')
            AS from_s, b.from_s AS to_s
        FROM blocks b
    )
    WHERE from_s < to_s
)
SELECT job, gpus, greatest(w.from_s, o.from_s) AS from_s, least(w.to_s, o.to_s) AS to_s, has_pod, reach
FROM (SELECT *, unnest(minutes(from_s, to_s)) AS minute FROM wanting) w JOIN openings o USING (class, minute)
WHERE o.from_s < w.to_s AND w.from_s < o.to_s AND minute = floor(greatest(w.from_s, o.from_s, start_s()) / 60);
