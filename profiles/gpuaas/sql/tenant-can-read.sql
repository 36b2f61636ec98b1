-- Waiting jobs with no word of quota, GPUs or claims on any kind that their tenant could list.
SELECT job, tenant
FROM jobs j
WHERE load IS NOT NULL AND state = 'pending' AND NOT EXISTS (
    FROM wait_reasons w JOIN requests r ON r.kind = w.source
    WHERE w.job = j.job AND regexp_matches(w.message, 'quota|gpu|claim')
        AND r.verb = 'list' AND r.name = j.tenant AND r.outcome = 'ok'
)
