-- What a pod counts against its queues. A share counts as that much of a GPU, and a MIG device as one for each `g`.
CREATE VIEW _kai_demands AS
SELECT uid, resource, flavor, sum(quantity) AS quantity
FROM (
    SELECT uid, CASE WHEN slices IS NULL THEN resource ELSE gpu() END AS resource, flavor,
        quantity * coalesce(slices, 1) AS quantity
    FROM _pods JOIN (
        SELECT *, TRY_CAST(regexp_extract(resource, '^nvidia.com/mig-(\d+)g', 1) AS BIGINT) AS slices FROM demands
    ) USING (shape)
    UNION ALL
    SELECT uid, gpu(), '', coalesce(share, 0) * devices FROM _fractions
)
GROUP BY ALL;
