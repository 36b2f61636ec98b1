/** bindings: An amount that a pod took on its node. Pods are ordered by version, so no timing is involved.
  uid, pod, job, node, bound_s, bound_rv, alive_until_rv: As in `pods`.
  resource, quantity: The amount. Of a pod that was resized, the smaller.
  used: What the pods that are known to have lived then held on that node, with this one.
*/
CREATE TABLE bindings AS
WITH sizes AS (
    SELECT p.shape, first_shape, last.resource, last.flavor, least(last.quantity, first.quantity) AS quantity
    FROM (SELECT DISTINCT shape, first_shape FROM pods) p JOIN _node_demands last USING (shape)
    JOIN demands first ON first.shape = first_shape AND first.resource = last.resource AND first.flavor = last.flavor
),
steps AS (
    SELECT uid, node, resource, unnest([bound_rv, alive_until_rv]) AS rv, unnest([quantity, -quantity]) AS quantity
    FROM pods JOIN sizes USING (shape, first_shape)
    WHERE bound_rv < coalesce(alive_until_rv, bound_rv + 1)
        -- One that was put there by hand counts only if its node took it.
        AND (NOT is_shared() OR created_rv < bound_rv OR started_s IS NOT NULL)
        AND (flavor = '' OR (job, pod) NOT IN (SELECT (job, pod) FROM allocations WHERE shared AND pod IS NOT NULL))
),
totals AS (
    SELECT uid, resource, quantity, sum(quantity) OVER (PARTITION BY node, resource ORDER BY rv) AS used
    FROM steps
    WHERE rv IS NOT NULL
    QUALIFY quantity > 0
)
SELECT uid, pod, job, node, bound_s, bound_rv, alive_until_rv, resource, quantity, used
    FROM totals JOIN pods USING (uid);
