-- A pod's GPUs are those of the claim that is made for it from a template.

UPDATE _pods SET gpus = templates.gpus
FROM (
    SELECT namespace, name, any_value(list_sum([r.exactly.count FOR r IN from_json(object,
        '{"spec": {"spec": {"devices": {"requests": [{"exactly": {"count": "BIGINT"}}]}}}}').spec.spec.devices.requests
    ])) AS gpus
    FROM _capture_events
    WHERE kind = 'ResourceClaimTemplate'
    GROUP BY namespace, name
) templates
WHERE templates.namespace = _pods.namespace AND templates.name = _pods.claim_template;

INSERT INTO devices
SELECT DISTINCT ON (node, d.name) node, d.name, d.attributes.uuid.string, d.attributes.productName.string,
    d.attributes['stormgpu.io/numaNode'].int, d.attributes['stormgpu.io/nvlinkDomain'].int
FROM (SELECT node, unnest(devices) AS d FROM _slice_events)
ORDER BY node, d.name;

CREATE TABLE _claim_events AS
SELECT t_s, CAST(resource_version AS BIGINT) AS rv, listed, namespace, name, uid, type = 'DELETED' AS gone,
    gone OR o.metadata.deletionTimestamp IS NOT NULL AS deleting, o.metadata.ownerReferences[1].uid AS pod_uid,
    list_sum([r.exactly.count FOR r IN o.spec.devices.requests]) AS gpus,
    CASE WHEN NOT gone THEN o.status.allocation.devices.results END AS results
FROM (
    SELECT *, from_json(object, '{"metadata": {"ownerReferences": [{"uid": "VARCHAR"}], "deletionTimestamp": "VARCHAR"},
        "spec": {"devices": {"requests": [{"exactly": {"count": "BIGINT"}}]}},
        "status": {"allocation": {"devices": {"results": [{"pool": "VARCHAR", "device": "VARCHAR"}]}}}}') AS o
    FROM _capture_events
    WHERE kind = 'ResourceClaim' AND t_s <= end_s()
);

-- What ended during a gap is known to have lasted only until it was last seen.
INSERT INTO allocations
WITH numbered AS (
    SELECT *, count_if(changed) OVER (PARTITION BY uid ORDER BY rv, t_s) AS nth
    FROM (
        SELECT *, results IS DISTINCT FROM lag(results) OVER (PARTITION BY uid ORDER BY rv, t_s) AS changed
        FROM _claim_events
    )
),
stretches AS (
    SELECT any_value(name) AS claim, any_value(pod_uid) AS pod_uid, any_value(results) AS results,
        min(t_s) AS from_s, min(rv) AS from_rv, max(rv) AS last_rv, max(t_s) AS last_s, lead(min(t_s)) OVER w AS next_s,
        lead(CASE WHEN NOT arg_min(listed, (rv, t_s)) THEN min(rv) END) OVER w AS next_rv
    FROM numbered
    GROUP BY uid, nth
    WINDOW w AS (PARTITION BY uid ORDER BY nth)
)
SELECT claim, p.job, p.pod, r.pool, r.device, from_s, coalesce(next_s, vanished_s) AS released_s, from_rv,
    coalesce(next_rv, CASE WHEN released_s IS NOT NULL THEN last_rv + 1 END)
FROM (SELECT *, unnest(results) AS r, _vanished_s('ResourceClaim', last_s) AS vanished_s FROM stretches) s
LEFT JOIN _pods p ON p.uid = s.pod_uid
ORDER BY from_rv, r.device;

-- ResourceQuota charges a claim for as long as it exists, allocated or not.
INSERT INTO _charges BY NAME
WITH lives AS (
    SELECT any_value(namespace) AS namespace, any_value(name) AS charged, any_value(gpus) AS gpus, min(t_s) AS from_s,
        NOT arg_min(listed, (rv, t_s)) AS seen, min(rv) AS from_rv, any_value(pod_uid) AS pod_uid,
        min(t_s) FILTER (gone) AS gone_s, max(t_s) AS last_s, bool_or(deleting) AS deleting,
        -- One that was orphaned is meant to stay, though without devices.
        arg_max(pod_uid IS NULL AND results IS NULL, (rv, t_s)) AS orphaned,
        coalesce(max(rv) FILTER (NOT deleting), min(rv) - 1) AS last_whole_rv,
        CASE WHEN NOT arg_min(listed, (rv, t_s)) FILTER (deleting) THEN min(rv) FILTER (deleting) END AS deleting_rv
    FROM _claim_events
    GROUP BY uid
)
SELECT l.namespace, charged, l.gpus, from_s, seen, from_rv, CASE WHEN NOT orphaned THEN p.ended_s END AS done_s,
    coalesce(gone_s, vanished_s) AS to_s,
    coalesce(l.deleting_rv, CASE WHEN deleting OR to_s IS NOT NULL THEN last_whole_rv + 1 END) AS until_rv
FROM (SELECT *, _vanished_s('ResourceClaim', last_s) AS vanished_s FROM lives) l
LEFT JOIN _pods p ON p.uid = l.pod_uid
WHERE l.gpus > 0;
