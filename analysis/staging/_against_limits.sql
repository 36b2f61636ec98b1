-- Each new charge, with the total that it made and the most that was allowed around that time.
-- Lowering a limit evicts nothing, and limits come on another watch than charges. `kind` is that of the limits.
CREATE MACRO _against_limits(charges, limits, of_kind) AS TABLE
WITH held AS (FROM query_table(charges) WHERE from_rv < coalesce(until_rv, from_rv + 1)),
totals AS (
    SELECT *, sum(step) OVER (PARTITION BY quota, resource, flavor ORDER BY rv) AS total
    FROM (
        SELECT quota, resource, flavor, charged, job, from_s, seen, unnest([from_rv, until_rv]) AS rv,
            unnest([quantity, -quantity]) AS step
        FROM held
    )
    WHERE rv IS NOT NULL
    QUALIFY seen AND step > 0
),
steady AS (
    SELECT quota, account, tenant, resource, flavor, maximum, min(from_s) AS from_s, max(coalesce(to_s, 'inf')) AS to_s
    FROM (
        SELECT *, count_if(changed) OVER (PARTITION BY quota, resource, flavor ORDER BY from_rv) AS stretch
        FROM (
            SELECT *, (maximum, from_s) IS DISTINCT FROM
                lag((maximum, to_s)) OVER (PARTITION BY quota, resource, flavor ORDER BY from_rv, from_s) AS changed
            FROM query_table(limits)
            WHERE maximum IS NOT NULL
        )
    )
    GROUP BY quota, account, tenant, resource, flavor, maximum, stretch
)
SELECT any_value(q.tenant) AS tenant, q.account, c.from_s AS t_s, rv, charged, job, quota AS limited_by, resource,
    flavor,
    step AS quantity, total,
    -- Around a limit's creation or deletion there may have been none.
    CASE WHEN min(q.from_s) <= greatest(start_s(), t_s - skew_s()) AND max(q.to_s) > t_s + skew_s()
        THEN max(maximum)
    END AS maximum,
    EXISTS (FROM gaps g WHERE g.kind = of_kind AND c.from_s BETWEEN g.from_s AND coalesce(g.to_s, end_s()) + skew_s())
        AS in_gap
FROM totals c JOIN steady q USING (quota, resource, flavor)
WHERE q.from_s <= c.from_s + skew_s() AND q.to_s >= c.from_s - skew_s()
GROUP BY q.account, c.from_s, rv, charged, job, quota, resource, flavor, step, total;
