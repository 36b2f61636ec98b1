-- At the end, each job with pods that have no node, and what it needs before its gang is whole.
CREATE TABLE _kai_waiting AS
WITH gangs AS (
    SELECT job, any_value(queue) AS queue, max(rank) AS rank, bool_or(protected) AS protected, any_value(shape) AS shape,
        greatest(1, least(max(min_pods), count(*)) - count(bound_s)) AS pods, max(made_s) AS made_s
    FROM (SELECT * EXCLUDE (queue, rank, protected) FROM _kai_pods WHERE stopped_s IS NULL) p
    JOIN (SELECT * EXCLUDE (job) FROM _kai_groups WHERE gone_s IS NULL) g
        ON g.namespace = p.namespace AND g.workload = p.pod_group
    GROUP BY job
    HAVING count(*) > count(bound_s)
)
SELECT * EXCLUDE (shape, flavor, quantity, maximum), pods * quantity AS lacking
FROM gangs JOIN demands USING (shape);
