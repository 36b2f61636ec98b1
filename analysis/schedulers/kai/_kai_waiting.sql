-- At the end, each job with pods that have no node, and what it needs before its gang is whole.
CREATE TABLE _kai_waiting AS
WITH gangs AS (
    SELECT job, any_value(queue) AS queue, max(rank) AS rank, bool_or(protected) AS protected, max(made_s) AS made_s,
        -- One whose minimum is in its subgroups says 0.
        greatest(1, least(nullif(max(min_pods), 0), count(*)) - count(bound_s)) AS pods,
        list(uid) FILTER (bound_s IS NULL) AS unbound
    FROM (SELECT * EXCLUDE (queue, rank, protected) FROM _kai_pods WHERE stopped_s IS NULL) p
    JOIN (SELECT * EXCLUDE (job) FROM _kai_groups WHERE gone_s IS NULL) g
        ON g.namespace = p.namespace AND g.workload = p.pod_group
    GROUP BY job
    HAVING count(*) > count(bound_s)
)
-- Where it can do with some of its pods, the smallest.
SELECT job, queue, rank, protected, pods, made_s, resource,
    coalesce(list_sum(list_sort(list(quantity))[:greatest(0, pods - len(unbound) + count(*))]), 0) AS lacking
FROM (SELECT *, unnest(unbound) AS uid FROM gangs) JOIN _kai_demands USING (uid)
GROUP BY job, queue, rank, protected, pods, made_s, resource, unbound;
