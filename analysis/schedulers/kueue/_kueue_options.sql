-- For each Workload in line, each flavor that it may take for a group of resources, and since when that has had room.
CREATE TABLE _kueue_options AS
WITH offered AS (
    SELECT t.*, f.from_s AS flavor_s, node_labels, taints, tolerations, topology,
        flatten(list(map_keys(node_labels)) OVER (PARTITION BY queue, resource)) AS label_keys
    FROM _kueue_tree t JOIN _kueue_flavors f USING (flavor)
    WHERE t.to_s > end_s() AND f.to_s > end_s() AND resource_group IS NOT NULL
),
choices AS (
    SELECT uid, rank, a.quantity, o.*, within_queue, reclaim, NOT list_contains([
            len(untolerated([t FOR t IN coalesce(taints, []) IF t.effect <> 'PreferNoSchedule'],
                list_concat(spec.tolerations, o.tolerations))) = 0
            -- Only the labels that the group's flavors have are held against the pod's selector.
            AND selects_node([[r FOR r IN term IF list_contains(label_keys, r.key)] FOR term IN _node_terms(spec)], '',
                node_labels)
            -- A flavor need suit only the pod sets that ask for its resources.
            FOR spec IN a.specs
        ], false) AS matches
    FROM (SELECT *, unnest(amounts) AS a FROM _kueue_line WHERE barred IS NULL) l
    JOIN offered o ON o.queue = l.queue AND o.resource = a.resource
),
-- Each size is tried against the most that every queue held in several last stretches of the run, against empty
-- queues, and against the present without its own queue's lower priorities.
trials AS (
    SELECT row_number() OVER (ORDER BY queue, flavor, resource, quantity, rank, trial) AS id, end_s() AS t_s, *,
        end_s() - coalesce(TRY_CAST(trial AS DOUBLE), 0) AS back_s
    FROM (
        SELECT DISTINCT queue, flavor, resource, quantity, rank, within_queue,
            unnest(['0', '2', '5', '10', '20', '60', '300', '1e9', 'empty', 'evicting']) AS trial
        FROM choices
        WHERE matches
    )
),
peaks AS (
    SELECT back_s, queue, flavor, resource, max(used) AS used
    FROM (SELECT DISTINCT back_s FROM trials) JOIN _kueue_usage ON to_s > back_s
    GROUP BY ALL
),
held AS (
    SELECT id, queue, sum(quantity) AS used
    FROM (
        SELECT id, p.queue, used AS quantity FROM trials JOIN peaks p USING (back_s, flavor, resource)
            WHERE trial <> 'empty'
        UNION ALL
        SELECT id, queue, quantity FROM trials
        UNION ALL
        SELECT id, queue, -h.quantity
        FROM trials t JOIN (FROM _kueue_holdings WHERE to_s IS NULL) h USING (queue, flavor, resource)
        JOIN (SELECT uid, coalesce(rank, 0) AS rank FROM _kueue_last) v USING (uid)
        WHERE trial = 'evicting' AND within_queue LIKE 'Lower%' AND v.rank < t.rank
    )
    GROUP BY id, queue
),
outcomes AS (
    SELECT queue, flavor, resource, quantity, rank,
        coalesce(min(back_s) FILTER (fits AND trial NOT IN ('empty', 'evicting')), 'inf') AS room_s,
        bool_or(fits) AS ever, bool_or(fits AND trial = 'evicting') AS by_evicting,
        max(used) FILTER (trial = 'evicting') AS own_used
    FROM (
        SELECT *, id NOT IN (SELECT id FROM _kueue_overdrafts('trials', 'held', 0)) AS fits
            FROM trials JOIN held USING (id, queue)
    )
    GROUP BY ALL
),
-- Only what happens in its own cohort changes a queue's room.
moves AS (
    SELECT root, flavor, resource, max(u.from_s) AS moved_s
    FROM _kueue_usage u JOIN (FROM _kueue_tree WHERE to_s > end_s()) USING (queue, flavor, resource)
    GROUP BY ALL
)
SELECT uid, resource_group, flavor, bool_or(resource = gpu()) AS of_gpus, bool_and(matches) AS matches,
    any_value(node_labels) AS node_labels, any_value(tolerations) AS tolerations, any_value(topology) AS topology,
    greatest(max(flavor_s), max(from_s), max(CASE WHEN room_s < 'inf' THEN least(room_s, moved_s) ELSE 'inf' END))
        AS since_s,
    bool_and(ever) AS ever,
    CASE WHEN bool_and(room_s < 'inf' OR (by_evicting AND NOT exceeds(quantity, nominal))
            OR (reclaim = 'Any' AND NOT exceeds(own_used, nominal)))
        THEN greatest(max(flavor_s), max(from_s), max(moved_s))
    END AS preempt_s
FROM choices LEFT JOIN outcomes USING (queue, flavor, resource, quantity, rank)
LEFT JOIN moves USING (root, flavor, resource)
GROUP BY uid, resource_group, flavor;
