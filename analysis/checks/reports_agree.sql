/*
summary: What the scheduler reports, as `gpus` in use or as `pending` jobs, was true within the last `within` (3s).
violation: the scheduler reported what was not so
role: threshold
timed: true
needs: [usage metrics]
reads: [Job, Pod, ResourceQuota]
options: {measure: measure, source: source, within: duration}
*/
-- A scheduler with no queues counts everyone's pods, and only those that exist.
CREATE TABLE pending AS
SELECT '' AS tenant, 0 AS gpus, from_s, to_s FROM tenant_waits WHERE trait('has_queue') AND judged(job)
    AND job NOT IN (SELECT job FROM job_specs WHERE bypass IS NOT NULL)
UNION ALL
SELECT '', 0, created_s, least(bound_s, stopped_s, end_s()) FROM pods WHERE NOT trait('has_queue');

CREATE TABLE truth AS
WITH known AS (
    SELECT 'gpus' AS measure, tenant, from_s, to_s, gpus AS value FROM allocation
    UNION ALL
    SELECT 'pending', '', from_s, to_s, number FROM tenant_levels('pending')
),
series AS (SELECT DISTINCT measure, coalesce(tenant, '') AS tenant FROM reported)
FROM known
UNION ALL
SELECT measure, tenant, '-inf'::DOUBLE, coalesce(min(from_s), end_s()), 0
    FROM series LEFT JOIN known USING (measure, tenant)
GROUP BY ALL;

CREATE TABLE samples AS
SELECT r.t_s, source, r.measure, r.tenant, r.value AS reported, min(t.value) AS least, max(t.value) AS most
FROM reported r
JOIN truth t ON t.measure = r.measure AND t.tenant = coalesce(r.tenant, '')
    AND t.to_s >= r.t_s - within_s(3) AND t.from_s <= r.t_s + skew_s()
WHERE r.measure = coalesce(check_option('measure'), 'gpus') AND source = coalesce(check_option('source'), 'metrics')
    AND r.t_s + skew_s() < end_s()
GROUP BY ALL;

CREATE TABLE summary AS
SELECT count(*) AS examined,
    CASE WHEN max(least) = 0 THEN 'it never stayed above 0 for long enough to tell a report from silence' END AS doubt
FROM samples;

FROM samples WHERE reported NOT BETWEEN least AND most ORDER BY t_s, tenant;
