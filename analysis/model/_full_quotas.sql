-- The slices of waits in which a queue or a ResourceQuota had no room for the job.
CREATE TABLE _full_quotas AS
WITH groups AS (
    SELECT id, bool_or(of_gpus) AS of_gpus, bool_or(suits) AS suited, any_value(queue) AS queue,
        string_agg(flavor, ', ' ORDER BY flavor) AS flavors,
        list({flavor: flavor, short: short} ORDER BY exceeds(short.wanted, short.maximum), own_gpus DESC, flavor)
            FILTER (suits) AS tried
    FROM _wait_flavors
    GROUP BY id, resource_group
    HAVING NOT bool_or(suits AND short IS NULL)
),
found AS (
    SELECT id, of_gpus, CASE WHEN suited THEN 'quota' ELSE 'taint or selector' END AS cause,
        coalesce(tried[1].short.quota, queue) AS quota, tried[1].short.resource AS resource, tried[1].flavor AS flavor,
        tried[1].short.wanted AS wanted, tried[1].short.maximum AS maximum,
        CASE WHEN NOT suited THEN 'it suits none of the flavors of its queue: ' || flavors
            WHEN len(tried) > 1 THEN 'the other flavors that suit it had no room either'
        END AS detail
    FROM groups
    UNION ALL BY NAME
    -- A ResourceQuota refuses pods and claims one by one, by the usage that it reports.
    SELECT id, resource = gpu() AS of_gpus, 'quota' AS cause, quota, resource, flavor,
        quantity * needed AS wanted, maximum
    FROM (
        SELECT id, t_s, quota, resource, flavor, quantity, needed
        FROM _wait_slices s JOIN _quota_demands d ON d.account = s.namespace AND d.shape = coalesce(unclaimed, s.shape)
        WHERE NOT passed_over AND NOT kept_out
            AND CASE flavor WHEN '' THEN present < needed ELSE unclaimed IS NOT NULL END
    ) s
    ASOF JOIN (SELECT *, from_s AS t_s FROM _resource_quotas WHERE to_s IS DISTINCT FROM from_s)
        USING (quota, resource, flavor, t_s)
    WHERE exceeds(used + quantity, maximum) AND coalesce(to_s > s.t_s, true)
)
SELECT id, cause, quota, resource, nullif(flavor, '') AS flavor, wanted, exceeds(wanted, maximum) IS TRUE AS hopeless,
    CASE WHEN hopeless THEN format('it needs {:g}, and that allows {:g}', wanted, maximum) ELSE detail END AS detail
FROM found
QUALIFY row_number() OVER (PARTITION BY id ORDER BY cause DESC, hopeless DESC, of_gpus DESC, resource) = 1;
