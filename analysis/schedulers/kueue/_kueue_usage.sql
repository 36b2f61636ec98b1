-- What each queue held of each flavor and resource, from each version on.
CREATE TABLE _kueue_usage AS
SELECT queue, flavor, resource, rv, max(t_s) AS from_s, lead(max(t_s), 1, 'inf') OVER w AS to_s,
    sum(sum(step)) OVER w AS used
FROM (
    SELECT queue, flavor, resource, unnest([from_rv, until_rv]) AS rv, unnest([from_s, to_s]) AS t_s,
        unnest([quantity, -quantity]) AS step
    FROM _kueue_holdings
)
WHERE rv IS NOT NULL
GROUP BY queue, flavor, resource, rv
WINDOW w AS (PARTITION BY queue, flavor, resource ORDER BY rv);
