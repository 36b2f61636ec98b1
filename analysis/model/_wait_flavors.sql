-- In each slice of a wait, each flavor that its queue had for a group of resources that its job asked for: whether that
-- suited the job, and if a quota had no room in it, the nearest such quota.
CREATE TABLE _wait_flavors AS
WITH RECURSIVE wanted AS (
    SELECT id, t_s, account, resource, sum(a.pods * quantity) AS wanted, list(a.shape) AS shapes
    FROM _wait_asks a JOIN _wait_slices USING (id)
    JOIN (
        SELECT shape, resource, quantity FROM demands
        UNION ALL
        SELECT shape, gpu(), max(share * devices) FROM _fractions JOIN _pods USING (uid) GROUP BY shape
    ) d ON d.shape = a.shape
    WHERE (kept_out OR NOT trait('reserves_quota')) AND quantity > 0
    GROUP BY ALL
),
options AS MATERIALIZED (
    FROM wanted JOIN (FROM _quota_loads WHERE resource_group IS NOT NULL) USING (t_s, account, resource)
),
climb AS (
    SELECT id, t_s, resource, flavor, quota, parent, depth, wanted, wanted AS mine, used, maximum, kept FROM options
    UNION ALL
    SELECT id, c.t_s, c.resource, c.flavor, l.quota, l.parent, l.depth, wanted,
        least(mine, c.used + mine - c.kept), l.used, l.maximum, l.kept
    FROM climb c JOIN _quota_loads l
        ON l.t_s = c.t_s AND l.quota = c.parent AND l.resource = c.resource AND l.flavor = c.flavor
    WHERE exceeds(c.used + mine, c.kept) AND l.depth < c.depth
),
shortages AS (
    SELECT id, resource, flavor,
        arg_max({quota: quota, resource: resource, wanted: wanted, maximum: maximum}, depth) AS short
    FROM climb
    WHERE exceeds(used + mine, maximum)
    GROUP BY ALL
),
-- Only the labels that the queue's flavors have are held against a pod's selector.
misfits AS (
    SELECT account, flavor, shape
    FROM (SELECT DISTINCT account, flavor, node_labels, taints, tolerations AS added, unnest(shapes) AS shape
        FROM options)
    JOIN shapes USING (shape)
    JOIN (SELECT account, list_distinct(flatten(list(DISTINCT map_keys(node_labels)))) AS keys FROM _quota_tree
        WHERE node_labels IS NOT NULL GROUP BY account) USING (account)
    WHERE len(untolerated(taints, list_concat(tolerations, added))) > 0
        OR NOT selects_node([[r FOR r IN term IF list_contains(keys, r.key)] FOR term IN node_terms], '', node_labels)
)
SELECT id, resource_group, flavor, bool_or(resource = gpu()) AS of_gpus,
    NOT bool_or(EXISTS (FROM misfits m WHERE m.account = o.account AND m.flavor = o.flavor
        AND list_contains(shapes, m.shape))) AS suits,
    arg_max(short, (resource = gpu(), resource)) AS short, any_value(quota) AS queue,
    max(nominal) FILTER (resource = gpu()) AS own_gpus,
    any_value(node_labels) AS node_labels, any_value(tolerations) AS tolerations, bool_or(picks_nodes) AS picks_nodes
FROM options o LEFT JOIN shortages USING (id, resource, flavor)
GROUP BY id, resource_group, flavor;
