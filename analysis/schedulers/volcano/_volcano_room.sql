-- For each job that has not started, each resource that it still needs, and what its queue may have of that at the end.
CREATE TABLE _volcano_room AS
WITH live AS (
    SELECT job, queue, resource, sum(quantity) AS asked,
        coalesce(sum(quantity) FILTER (bound_s IS NOT NULL AND stopped_s IS NULL), 0) AS bound
    FROM _volcano_pods JOIN demands USING (shape)
    WHERE ended_s IS NULL
    GROUP BY ALL
),
totals AS (
    SELECT resource, sum(quantity) AS total FROM node_offers
        SEMI JOIN (FROM node_settings WHERE to_s IS NULL AND ready) USING (node)
    WHERE to_s IS NULL AND resource <> 'pods'
    GROUP BY resource
),
minima AS (
    SELECT job, queue, resource, _quantity(minimum[resource]) AS minimum
    FROM (SELECT *, unnest(map_keys(minimum)) AS resource FROM _volcano_groups WHERE finished_s IS NULL)
),
asks AS (
    SELECT queue, resource, sum(greatest(asked, minimum)) AS asked, coalesce(sum(bound), 0) AS held
    FROM live FULL JOIN minima USING (job, queue, resource)
    GROUP BY ALL
),
-- A guarantee keeps resources from all other queues.
claims AS (
    SELECT queue, resource, resource AS contest, weight, held, _quantity(deserved[resource]) AS owed,
        coalesce(_quantity(guarantee[resource]), 0) AS kept, t.total - sum(kept) OVER (PARTITION BY resource) AS total,
        least(_quantity(capability[resource]), t.total - sum(kept) OVER (PARTITION BY resource) + kept) AS ceiling,
        least(coalesce(asked, 0), ceiling) AS wanted
    FROM _volcano_queues CROSS JOIN totals t LEFT JOIN asks USING (queue, resource)
    WHERE to_s IS NULL
)
SELECT job, queue, resource, minimum - coalesce(bound, 0) AS lacking, coalesce(held, 0) AS held, ceiling, owed,
    greatest(share, kept) AS share
FROM minima LEFT JOIN live USING (job, queue, resource) JOIN fair_shares('claims') USING (queue, resource)
WHERE lacking > 0;
