-- One that was waiting before we looked has waited since it was made, or last sent back.
SELECT e.job, CASE WHEN e.unseen THEN least(t_s, greatest(m.born_s, back_s)) ELSE t_s END AS from_s,
    coalesce(lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s), vanished_s) AS to_s
FROM (
    SELECT *, active AND NOT (admitted OR over) AS wanting, listed AND lag(rv) OVER w IS NULL AS unseen
    FROM _kueue_workloads SEMI JOIN _members USING (uid)
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
    QUALIFY wanting <> lag(wanting, 1, false) OVER w
) e
JOIN _members m USING (uid)
QUALIFY wanting;
