-- A queue, and each that it is under, is charged for a pod from its binding until it is told to stop or its node is gone.
CREATE TABLE _kai_charges AS
SELECT 'Queue ' || account AS quota, account, queue, pod AS charged, job, resource, flavor, quantity,
    greatest(bound_s, joined_s) AS from_s, binding_seen AND (bound_s <= joined_s + skew_s()) IS NOT TRUE AS seen,
    greatest(bound_rv, joined_rv) AS from_rv, least(alive_until_rv, deleting_rv, left_rv, gone_rv) AS until_rv,
    least(ended_s, left_s, gone_s) AS to_s, least(stopped_s, left_s, gone_s) AS stopped_s, 'pod' AS lasts_for, protected,
    always_protected
FROM (FROM _kai_pods WHERE bound_s IS NOT NULL) p
ASOF LEFT JOIN (SELECT name, t_s AS gone_s, rv AS gone_rv FROM _objects('', 'Node') WHERE type = 'DELETED') n
    ON n.name = p.node AND gone_rv > bound_rv
JOIN _kai_demands USING (uid) JOIN _kai_lineage USING (queue)
SEMI JOIN (FROM _kai_queues WHERE resource = gpu() OR coalesce(maximum, nominal) IS NOT NULL) USING (account, resource)
WHERE (joined_rv >= until_rv OR left_rv <= bound_rv) IS NOT TRUE;
