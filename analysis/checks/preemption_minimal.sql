/*
summary: A preemption takes no victim that could have been spared.
violation: preemptions took more than they needed
role: invariant
reads: [Job, Pod, Node, Event]
promise: preemption
*/
CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM evictions e
-- What a job that is evicted whole was needed for shows only once its preemptor has quota.
WHERE trait('spares_victims') AND judged(job) AND (pod_uid IS NOT NULL
    OR t_s <= (SELECT max(reserved_s) FROM reservations r WHERE r.job = e.preemptor));

CREATE TABLE victims AS
SELECT job, t_s, uid, pod, node, shape, preemptor, preemptor_uid, grounds, floor(t_s / 60)::BIGINT AS minute,
    -- The pods of a group that is preempted only as a whole are one victim.
    CASE WHEN job IN (SELECT job FROM workloads WHERE evicted_whole)
        THEN job || '#' || count_if(preemption) OVER (PARTITION BY job ORDER BY deleting_rv) ELSE uid
    END AS unit
FROM evictions e JOIN pods p USING (job)
WHERE p.uid = pod_uid AND trait('spares_victims');

-- The pods around each victim: those that may have been on its node when it was chosen, and those that waited for it.
CREATE TABLE neighbours AS
WITH near AS (
    SELECT uid, shape, node AS home, bound_s, ended_s, created_s, stopped_s, nominations,
        unnest(minutes(created_s - skew_s(), coalesce(ended_s, end_s()) + 2 * skew_s())) AS minute, spot AS node
    FROM (SELECT *, unnest(list_distinct(list_concat([node], nominations))) AS spot FROM pods)
    WHERE spot IN (SELECT node FROM victims)
)
SELECT v.uid AS victim, n.shape,
    CASE
        WHEN least(bound_s, stopped_s, end_s()) > v.t_s
            AND (list_contains(nominations, v.node) OR n.uid = v.preemptor_uid
            OR (v.preemptor_uid IS NULL AND bound_s <= v.t_s + 60)) THEN 'claimant'
        WHEN home = v.node AND bound_s <= v.t_s + skew_s() THEN 'holder'
    END AS role,
    n.uid = v.uid OR coalesce(abs(o.t_s - v.t_s) <= skew_s() AND o.preemptor_uid IS NOT DISTINCT
        FROM v.preemptor_uid, false) AS taken,
    o.unit IS NOT DISTINCT FROM v.unit AS itself
FROM victims v JOIN near n USING (node, minute) LEFT JOIN victims o ON o.uid = n.uid
WHERE created_s <= v.t_s + skew_s() AND coalesce(ended_s, 'inf') >= v.t_s - 2 * skew_s() AND role IS NOT NULL;

-- A scheduler that puts no victim back is held only to stopping in time, so there the largest must have been spare.
WITH amounts AS (
    SELECT victim AS uid, resource, sum(quantity) FILTER (role = 'claimant') AS wanted,
        sum(quantity) - coalesce(sum(quantity) FILTER (taken), 0)
            + coalesce(CASE WHEN trait('reprieves_victims') THEN sum(quantity) FILTER (itself)
                ELSE max(quantity) FILTER (taken) END, 0) AS used
    FROM neighbours JOIN demands USING (shape)
    GROUP BY ALL
),
verdicts AS (
    SELECT uid, count(wanted) > 0 AS claimed, bool_or(wanted > 0 AND exceeds(used, coalesce((
            SELECT min(o.quantity) FROM node_offers o
            WHERE o.node = v.node AND o.resource = a.resource AND o.from_s <= v.t_s
                AND coalesce(o.to_s, 'inf') >= v.t_s - skew_s()
        ), 0))) AS in_the_way, list({resource: resource, quantity: wanted}) FILTER (wanted > 0) AS wanted
    FROM amounts a JOIN victims v USING (uid)
    GROUP BY uid
)
SELECT job, t_s, preemptor, 'pod ' || pod || ' could have stayed on ' || node AS problem,
    CASE
        WHEN NOT claimed THEN CASE WHEN is_shared() OR EXISTS (
            FROM pods p WHERE p.created_s <= v.t_s + skew_s() AND p.bound_s > v.t_s - skew_s() AND p.job <> v.job
        ) THEN 'the pod that it made room for went elsewhere' END
        WHEN EXISTS (FROM neighbours n JOIN shapes USING (shape)
            WHERE victim = v.uid AND role = 'claimant' AND unfollowed IS NOT NULL)
            THEN 'its preemptor needs more of a node than room'
        WHEN grounds IS DISTINCT FROM 'priority' AND grounds IS DISTINCT FROM 'borrowing' AND (
            account IN (SELECT queue FROM queues WHERE by_share) OR EXISTS (
                FROM limits l
                WHERE l.account = s.account AND l.from_s <= v.t_s + skew_s()
                    AND coalesce(l.to_s, 'inf') >= v.t_s - 2 * skew_s()
                    AND exceeds(l.used + [w.quantity FOR w IN wanted IF w.resource = l.resource][1], l.maximum)
            )
        ) THEN 'the room was needed in its queue'
        ELSE deaf_to('pods', v.t_s, v.t_s)
    END AS excused,
    CASE WHEN NOT claimed THEN 'nothing says which pod it made room for' END AS unjudged
FROM victims v JOIN verdicts USING (uid) JOIN job_specs s USING (job)
WHERE unit NOT IN (SELECT unit FROM victims JOIN verdicts USING (uid) WHERE in_the_way) AND judged(job)
UNION ALL
SELECT job, t_s, preemptor, 'the quota had room without it', CASE
        WHEN for_nodes THEN 'its queue also picks nodes, and may have needed those'
        WHEN EXISTS (FROM outages o WHERE list_contains(components, trait('decider'))
            AND e.t_s BETWEEN o.from_s AND deaf_until_s)
            THEN 'a fault kept the scheduler from hearing news'
    END, NULL
FROM needless_evictions e
WHERE judged(job)
ORDER BY t_s, job;
