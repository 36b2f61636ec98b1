/** leadership: A holder of a leader's Lease, over a stretch of time.
  namespace, lease: The Lease.
  holder: Its holder's identity. It is empty once a leader has stepped down.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
*/
CREATE VIEW leadership AS
SELECT namespace, lease, holder, t_s AS from_s, lead(t_s) OVER (PARTITION BY namespace, lease ORDER BY rv) AS to_s
FROM (
    SELECT namespace, name AS lease, t_s, resource_version AS rv,
        coalesce(object ->> '$.spec.holderIdentity', '') AS holder
    FROM events
    WHERE kind = 'Lease' AND t_s <= end_s() AND NOT starts_with(name, 'apiserver-')
    QUALIFY holder IS DISTINCT FROM lag(holder) OVER (PARTITION BY namespace, name ORDER BY rv, t_s)
);
