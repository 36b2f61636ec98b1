-- A best-effort queue retries those that did not fit in batches, and others can pass them in between.
SELECT name AS queue, t_s AS from_s, lead(t_s) OVER (PARTITION BY name ORDER BY rv, t_s) AS to_s, weight,
    strict AS keeps_order, coalesce(within_queue = 'LowerOrNewerEqualPriority', false) AS evicts_equals,
    false AS by_share, (SELECT arg_max(root, t.from_s) FROM _kueue_tree t WHERE t.queue = name) AS pool
FROM (
    SELECT *, hash(gone, weight, strict, within_queue) AS state FROM _kueue_members
    WHERE kind = 'ClusterQueue'
    QUALIFY state IS DISTINCT FROM lag(state) OVER (PARTITION BY name ORDER BY rv, t_s)
)
QUALIFY NOT gone;
