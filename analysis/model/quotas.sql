/** quotas: A tenant's GPU quota over a stretch of time. `limits` has every resource and flavor.
  tenant: Whose.
  namespace: Its namespace, or its queue where the scheduler has queues.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  quota: The most that it may hold, with borrowing. NULL is no limit.
  nominal: The part that it need not borrow.
  used: What the scheduler reported as charged to it.
  from_rv: The version at which the stretch began.
*/
CREATE TABLE quotas AS
SELECT tenant, account AS namespace, from_s, to_s,
    CASE WHEN count(maximum) = count(*) THEN sum(maximum)::BIGINT END AS quota,
    sum(used)::BIGINT AS used, from_rv, sum(nominal)::BIGINT AS nominal
FROM limits l
WHERE resource = gpu() AND layer = CASE WHEN trait('has_queue') THEN 'queue' ELSE 'namespace' END
GROUP BY l.quota, tenant, account, from_s, to_s, from_rv
ORDER BY account, from_rv;
