-- The jobs that are waiting at the end, with the state of their pods.
CREATE TABLE _unstarted AS
WITH pending AS (FROM jobs WHERE state = 'pending' AND judged(job)),
by_pods AS (
    SELECT job, count_if(stopped_s IS NULL OR succeeded) AS present,
        count_if(stopped_s IS NULL AND bound_s IS NOT NULL) AS bound,
        nullif(count_if(stopped_s IS NULL AND bound_s IS NULL), 0) AS unbound,
        count_if(stopped_s IS NOT NULL AND NOT succeeded) AS failures, max(created_s) AS created_s,
            max(ended_s) AS ended_s,
        bool_or(stopped_s IS NOT NULL AND ended_s IS NULL) AS terminating,
            arg_max(first_shape, created_rv) AS pod_shape,
        bool_or(stopped_s IS NULL AND bound_s IS NULL
            AND nominated IN (SELECT node FROM pods WHERE deleting_s IS NOT NULL AND ended_s IS NULL)) AS making_room,
        any_value(node) FILTER (ended_s IS NULL) AS anchor, bool_or(started_s IS NULL AND stopped_s IS NULL) AS idle,
        -- The Job controller counts its backoff from when a pod finished, or else from its deletion deadline.
        max(greatest(ended_s, deleting_s + CASE WHEN ended_s IS NULL THEN grace_s ELSE 0 END)) AS failed_s
    FROM pods SEMI JOIN pending USING (job)
    GROUP BY job
)
SELECT job, s.kind, s.load, s.namespace, s.queued, s.topology, s.gpu_share, s.partition, s.mixed,
    s.gpus // s.pods AS gpus_each, j.uid,
    greatest(submitted_s, o.made_s) AS submitted_s,
    -- Where its pods differ, the largest stands for all, and the last may be the smallest.
    CASE WHEN s.mixed THEN shape ELSE coalesce(pod_shape, shape) END AS shape,
    -- One whose pods come in stages is owed no more until those that it has run.
    least(greatest(needed, o.minimum), CASE WHEN s.staged AND idle THEN present END) AS needed, o.changed_s, o.given_up,
    s.pods_first,
    o.reuses_names IS TRUE AS reuses_names, o.awaits_old_pods IS TRUE AS awaits_old_pods,
    o.suspended_s IS NOT NULL AND NOT (queued AND trait('reserves_quota')) AS suspended,
    (SELECT max(from_s) FROM admissions a WHERE a.job = j.job AND to_s IS NULL) AS admitted_s,
    coalesce(present, 0) AS present, coalesce(bound, 0) AS bound, unbound, coalesce(failures, 0) AS failures,
    terminating IS TRUE AS terminating, making_room IS TRUE AS making_room, anchor, created_s, ended_s, p.failed_s
FROM pending j JOIN job_specs s USING (job) LEFT JOIN by_pods p USING (job) LEFT JOIN job_objects o USING (job);
