-- Under proportion what a queue deserves shifts with demand, so any pod may be beyond it. Under capacity one is that
-- asks for nothing of which its queue deserves any.
WITH levels AS (
    SELECT account, resource, t_s AS from_s, lead(t_s, 1, 'inf') OVER w AS to_s, sum(sum(step)) OVER w AS used
    FROM (SELECT account, resource, unnest([from_s, to_s]) AS t_s, unnest([quantity, -quantity]) AS step
        FROM _volcano_charges)
    WHERE t_s IS NOT NULL
    GROUP BY account, resource, t_s
    WINDOW w AS (PARTITION BY account, resource ORDER BY t_s)
),
versions AS (
    SELECT account, resource, from_s, to_s, from_rv,
        CASE WHEN _volcano_uses('proportion') OR is_shared() THEN 0 ELSE coalesce(nominal, 0) END AS deserved,
        deserved IS DISTINCT FROM lag(deserved) OVER (PARTITION BY account, resource ORDER BY from_rv, from_s)
            AS changed
    FROM _volcano_limits
),
owed AS (
    SELECT account, resource, deserved, min(from_s) AS from_s, max(coalesce(to_s, 'inf')) AS to_s
    FROM (
        SELECT *, count_if(changed) OVER (PARTITION BY account, resource ORDER BY from_rv, from_s) AS stretch
        FROM versions
    )
    GROUP BY account, resource, deserved, stretch
)
SELECT account AS queue, greatest(l.from_s, o.from_s) AS from_s, least(l.to_s, o.to_s) AS to_s
FROM levels l JOIN owed o USING (account, resource)
WHERE o.from_s <= l.to_s AND o.to_s > l.from_s AND exceeds(used, deserved)
UNION ALL
SELECT queue, bound_s, coalesce(ended_s, 'inf') FROM _volcano_pods p
WHERE preempted AND NOT EXISTS (FROM _volcano_charges c WHERE c.job = p.job);
