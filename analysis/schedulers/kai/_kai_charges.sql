-- A queue, and each that it is under, is charged for a pod from its binding until it is told to stop.
CREATE TABLE _kai_charges AS
SELECT 'Queue ' || account AS quota, account, queue, pod AS charged, job, resource, flavor, quantity, bound_s AS from_s,
    binding_seen AS seen, bound_rv AS from_rv, least(alive_until_rv, deleting_rv) AS until_rv, ended_s AS to_s,
    stopped_s, 'pod' AS lasts_for, protected, always_protected
FROM _kai_pods JOIN demands USING (shape) JOIN _kai_tree USING (queue)
SEMI JOIN (FROM _kai_queues WHERE resource = gpu() OR coalesce(maximum, nominal) IS NOT NULL) USING (account, resource)
WHERE bound_s IS NOT NULL;
