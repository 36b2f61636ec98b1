CREATE TABLE _kueue_borrowings AS
SELECT queue, greatest(u.from_s, t.from_s) AS from_s, least(u.to_s, t.to_s) AS to_s
FROM _kueue_usage u JOIN _kueue_tree t USING (queue, flavor, resource)
WHERE t.from_s <= u.to_s AND t.to_s > u.from_s AND exceeds(used, nominal);
