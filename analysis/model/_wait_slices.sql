-- Waits cut into slices, each with the state of its job at one instant, `t_s`. A wait is cut where its job gets a step
-- further, and between those at multiples of a power of two, so that many jobs share an instant.
-- The variable `explained`, if it is set, lists the only jobs that are wanted.
CREATE TABLE _wait_slices AS
-- Each instant costs a look at every node. So a wait is `passed_over` if it is brief, or not among a large run's longest.
WITH seen AS MATERIALIZED (
    SELECT job, w.from_s AS wait_from_s, greatest(w.from_s, start_s()) AS a, w.from_s + wait_s AS b,
        b - a < 1 OR (getvariable('explained') IS NULL AND nodes * row_number() OVER (ORDER BY wait_s DESC, job) > 250000)
            AS passed_over, nodes
    FROM waits w, (SELECT count(*) AS nodes FROM nodes)
    WHERE a < b AND (getvariable('explained') IS NULL OR job IN (SELECT unnest(getvariable('explained')::VARCHAR[])))
),
grain AS (SELECT least(64, greatest(4, 1e6 / (1 + sum(nodes) FILTER (NOT passed_over)))) AS slices FROM seen),
steps AS (
    SELECT job, unnest([from_s, to_s]) AS t_s FROM in_line
    UNION SELECT job, unnest([from_s, to_s]) FROM _holds
    UNION SELECT job, submitted_s FROM jobs
    UNION SELECT job, unnest([min(created_s), max(created_s), max(schedulable_s), min(bound_s), max(bound_s)])
        FROM seen JOIN pods USING (job) WHERE created_s < b AND coalesce(ended_s, 'inf') > a GROUP BY job, a
),
stages AS (
    SELECT job, wait_from_s, t_s AS from_s, lead(t_s, 1, b) OVER (PARTITION BY job, a ORDER BY t_s) AS to_s,
        passed_over, greatest(0.25, 2 ** ceil(log2((b - a) / slices))) AS step
    FROM (
        SELECT *, a AS t_s FROM seen
        UNION ALL
        FROM seen JOIN steps USING (job) WHERE t_s > a AND t_s < b AND NOT passed_over
    ), grain
),
instants AS (
    SELECT *, unnest(coalesce(
        nullif([n * step FOR n IN range(floor(from_s / step)::BIGINT + 1, ceil(to_s / step)::BIGINT)
            IF NOT passed_over], []),
        [(from_s + to_s) / 2]
    )) AS t_s
    FROM stages
),
slices AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY job, t_s) AS id, job, wait_from_s, passed_over, t_s,
        CASE WHEN t_s - step > i.from_s AND NOT passed_over THEN t_s - step / 2 ELSE i.from_s END AS from_s,
        CASE WHEN t_s + step < i.to_s AND NOT passed_over THEN t_s + step / 2 ELSE i.to_s END AS to_s
    FROM instants i
),
by_pods AS (
    SELECT id, count_if(live OR succeeded) AS present, count_if(live AND placed OR NOT live AND succeeded) AS bound,
        list(shape) FILTER (live AND NOT placed AND schedulable_s <= t_s) AS unbound,
        any_value(shape) FILTER (live AND NOT placed AND gate IS NULL AND coalesce(schedulable_s > t_s, true))
            AS unclaimed,
        any_value(gate) FILTER (live AND coalesce(schedulable_s > t_s, true)) AS gate,
        bool_or(NOT live AND NOT succeeded) AS lost_pods,
        list(node) FILTER (placed AND coalesce(ended_s > t_s, true) AND (NOT live OR coalesce(started_s > t_s, true)))
            AS awaited_nodes
    FROM (
        SELECT *, coalesce(stopped_s > t_s, true) AS live, coalesce(bound_s <= t_s, false) AS placed
        FROM slices JOIN (SELECT * REPLACE (succeeded AND stopped_s IS NOT NULL AS succeeded) FROM pods) USING (job)
        WHERE created_s <= t_s AND NOT passed_over
    )
    GROUP BY id
)
SELECT s.*, j.* EXCLUDE (job), submitted_s, due_s, uid, coalesce(present, 0) AS present, coalesce(bound, 0) AS bound,
    p.* EXCLUDE (id, present, bound),
    EXISTS (FROM in_line l WHERE l.job = s.job AND l.from_s <= t_s AND coalesce(l.to_s > t_s, true))
        AND (trait('reserves_quota') OR coalesce(p.present, 0) < needed) AS kept_out
FROM slices s
JOIN (
    SELECT job, namespace, account, tenant, rank, gpus, pods, needed, shape, mixed, topology, queued, creators, gpu_share,
        load IS NOT NULL AS planned
    FROM job_specs
) j USING (job)
JOIN (SELECT job, submitted_s, due_s, uid FROM jobs) USING (job) LEFT JOIN by_pods p USING (id);
