/*
summary: No pod stays Ready on a node that has stopped answering.
violation: pods stayed Ready on a dead node
role: invariant
reads: [Pod, Node]
options: {within: duration}
recorded: true
*/
CREATE TABLE silences AS
SELECT node, from_s, lead(from_s, 1, end_s()) OVER (PARTITION BY node ORDER BY from_s) AS to_s
FROM (
    SELECT node, from_s, silent FROM node_settings
    UNION ALL
    SELECT node, max(to_s), false FROM node_settings GROUP BY node HAVING count(to_s) = count(*)
)
QUALIFY silent;

CREATE TABLE dead AS
SELECT node, min(from_s) AS from_s, max(to_s) AS to_s
FROM (
    SELECT *, count_if(begins) OVER (PARTITION BY node ORDER BY from_s, to_s) AS nth
    FROM (SELECT *, from_s IS DISTINCT FROM lag(to_s) OVER (PARTITION BY node ORDER BY from_s, to_s) AS begins
        FROM silences)
)
GROUP BY node, nth;

CREATE VIEW summary AS
SELECT count(DISTINCT uid) AS examined, count(*) > 0 AS applies
FROM pods p JOIN dead d USING (node)
WHERE judged(job) AND started_s <= d.from_s AND coalesce(stopped_s, end_s()) >= d.from_s;

WITH stale AS (
    SELECT pod, r.node, greatest(r.from_s, d.from_s) AS dead_s, least(r.to_s, p.stopped_s, d.to_s) AS until_s
    FROM ready_pods r JOIN dead d USING (node) JOIN pods p USING (uid)
    WHERE judged(job) AND until_s - dead_s > within_s(10)
)
SELECT *, CASE WHEN undisturbed_s(NULL, ['controller-manager'], dead_s, until_s) <= within_s(10)
        THEN 'a fault kept the node controller from its work'
    END AS excused,
    CASE WHEN is_saturated() THEN 'the machine was saturated' END AS unjudged
FROM stale
ORDER BY dead_s, pod;
