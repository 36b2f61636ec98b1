-- For each job whose pods a ResourceQuota refused, by what the refusal says that they ask for: how many would ever
-- fit, and until when there was no room. That includes what a LimitRange or a webhook added to the job's template.
CREATE VIEW _refused_demands AS
WITH said AS (
    SELECT uid, regexp_extract(arg_max(message, t_s), 'exceeded quota: ([^,]+), requested: (\S+),', ['name', 'amounts'])
        AS refusal
    FROM _notices
    WHERE contains(message, 'exceeded quota')
    GROUP BY uid
),
asked AS (
    SELECT job, 'ResourceQuota ' || namespace || '/' || refusal.name AS quota,
        regexp_replace(split_part(amount, '=', 1), '^requests\.', '') AS resource,
        _quantity(split_part(amount, '=', 2)) AS quantity
    FROM _unstarted JOIN said USING (uid), unnest(string_split(refusal.amounts, ',')) amounts(amount)
)
SELECT job, min(floor(maximum / quantity + 1e-9)) FILTER (to_s IS NULL) AS most,
    max(coalesce(to_s, 'inf')) FILTER (exceeds(used + quantity, maximum)) AS full_s
FROM asked JOIN _resource_quotas USING (quota, resource)
GROUP BY job;
