/** fair_shares(claims): A claimant's share by weight, where none gets more than it wants. `claims` names a relation
    with `contest`, `weight`, `wanted` and the contest's `total`; the result has its columns too.
  level: What each unit of weight gets, among those that want more than that.
  share: What this one gets.
*/
CREATE MACRO fair_shares(claims) AS TABLE
SELECT * EXCLUDE (fill), max(fill) OVER (PARTITION BY contest) AS level, least(wanted, level * weight) AS share
FROM (
    SELECT *, (total - sum(wanted) OVER w + wanted) / (sum(weight) OVER (PARTITION BY contest) - sum(weight)
        OVER w + weight)
        AS fill
    FROM query_table(claims)
    WINDOW w AS (PARTITION BY contest ORDER BY wanted / weight ROWS UNBOUNDED PRECEDING)
);
