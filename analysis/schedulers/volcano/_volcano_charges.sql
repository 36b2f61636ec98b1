-- A queue is charged for a pod from its binding until it is told to stop. A victim is let go before it is told.
CREATE TABLE _volcano_charges AS
SELECT quota, account, pod AS charged, job, resource, flavor, quantity, bound_s AS from_s, binding_seen AS seen,
    bound_rv AS from_rv, least(alive_until_rv, CASE WHEN preempted THEN coalesce(h.rv, 0) ELSE deleting_rv END)
        AS until_rv,
    ended_s AS to_s, 'pod' AS lasts_for
FROM _volcano_pods p
ASOF LEFT JOIN _pod_clock h ON h.t_s <= p.deleting_s - skew_s()
JOIN demands USING (shape)
JOIN (SELECT DISTINCT quota, account, account AS queue, resource FROM _volcano_limits) USING (queue, resource)
WHERE bound_s IS NOT NULL;
