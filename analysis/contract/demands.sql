/** demands: An amount that one pod of a shape asks for, as the scheduler counts it. Each also takes one of `pods`.
  shape: As in `shapes`.
  resource, flavor: Of what. `flavor` is the class of devices that are claimed, and otherwise empty.
  quantity: In cores, bytes or a number.
  maximum: Its containers' limits.
*/
-- An init container runs alone, but for the sidecars before it. Those go on beside the others.
CREATE TABLE demands AS
WITH parts AS (
    SELECT shape, unnest(list_concat(
        [{'role': 'init', 'lasts': c.restartPolicy IS NOT DISTINCT FROM 'Always', 'nth': nth, 'r': c.resources}
            FOR c, nth IN spec.initContainers],
        [{'role': 'main', 'lasts': true, 'nth': NULL, 'r': c.resources} FOR c IN spec.containers],
        [{'role': 'pod', 'lasts': false, 'nth': NULL, 'r': {'requests': spec.resources.requests, 'limits': NULL}},
            {'role': 'overhead', 'lasts': false, 'nth': NULL, 'r': {'requests': spec.overhead, 'limits': NULL}}]
    ), max_depth := 2)
    FROM _specs
),
-- In a template, a limit stands for a request that is not given.
amounts AS (
    SELECT shape, role, lasts, nth, resource, _quantity(coalesce(r.requests[resource], r.limits[resource])) AS asked,
        _quantity(r.limits[resource]) AS most
    FROM (SELECT *, unnest(list_distinct(list_concat(map_keys(r.requests), map_keys(r.limits)))) AS resource FROM parts)
),
stages AS (
    SELECT *, asked + coalesce(sum(asked) FILTER (lasts) OVER (
        PARTITION BY shape, resource ORDER BY nth NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0)
            AS peak
    FROM amounts
)
SELECT shape, resource, '' AS flavor, coalesce(sum(asked) FILTER (role = 'overhead'), 0) + coalesce(
        max(asked) FILTER (role = 'pod'), greatest(sum(asked) FILTER (lasts), max(peak) FILTER (role = 'init')), 0
    ) AS quantity, sum(most) FILTER (lasts) AS maximum
FROM stages
GROUP BY shape, resource
HAVING quantity > 0
UNION ALL
SELECT shape, 'pods', '', 1, NULL FROM _specs
UNION ALL
SELECT shape, _device_resource(class), class, sum(devices), NULL
FROM (SELECT shape, namespace, unnest(spec.resourceClaims).resourceClaimTemplateName AS name FROM _specs)
JOIN _claim_templates USING (namespace, name)
GROUP BY ALL;
