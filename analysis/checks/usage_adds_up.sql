/*
summary: Each tenant's GPU time, added up from what its quota or queue reported, is close to what its pods held.
violation: reported GPU time is too far from the pods'
role: threshold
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
FROM (SELECT DISTINCT tenant, account FROM _job_specs WHERE load IS NOT NULL AND bypass IS NULL)
JOIN told USING (account) JOIN held USING (tenant)
WHERE held.gpu_s > 0 AND _selects('tenant', tenant) AND NOT _opaque(tenant);

CREATE TABLE summary AS SELECT count(*) AS examined, max(error) AS measured FROM samples;

FROM samples WHERE error > _limit() + 1e-9 ORDER BY error DESC, tenant;
