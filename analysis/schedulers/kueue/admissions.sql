WITH edges AS (FROM _kueue_workloads QUALIFY admitted <> lag(admitted, 1, false) OVER (PARTITION BY uid
    ORDER BY rv, t_s)),
stretches AS (
    SELECT *, coalesce(lead(t_s) OVER w, vanished_s) AS until_s, lead(rv) OVER w AS until_rv,
        list_distinct(flatten([map_values(s.flavors) FOR s IN sets])) AS flavors
    FROM edges
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
    QUALIFY admitted
)
SELECT job, t_s AS from_s, until_s AS to_s, rv AS from_rv, until_rv AS to_rv, 'admitted ' || CASE
        WHEN listed THEN NULL
        WHEN NOT reserved THEN 'with no quota reserved'
        WHEN NOT active THEN 'though deactivated'
        ELSE 'while ' || [_unprefixed(c.name) || ' was ' || c.state FOR c IN checks IF c.state <> 'Ready'][1]
    END AS problem, f.node_labels
FROM stretches s
-- Where pod sets differ in their flavors, no label holds for all of the job's pods.
LEFT JOIN _kueue_flavors f ON f.flavor = CASE WHEN len(flavors) = 1 THEN flavors[1] END AND NOT listed
    AND f.from_s <= greatest(start_s(), t_s - skew_s()) AND f.to_s > t_s + skew_s();
