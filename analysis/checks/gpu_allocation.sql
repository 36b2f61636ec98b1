/*
summary: While jobs wait for GPUs, a high enough share of the GPUs that they could use is allocated.
violation: GPUs stood idle while jobs waited
role: threshold
timed: true
reads: [Job, Pod, Node]
limits: [min]
unit: share
higher_is_better: true
options: {tenant: tenant, priority: priority, load: load, phase: phase}
recorded: true
*/
-- The options select whose waiting counts. A GPU is not idle for being someone else's.
CREATE TABLE stretches AS
WITH usable AS (
    SELECT node_group, node, from_s, coalesce(to_s, end_s()) AS to_s, gpus
    FROM node_states JOIN (SELECT DISTINCT node, node_group FROM reaches) USING (node)
    WHERE ready AND schedulable
),
spans AS (
    SELECT node_group, from_s, to_s, gpus AS capacity, 0 AS allocated, 0 AS waiting, 0 AS selected FROM usable
    UNION ALL
    SELECT node_group, greatest(p.bound_s, u.from_s), least(p.ended_s, u.to_s), 0, p.gpus, 0, 0
    FROM pods p JOIN usable u USING (node)
    UNION ALL
    SELECT node_group, from_s, to_s, 0, 0, 1, 0
    FROM unplaced SEMI JOIN selected_jobs USING (job)
        JOIN (SELECT DISTINCT reach, node_group FROM reaches) USING (reach)
    UNION ALL
    SELECT node_group, from_s, to_s, 0, 0, 0, 1 FROM selected_phases
        CROSS JOIN (SELECT DISTINCT node_group FROM reaches)
),
steps AS (
    SELECT node_group, CASE sign WHEN 1 THEN from_s ELSE to_s END AS t_s, sum(sign * capacity) AS capacity,
        sum(sign * allocated) AS allocated, sum(sign * waiting) AS waiting, sum(sign * selected) AS selected
    FROM spans CROSS JOIN (VALUES (1), (-1)) signs(sign)
    WHERE from_s < to_s
    GROUP BY node_group, t_s
),
levels AS (
    SELECT t_s AS from_s, lead(t_s) OVER w AS to_s, sum(capacity) OVER w AS capacity,
        sum(allocated) OVER w AS allocated, sum(waiting) OVER w AS pods_waiting, sum(selected) OVER w AS selected
    FROM steps
    WINDOW w AS (PARTITION BY node_group ORDER BY t_s)
)
SELECT * EXCLUDE (selected) FROM levels WHERE pods_waiting > 0 AND selected > 0 AND capacity > 0;

CREATE TABLE summary AS
SELECT count(*) AS examined,
    sum(least(allocated, capacity) * (to_s - from_s)) / sum(capacity * (to_s - from_s)) AS measured
FROM stretches;

FROM stretches
WHERE allocated < check_limit() * capacity AND (SELECT measured FROM summary) < check_limit() - 1e-9
ORDER BY (capacity - allocated) * (to_s - from_s) DESC, from_s;
