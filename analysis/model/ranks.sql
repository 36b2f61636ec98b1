/** ranks: A job's priority, over a stretch of time: the one that its queue orders it by, or else its pods'.
  job, from_s, to_s: Which, and when. The first stretch and the last have no end.
  rank: The number.
*/
CREATE TABLE ranks AS
WITH changes AS (
    FROM _queued_ranks
    UNION ALL
    SELECT job, min(created_s), rank FROM _pods ANTI JOIN _queued_ranks USING (job) WHERE rank IS NOT NULL
        GROUP BY job, rank
)
SELECT job, CASE WHEN row_number() OVER w > 1 THEN t_s ELSE '-inf' END AS from_s, lead(t_s, 1, 'inf') OVER w AS to_s,
    rank
FROM changes
WINDOW w AS (PARTITION BY job ORDER BY t_s);
