WITH groups AS (
    SELECT uid, resource_group, bool_or(of_gpus) AS of_gpus, bool_or(matches) AS matches, min(since_s) AS since_s,
        bool_or(ever) IS TRUE AS ever, min(preempt_s) AS preempt_s, count(*) AS flavors, count(topology) > 0 AS places
    FROM _kueue_options
    GROUP BY uid, resource_group
),
-- It needs one flavor of every group.
wholes AS (
    SELECT uid, arg_max(resource_group, (of_gpus, -resource_group)) AS resource_group, bool_and(matches) AS matches,
        max(since_s) AS since_s, bool_and(ever) AS ever, max(flavors) AS flavors, bool_or(places) AS places,
        CASE WHEN count(preempt_s) = count(*) THEN max(preempt_s) END AS preempt_s
    FROM groups
    GROUP BY uid
),
lined AS (FROM _kueue_line LEFT JOIN wholes USING (uid)),
-- Timestamps are whole seconds, and an eviction may or may not renew one, so any equal that is not plainly younger may
-- be the head of a strict queue.
blockers AS (
    SELECT queue, rank, hash(amounts, specs) AS class, min(born_s) AS born_s FROM lined
    WHERE strict AND (since_s = 'inf' OR places OR barred IS NOT NULL)
    GROUP BY ALL
),
turns AS (
    SELECT *, strict AND (rank < max(rank) OVER (PARTITION BY queue) OR EXISTS (
        FROM blockers b
        WHERE b.queue = l.queue AND b.rank = l.rank AND b.class <> hash(l.amounts, l.specs)
            AND b.born_s <= l.asked_s + skew_s()
    )) AS behind
    FROM lined l
),
topologies AS (
    SELECT name AS topology, json_extract_string(arg_max(object, rv), '$.spec.levels[*].nodeLabel') AS levels
    FROM _objects('kueue.x-k8s.io', 'Topology')
    GROUP BY name
)
SELECT job, asked_s, greatest(open_s, t.since_s, o.since_s) AS since_s, 'its quota has room for it' AS problem,
    coalesce(barred, CASE
        WHEN NOT t.matches THEN 'no flavor of its queue suits it'
        WHEN NOT t.ever THEN 'it asks for more than its queue can ever have'
        WHEN behind THEN 'a job ahead of it in a strict queue is waiting'
        WHEN t.since_s = 'inf' THEN 'its quota has no room for it'
    END) AS obstacle, barred IS NOT NULL OR NOT t.ever AS hopeless,
    CASE WHEN t.since_s = 'inf' AND t.preempt_s IS NOT NULL AND NOT behind
        THEN greatest(open_s, t.preempt_s) END AS preempt_s,
    CASE
        WHEN amounts IS NULL THEN 'its Workload has no pod sets'
        WHEN t.since_s = 'inf' AND len(specs) > 1 AND flavors > 1
            THEN 'its pod sets fit no one flavor, and might fit several'
        WHEN NOT list_contains(getvariable('watched'), 'LocalQueue') AND EXISTS (
            FROM edits e JOIN _plan_jobs p ON p.tenant = coalesce(e.tenant, p.tenant)
                WHERE e.kind = 'LocalQueue' AND p.job = t.job
        ) THEN 'its LocalQueue was edited, and this run did not capture those'
    END AS unjudged,
    CASE WHEN o.uid IS NULL THEN places IS TRUE ELSE topology IS NOT NULL END AS placed,
    -- A job that is admitted and not whole has nodes assigned to it, and under waitForPodsReady it holds up all others.
    placed OR timer('pods_ready') IS NOT NULL OR is_shared() AS yields, node_labels, tolerations,
    -- Formats 1 and 2 kept no Topology. A run's own has racks once a load asks for one.
    coalesce(levels, ['stormgpu.io/rack'][:(SELECT count(*) FROM _plan_jobs WHERE topology = 'rack')]) AS level_labels
FROM turns t
LEFT JOIN (FROM _kueue_options WHERE since_s < 'inf') o USING (uid, resource_group)
LEFT JOIN topologies USING (topology)
UNION ALL BY NAME
SELECT job, t_s AS asked_s, t_s AS since_s, 'it has quota and every check is Ready' AS problem, CASE
        WHEN reserved AND evicted IS NOT NULL THEN 'it is being evicted'
        WHEN NOT reserved THEN 'it is backing off, or was turned down'
        WHEN len([c FOR c IN checks IF c.state <> 'Ready']) > 0 THEN 'an admission check has not passed it'
    END AS obstacle
FROM _kueue_last ANTI JOIN _kueue_line USING (uid)
WHERE NOT over AND vanished_s IS NULL AND (NOT admitted OR evicted IS NOT NULL);
