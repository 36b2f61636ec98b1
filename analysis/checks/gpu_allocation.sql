/*
summary: While pods wait for GPUs, a high enough share of the usable GPUs is allocated.
violation: GPUs stood idle while pods waited
role: threshold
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
    SELECT node, from_s, coalesce(to_s, end_s()) AS to_s, gpus FROM node_states
    WHERE ready AND schedulable AND node IN (SELECT node FROM nodes WHERE selected)
),
spans AS (
    SELECT from_s, to_s, gpus AS capacity, 0 AS allocated, 0 AS waiting, 0 AS selected FROM usable
    UNION ALL
    SELECT greatest(p.bound_s, u.from_s), least(p.ended_s, u.to_s), 0, p.gpus, 0, 0
    FROM pods p JOIN usable u USING (node)
    UNION ALL
    SELECT from_s, to_s, 0, 0, 1, 0 FROM _unplaced SEMI JOIN _selected_jobs USING (job)
    UNION ALL
    SELECT from_s, to_s, 0, 0, 0, 1 FROM _selected_phases
),
steps AS (
    SELECT CASE sign WHEN 1 THEN from_s ELSE to_s END AS t_s, sum(sign * capacity) AS capacity,
        sum(sign * allocated) AS allocated, sum(sign * waiting) AS waiting, sum(sign * selected) AS selected
    FROM spans, (VALUES (1), (-1)) signs(sign)
    WHERE from_s < to_s
    GROUP BY t_s
),
levels AS (
    SELECT t_s AS from_s, lead(t_s) OVER w AS to_s, sum(capacity) OVER w AS capacity,
        sum(allocated) OVER w AS allocated, sum(waiting) OVER w AS pods_waiting, sum(selected) OVER w AS selected
    FROM steps
    WINDOW w AS (ORDER BY t_s)
)
SELECT * EXCLUDE (selected) FROM levels WHERE pods_waiting > 0 AND selected > 0 AND capacity > 0;

CREATE TABLE summary AS
SELECT count(*) AS examined,
    sum(least(allocated, capacity) * (to_s - from_s)) / sum(capacity * (to_s - from_s)) AS measured
FROM stretches;

FROM stretches
WHERE allocated < _limit() * capacity AND (SELECT measured FROM summary) < _limit() - 1e-9
ORDER BY (capacity - allocated) * (to_s - from_s) DESC, from_s;
