SELECT any_value(job) AS job, nth, _unprefixed(c.name) AS name, min(t_s) AS asked_s,
    min(t_s) FILTER (c.state <> 'Pending') AS answered_s,
    coalesce(answered_s, min(t_s) FILTER (NOT reserved), end_s()) - asked_s AS pending_s,
    arg_min(c.state, rv) FILTER (c.state <> 'Pending') AS answer
FROM (SELECT *, unnest(checks) AS c FROM _kueue_workloads WHERE nth > 0)
WHERE reserved OR c.state = 'Pending'
GROUP BY uid, nth, c.name
ORDER BY min(rv), c.name;
