-- An answer's author is whoever the API server says last wrote that field.
CREATE OR REPLACE VIEW decisions AS
WITH changes AS (
    SELECT t_s, rv, uid, job, last_value(flavor IGNORE NULLS) OVER w AS flavor, unnest(list_filter([
        CASE WHEN nth > lag(nth, 1, 0) OVER w THEN ['reserved', 'Quota reserved in ' || queue, 'QuotaReserved'] END,
        CASE WHEN admitted AND NOT lag(admitted, 1, false) OVER w
            THEN ['admitted', 'Quota is reserved and every check is Ready', 'Admitted'] END,
        CASE WHEN evicted IS NOT NULL AND lag(evicted) OVER w IS NULL THEN ['evicted', evicted.message, 'Evicted'] END
    ], lambda change: change IS NOT NULL)) AS change,
        '/f:status/f:conditions/k:{"type":"' || change[3] || '"}/f:status' AS field
    FROM _workload_events
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
    UNION ALL
    SELECT t_s, rv, uid, job, last_value(flavor IGNORE NULLS) OVER w,
        [lower(c.state), _unprefixed(c.name) || ': ' || c.message],
        '/f:status/f:admissionChecks/k:{"name":"' || c.name || '"}/f:state'
    FROM (SELECT *, unnest(checks) AS c FROM _workload_events)
    WINDOW w AS (PARTITION BY uid, c.name ORDER BY rv, t_s)
    QUALIFY c.state <> 'Pending' AND c.state IS DISTINCT FROM lag(c.state) OVER w
),
written AS (
    SELECT DISTINCT ON (uid, rv) uid, CAST(resource_version AS BIGINT) AS rv, from_json(object,
        '{"metadata": {"managedFields": [{"manager": "VARCHAR", "fieldsV1": "JSON"}]}}').metadata.managedFields
            AS owners
    FROM _capture_events
    WHERE kind = 'Workload'
),
authored AS (
    SELECT c.*, [m.manager FOR m IN owners IF json_exists(m.fieldsV1, field)][1] AS actor
    FROM changes c JOIN written USING (uid, rv)
)
SELECT a.t_s, job, change[1] AS decision, actor, change[2] AS reason, flavor, q.nominal, q.quota
FROM authored a LEFT JOIN (SELECT job, max(queue) AS queue FROM reservations GROUP BY job) r USING (job)
ASOF LEFT JOIN quotas q ON q.namespace = r.queue AND q.from_s <= a.t_s
ORDER BY rv, change[1] = 'admitted';
