/** allocations: A DRA device while a claim had it.
  claim, job, pod: Who had it.
  node, device: Which. `node` is its pool, which for a GPU is its node.
  allocated_s, released_s: From when until when.
  from_rv, until_rv: The same, in the claim's versions.
  driver: The device's.
  shared: Other claims may have it too: this one has admin access, or a share of it.
  tolerant: The claim tolerates some taints of devices.
  pod_uid: Its pod.
  consumed: A map of what its share takes of the device.
*/
-- What ended during a gap is known to have lasted only until it was last seen.
CREATE TABLE allocations AS
WITH numbered AS (
    SELECT *, count_if(changed) OVER (PARTITION BY uid ORDER BY rv, t_s) AS nth
    FROM (
        SELECT *, results IS DISTINCT FROM lag(results) OVER (PARTITION BY uid ORDER BY rv, t_s) AS changed
        FROM _claim_events
    )
),
stretches AS (
    SELECT any_value(name) AS claim, any_value(pod_uid) AS pod_uid, any_value(results) AS results,
        min(t_s) AS from_s, min(rv) AS from_rv, max(rv) AS last_rv, max(t_s) AS last_s, lead(min(t_s)) OVER w AS next_s,
        lead(CASE WHEN NOT arg_min(listed, (rv, t_s)) THEN min(rv) END) OVER w AS next_rv
    FROM numbered
    GROUP BY uid, nth
    WINDOW w AS (PARTITION BY uid ORDER BY nth)
)
SELECT claim, p.job, p.pod, r.pool AS node, r.device, from_s AS allocated_s, coalesce(next_s, vanished_s) AS released_s,
    from_rv, coalesce(next_rv, CASE WHEN released_s IS NOT NULL THEN last_rv + 1 END) AS until_rv, r.driver,
    r.adminAccess IS TRUE OR r.shareID IS NOT NULL AS shared, coalesce(len(r.tolerations), 0) > 0 AS tolerant,
    pod_uid, r.consumedCapacity AS consumed
FROM (SELECT *, unnest(results) AS r, _vanished_s('resource.k8s.io', 'ResourceClaim', last_s) AS vanished_s
    FROM stretches) s
LEFT JOIN _pods p ON p.uid = s.pod_uid
ORDER BY from_rv, r.device;
