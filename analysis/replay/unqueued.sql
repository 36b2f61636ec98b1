-- What a replay under a queueing layer cannot keep: jobs that went around it, and ResourceQuotas.
SELECT (SELECT count(*) FROM selected_jobs ANTI JOIN workloads USING (job) WHERE due_s <= getvariable('until_s'))
    AS jobs,
    (
        SELECT list_sort(list(DISTINCT namespace)) FROM events WHERE kind = 'ResourceQuota'
            AND regexp_matches(object, 'gpu|/mig-')
    ) AS quotas;
