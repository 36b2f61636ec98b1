/*
summary: A job's pods run only while it is admitted, no more of them than were admitted, and where it was assigned.
violation: pods ran outside their job's admission
role: invariant
reads: [Job, Pod, Node]
promise: admission
options: {within: duration}
*/
CREATE TABLE released AS
SELECT *, least(stopped_s, end_s()) AS until_s FROM pods SEMI JOIN reservations USING (job)
WHERE judged(job) AND schedulable_s IS NOT NULL;

CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM released;

WITH pauses AS (
    SELECT job, to_s AS from_s, lead(from_s, 1, end_s()) OVER (PARTITION BY job ORDER BY from_s) AS to_s FROM admissions
),
sizes AS (
    SELECT job, t_s AS from_s, lead(t_s, 1, end_s()) OVER w AS to_s, sum(sum(sign)) OVER w AS pods,
        sum(sum(sign * gpus)) OVER w AS gpus
    FROM (SELECT job, gpus, unnest([schedulable_s, until_s]) AS t_s, unnest([1, -1]) AS sign FROM released)
    GROUP BY job, t_s
    WINDOW w AS (PARTITION BY job ORDER BY t_s)
),
sized AS (
    SELECT job, reserved_rv, greatest(s.from_s, admitted_s) AS from_s, least(s.to_s, released_s) AS to_s, s.pods,
        s.gpus,
        r.pods AS allowed, r.gpus AS allowed_gpus, s.pods > r.pods OR (s.gpus > r.gpus AND r.gpus > 0) AS too_many
    FROM sizes s JOIN reservations r USING (job)
    WHERE s.to_s > admitted_s AND s.from_s < coalesce(released_s, 'inf')
),
-- The stretches in which a job had some node assigned, and not this pod's.
displacements AS (
    SELECT p.job, pod, p.node, greatest(bound_s, a.from_s) AS from_s, least(until_s, a.to_s) AS to_s,
        count_if(a.node = p.node) > 0 AS assigned, p.uid
    FROM released p JOIN assignments a USING (job)
    WHERE bound_s < coalesce(a.to_s, 'inf') AND a.from_s < until_s
    GROUP BY p.job, pod, p.node, p.uid, bound_s, until_s, a.from_rv, a.from_s, a.to_s
),
mismatches AS (
    SELECT job, greatest(a.from_s, schedulable_s) AS from_s, least(a.to_s, until_s) AS to_s,
        'pod ' || pod || ' ran on after the admission had ended' AS problem
    FROM released JOIN pauses a USING (job)
    WHERE a.from_s IS NOT NULL
    UNION ALL
    SELECT job, min(from_s), max(to_s),
        format('it had {} pods and {} GPUs, and was admitted with {} and {}', max(pods), max(gpus), allowed,
            allowed_gpus)
    FROM (SELECT *, count_if(NOT too_many) OVER (PARTITION BY job, reserved_rv ORDER BY from_s, to_s) AS nth FROM sized)
    WHERE too_many
    GROUP BY job, reserved_rv, nth, allowed, allowed_gpus
    UNION ALL
    SELECT job, min(from_s), max(to_s), 'pod ' || pod || ' ran on ' || node || ', which was not assigned to its job'
    FROM (SELECT *, count_if(assigned) OVER (PARTITION BY uid ORDER BY from_s, to_s) AS nth FROM displacements)
    WHERE NOT assigned
    GROUP BY job, pod, node, uid, nth
)
SELECT job, from_s, to_s, problem, CASE
        WHEN EXISTS (FROM stops s WHERE s.job = m.job AND orphaning AND s.t_s <= m.from_s + skew_s())
            THEN 'an operator deleted its job and left the pods'
        WHEN undisturbed_s(m.job, list_append(creators, trait('decider')), m.from_s, m.to_s) <= within_s(10)
            OR EXISTS (
                FROM released p JOIN node_outages n USING (node)
                WHERE p.job = m.job AND contains(problem, ' on ' || node || ',') AND n.from_s <= m.from_s + skew_s()
                    AND n.to_s >= m.to_s - within_s(10)
            )
            THEN 'a fault kept its pods from being stopped'
    END AS excused,
    CASE WHEN is_saturated() THEN 'the machine was saturated' END AS unjudged
FROM mismatches m JOIN (SELECT job, creators FROM job_specs) USING (job)
WHERE to_s - from_s > within_s(10)
UNION ALL
SELECT job, bound_s, until_s, 'pod ' || pod || ' is on ' || node || ', which lacks the labels of its flavor', NULL, NULL
FROM released p JOIN admissions a USING (job)
WHERE created_s BETWEEN a.from_s + CASE WHEN schedulable_s > created_s
    THEN '-inf'::DOUBLE ELSE -skew_s() END AND coalesce(a.to_s, 'inf')
    AND bound_s BETWEEN a.from_s AND coalesce(a.to_s, 'inf')
        AND until_s > least(bound_s + within_s(10), end_s() - skew_s())
    AND cardinality(node_labels) > 0 AND NOT EXISTS (
        FROM node_settings n
        WHERE n.node = p.node AND n.from_s <= bound_s + skew_s() AND coalesce(n.to_s, 'inf') >= bound_s - skew_s()
            AND list_has_all(map_entries(n.labels), map_entries(node_labels))
    )
ORDER BY from_s, job;
