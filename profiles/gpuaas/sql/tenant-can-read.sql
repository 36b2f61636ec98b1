-- Waiting jobs with no reason on any kind that their tenant could list.
SELECT job, tenant
FROM jobs j
WHERE load IS NOT NULL AND state = 'pending' AND NOT EXISTS (
    FROM wait_reasons w JOIN requests r ON r.kind = w.source
    WHERE w.job = j.job AND w.message <> '' AND r.verb = 'list' AND r.name = j.tenant AND r.outcome = 'ok'
)
