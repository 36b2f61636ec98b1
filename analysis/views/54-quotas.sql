/** quotas: A tenant's GPU quota over a stretch of time.
  tenant: Whose.
  namespace: Its namespace, or on Kueue and Volcano its queue.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  quota: The most that it may hold, with borrowing. NULL is no limit.
  nominal: The part that it need not borrow.
  used: What the scheduler reported as charged to it.
  from_rv: The version at which the stretch began.
*/
CREATE TABLE quotas AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, namespace, uid, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/tenant": "VARCHAR"}},
        "spec": {"scopes": ["VARCHAR"], "scopeSelector": "JSON"},
        "status": {"hard": "MAP(VARCHAR, VARCHAR)", "used": "MAP(VARCHAR, VARCHAR)"}}') AS o,
        CASE getvariable('scheduler')
            WHEN 'dra' THEN 'gpu.nvidia.com.deviceclass.resource.k8s.io/devices' ELSE 'requests.nvidia.com/gpu'
        END AS resource
    FROM _capture_events
    WHERE kind = 'ResourceQuota' AND t_s <= end_s() AND NOT _queued()
)
SELECT CASE WHEN _recording() THEN namespace ELSE o.metadata.labels['stormgpu.io/tenant'] END AS tenant,
    namespace, t_s AS from_s,
    lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s) AS to_s,
    _gpus(o.status.hard[resource]) AS quota, _gpus(o.status.used[resource]) AS used, rv AS from_rv, quota AS nominal
FROM parsed
QUALIFY type <> 'DELETED' AND quota IS NOT NULL
    -- One with a scope binds only some pods.
    AND o.spec.scopes IS NULL AND o.spec.scopeSelector IS NULL
ORDER BY namespace, rv;

-- What the scheduler's own accounting holds against a tenant: certainly from one version to another, and at most
-- until `to_s`. `seen` is false if its start fell in a gap. `done_s` is when its work ended, where that is not `to_s`.
CREATE TABLE _charges (
    namespace VARCHAR, charged VARCHAR, gpus BIGINT, from_s DOUBLE, seen BOOLEAN, from_rv BIGINT, until_rv BIGINT,
    to_s DOUBLE, done_s DOUBLE
);

-- Each new charge under a limit, with the total that it made.
CREATE VIEW _new_charges AS
WITH held AS (FROM _charges WHERE from_rv < coalesce(until_rv, from_rv + 1)),
steps AS (
    SELECT namespace, from_rv AS rv, gpus AS step, charged, from_s, seen FROM held
    UNION ALL
    SELECT namespace, until_rv, -gpus, NULL, NULL, false FROM held WHERE until_rv IS NOT NULL
),
levels AS (SELECT *, sum(step) OVER (PARTITION BY namespace ORDER BY rv) AS total FROM steps QUALIFY seen),
-- Lowering a quota evicts nothing, and quotas come on another watch: a charge is allowed the most in force around it.
limits AS (
    SELECT namespace, tenant, quota, min(from_s) AS from_s, max(coalesce(to_s, 'inf')) AS to_s
    FROM (
        SELECT *, count_if(changed) OVER (PARTITION BY namespace ORDER BY from_rv) AS stretch
        FROM (
            SELECT *, (quota, from_s) IS DISTINCT FROM lag((quota, to_s)) OVER (PARTITION BY namespace ORDER BY from_rv)
                AS changed
            FROM quotas
            WHERE quota IS NOT NULL
        )
    )
    GROUP BY namespace, tenant, quota, stretch
)
SELECT q.tenant, l.namespace AS account, l.from_s AS t_s, l.charged, l.step AS gpus, l.total AS gpus_charged,
    max(q.quota) AS quota, l.rv
FROM levels l
JOIN limits q ON q.namespace = l.namespace AND q.from_s <= l.from_s + skew_s() AND q.to_s >= l.from_s - skew_s()
WHERE NOT EXISTS (
    FROM gaps g
    WHERE g.kind IN ('ResourceQuota', 'Queue') AND l.from_s BETWEEN g.from_s AND coalesce(g.to_s, end_s()) + skew_s()
)
GROUP BY ALL
-- Around a quota's creation or deletion there may have been no limit at all.
HAVING min(q.from_s) <= greatest(start_s(), l.from_s - skew_s()) AND max(q.to_s) > l.from_s + skew_s();
