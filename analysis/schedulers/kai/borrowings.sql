-- A queue may also be reclaimed from for what one above it holds.
SELECT queue, greatest(l.from_s, joined_s) AS from_s, coalesce(least(l.to_s, left_s), 'inf') AS to_s
FROM _kai_levels l JOIN _kai_lineage USING (account)
WHERE (exceeds(used, nominal) OR exceeds(used, maximum)) AND (joined_s >= l.to_s OR left_s <= l.from_s) IS NOT TRUE;
