/*
summary: Each tenant's GPU time, added up from what its quota or queue reported, is close to what its pods held.
violation: reported GPU time is too far from the pods'
role: threshold
timed: true
reads: [Job, Pod, ResourceQuota]
limits: [max]
unit: share
options: {tenant: tenant}
*/
CREATE TABLE samples AS
WITH told AS (
    SELECT namespace AS account, sum(coalesce(used, 0) * (coalesce(to_s, end_s()) - from_s)) AS gpu_s FROM quotas
        GROUP BY ALL
),
held AS (SELECT tenant, sum(gpus * (to_s - from_s)) AS gpu_s FROM allocation GROUP BY ALL)
SELECT tenant, told.gpu_s AS reported_gpu_s, held.gpu_s AS held_gpu_s, abs(told.gpu_s / held.gpu_s - 1) AS error
FROM (SELECT DISTINCT tenant, account FROM job_specs WHERE load IS NOT NULL AND bypass IS NULL)
JOIN told USING (account) JOIN held USING (tenant)
WHERE held.gpu_s > 0 AND selects('tenant', tenant)
    AND account NOT IN (SELECT account FROM job_specs WHERE NOT judged(job));

CREATE TABLE summary AS
SELECT count(*) AS examined, max(error) AS measured, 'other people''s jobs share its quota' AS excuse, (
    SELECT count(DISTINCT tenant) FROM job_specs
    WHERE load IS NOT NULL AND selects('tenant', tenant)
        AND account IN (SELECT account FROM job_specs WHERE NOT judged(job))
) AS excused
FROM samples;

FROM samples WHERE error > check_limit() + 1e-9 ORDER BY error DESC, tenant;
