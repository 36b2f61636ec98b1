-- The cause of each slice of a wait. What would have held the job back anyway comes before an outage.
CREATE TABLE _wait_findings AS
WITH slices AS (FROM _wait_slices WHERE NOT passed_over),
quotas AS (
    SELECT id, 1 AS nth, cause, quota, resource, NULL AS flavor, holder, detail,
        holder IS NULL AND cause = 'quota' AS shut
    FROM slices s JOIN _holds h USING (job)
    WHERE h.from_s <= t_s AND h.to_s > t_s AND cause <> 'backoff'
    UNION ALL
    SELECT id, 2, cause, quota, resource, flavor, NULL, detail, hopeless FROM _full_quotas
),
refusals AS (
    SELECT uid, t_s, NOT regexp_matches(message, 'exceeded quota|status unknown for quota') AS denied
    FROM _notices WHERE reason = 'FailedCreate'
),
found AS (
    SELECT * EXCLUDE (shut) FROM quotas
    UNION ALL BY NAME
    SELECT q.id, 0 AS nth, 'fault' AS cause, f.id AS holder, 'it had left its queue no room for the job' AS detail
    FROM quotas q JOIN slices USING (id) JOIN fault_targets f ON f.target = tenant AND t_s BETWEEN injected_s AND over_s
    WHERE shut AND disturbs(f.id, 'quota')
    UNION ALL BY NAME
    SELECT id, 4 AS nth, cause, resource, CASE cause WHEN 'fault' THEN hit END AS holder, detail,
        CASE WHEN NOT hopeless THEN ask END AS ask
    FROM _full_nodes
    UNION ALL BY NAME
    -- A lost node is to blame only if the jobs before this one would not have filled it.
    SELECT id, 3 AS nth, 'fault' AS cause, hit AS holder, 'it would have had room but for that' AS detail
    FROM _full_nodes JOIN slices s USING (id)
    WHERE hit IS NOT NULL AND NOT hopeless AND lost_places * s.gpus >= (
        SELECT coalesce(sum(u.gpus), 0) FROM unplaced u JOIN (SELECT job, due_s FROM jobs) j USING (job)
        WHERE u.from_s <= t_s AND u.to_s > t_s AND j.due_s < s.due_s
    ) + s.gpus * (lost_places > 0)::INT
    UNION ALL BY NAME
    SELECT s.id, 5 AS nth, 'fault' AS cause, coalesce(f.id, o.node) AS holder, 'the node of its pod was down' AS detail
    FROM (SELECT id, t_s, unnest(awaited_nodes) AS node FROM slices WHERE unbound IS NULL) s
    JOIN node_outages o ON o.node = s.node AND o.from_s <= t_s AND o.to_s > t_s
    LEFT JOIN fault_targets f ON f.target = s.node AND t_s BETWEEN injected_s AND over_s
    UNION ALL BY NAME
    SELECT id, 6 AS nth, 'fault' AS cause, fault AS holder,
        'it kept ' || list_intersect(components, needs)[1] || ' from its work' AS detail
    FROM (
        SELECT id, t_s, CASE
            WHEN kept_out THEN [trait('decider'), trait('enqueuer')]
            WHEN unbound IS NOT NULL THEN [trait('binder')]
            WHEN bound < needed THEN list_concat(creators, [CASE WHEN queued THEN trait('decider') END])
        END AS needs
        FROM slices
    ) JOIN outages o ON t_s BETWEEN o.from_s AND o.to_s
    LEFT JOIN (SELECT fault, decided_s FROM failovers) USING (fault)
    WHERE list_has_any(components, needs) AND coalesce(t_s <= decided_s, true)
        AND fault IN (SELECT id FROM faults WHERE confirmed_s IS NOT NULL)
    UNION ALL BY NAME
    SELECT *, 7 AS nth, 'job ahead' AS cause FROM _jobs_ahead
    UNION ALL BY NAME
    SELECT id, 8 AS nth, cause, detail FROM slices JOIN _holds h USING (job) WHERE h.from_s <= t_s AND h.to_s > t_s
    UNION ALL BY NAME
    SELECT id, 9 AS nth, words[1] AS cause, words[2] AS detail
    FROM (
        SELECT id, CASE
            WHEN passed_over THEN [CASE WHEN to_s - from_s < 1 THEN 'start-up' ELSE 'not examined' END, NULL]
            WHEN coalesce(submitted_s > s.t_s, true) THEN ['unknown', 'the API server had not accepted it']
            WHEN kept_out THEN ['unknown', 'its queue had room' || coalesce(' in the flavor ' || roomy, '')]
            WHEN unbound IS NOT NULL THEN ['unknown', 'nodes had room']
            WHEN bound >= needed THEN ['start-up', NULL]
            WHEN gate IS NOT NULL THEN ['suspension', 'its pod had the scheduling gate ' || gate]
            WHEN present >= needed THEN ['unknown', 'its pods were still gated, or had no claims']
            WHEN suspended_s IS NOT NULL AND s.t_s >= changed_s AND NOT queued THEN ['suspension', 'it was suspended']
            WHEN denied THEN ['admission check', 'the API server refused its pods']
            WHEN lost_pods THEN ['backoff', 'its controller had not yet replaced the pods that it lost']
            WHEN NOT denied THEN ['backoff', 'the quota had room again, and its controller had not yet retried']
            ELSE ['unknown', 'its pods had not been made']
        END AS words
        FROM _wait_slices s ASOF LEFT JOIN refusals USING (uid, t_s)
        LEFT JOIN (SELECT job, suspended_s, changed_s FROM job_objects) USING (job)
        LEFT JOIN (
            SELECT id, min(nullif(flavor, '')) AS roomy FROM _wait_flavors WHERE of_gpus AND suits AND short IS NULL
            GROUP BY id
        ) USING (id)
    )
)
SELECT id, job, tenant, account, wait_from_s, from_s, to_s, t_s, cause, quota, resource, flavor, holder, detail, ask
FROM found JOIN _wait_slices USING (id)
QUALIFY row_number() OVER (PARTITION BY id ORDER BY nth, holder, cause) = 1;
