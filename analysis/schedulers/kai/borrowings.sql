-- A queue may also be reclaimed from for what one above it holds.
SELECT queue, from_s, coalesce(to_s, 'inf') AS to_s FROM _kai_levels JOIN _kai_tree USING (account)
WHERE exceeds(used, nominal) OR exceeds(used, maximum);
