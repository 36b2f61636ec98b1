-- What one pod of a shape counts against each ResourceQuota whose scopes take it in.
CREATE TABLE _quota_demands AS
WITH covered AS (
    SELECT quota, account, shape
    FROM (SELECT DISTINCT ON (quota) quota, account, scopes FROM _resource_quotas ORDER BY from_rv DESC)
    JOIN (
        SELECT shape, unnest(namespaces) AS account, spec,
            shape NOT IN (SELECT shape FROM demands WHERE resource IN ('cpu', 'memory')) AS best_effort
        FROM _specs
    ) USING (account)
    WHERE NOT list_contains([
        coalesce(CASE s.scopeName
            WHEN 'PriorityClass' THEN _meets(s, nullif(spec.priorityClassName, ''))
            WHEN 'Terminating' THEN spec.activeDeadlineSeconds IS NOT NULL
            WHEN 'NotTerminating' THEN spec.activeDeadlineSeconds IS NULL
            WHEN 'BestEffort' THEN best_effort
            WHEN 'NotBestEffort' THEN NOT best_effort
        END, false)
        FOR s IN scopes
    ], false)
)
FROM (
    SELECT quota, account, shape, unnest([resource, 'limits.' || resource, 'count/' || resource]) AS resource, flavor,
        unnest([quantity, maximum, quantity]) AS quantity
    FROM covered JOIN demands USING (shape)
)
SEMI JOIN _resource_quotas USING (quota, resource, flavor)
WHERE quantity > 0;
