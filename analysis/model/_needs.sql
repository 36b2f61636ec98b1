-- A job needs other jobs, or whole loads. A load stands in the graph as `load:NAME`, which keeps its size linear.
CREATE VIEW _needs AS
WITH direct AS (
    SELECT job AS node, unnest(after_jobs || ['load:' || name FOR name IN after_loads]) AS need FROM _plan_jobs
)
FROM direct
UNION ALL
SELECT 'load:' || load, job FROM _plan_jobs WHERE 'load:' || load IN (SELECT need FROM direct);
