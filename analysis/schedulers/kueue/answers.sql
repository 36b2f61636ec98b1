SELECT job, _unprefixed(c.name) AS name, t_s, c.state AS answer, c.requeueAfterSeconds AS backoff_s, rv
FROM (SELECT *, unnest(checks) AS c FROM _kueue_workloads)
QUALIFY c.state <> 'Pending' AND c.state IS DISTINCT FROM lag(c.state) OVER (PARTITION BY uid, c.name ORDER BY rv, t_s)
ORDER BY rv;
