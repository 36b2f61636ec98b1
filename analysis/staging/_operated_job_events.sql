-- The jobs that operators run. One that another such job owns is only that job's pod sets.
CREATE VIEW _operated_job_events AS
WITH versions AS MATERIALIZED (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, listed, namespace, name, uid, object, k.*,
        CASE WHEN is_operated(object ->> '$.metadata.ownerReferences[0].kind')
            THEN object ->> '$.metadata.ownerReferences[0].uid'
        END AS owner_uid,
        CASE WHEN state IS NOT NULL THEN [object ->> state] ELSE [
            c.type FOR c IN from_json(object -> '$.status.conditions', '[{"type": "VARCHAR", "status": "VARCHAR"}]')
            IF c.status = 'True'
        ] END AS words
    FROM _capture_events JOIN _job_kinds k USING (api_group, kind)
    WHERE list_has_any(getvariable('watched'), getvariable('operated_kinds')) AND t_s <= end_s()
),
entries AS (
    SELECT uid, s, unnest(CASE json_type(found) WHEN 'ARRAY' THEN from_json(found, '["JSON"]') ELSE [found] END) AS entry
    FROM (
        SELECT uid, s, object -> s.each AS found
        FROM (
            SELECT coalesce(owner_uid, uid) AS uid, object, pod_sets FROM versions
            WHERE len(pod_sets) > 0
            QUALIFY row_number() OVER (PARTITION BY coalesce(owner_uid, uid) ORDER BY rv) = 1
        ), unnest(pod_sets) sets(s)
    )
),
declared AS (
    SELECT uid, sum(pods)::BIGINT AS pods, list({'name': name, 'pods': pods, 'spec': spec}) AS templates
    FROM (
        SELECT uid, coalesce(entry ->> s.named_by, s.name) AS name,
            list_product([1] || [coalesce((entry ->> path)::BIGINT, 1) FOR path IN s.counts])::BIGINT - s.less AS pods,
            list_any_value([entry ->> (path || '.spec') FOR path IN s.templates]) AS spec
        FROM entries
    )
    WHERE spec IS NOT NULL AND pods > 0
    GROUP BY uid
),
done AS (SELECT job FROM _pod_events WHERE job IS NOT NULL AND uid IN (SELECT uid FROM _pod_events WHERE work_done))
SELECT t_s, rv, type, listed, api_group, kind, namespace, name, uid, pods,
    coalesce((object ->> suspend)::BOOLEAN, false) AS suspended, (object ->> restarts)::BIGINT AS restarts,
    -- One that has no end of its own is deleted once its work is done.
    list_has_any(words, successes) OR (endless AND type = 'DELETED' AND _job_name(namespace, name) IN (FROM done))
        AS succeeded,
    list_has_any(words, failures) AS failed, pods_first AS reuses_names, true AS awaits_old_pods,
    CASE type WHEN 'ADDED' THEN templates END AS templates
FROM versions LEFT JOIN declared USING (uid)
WHERE owner_uid IS NULL;
