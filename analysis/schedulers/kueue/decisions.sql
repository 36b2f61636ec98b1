-- An answer's author is whoever the API server says last wrote that field.
WITH flavored AS (
    SELECT w.*, r.flavor, r.queue AS reserved_in FROM _kueue_workloads w
        LEFT JOIN _kueue_reservations r USING (uid, nth)
),
changes AS (
    SELECT t_s, rv, uid, job, flavor, reserved_in, unnest(list_filter([
        CASE WHEN begins THEN ['reserved', 'Quota reserved in ' || queue, 'QuotaReserved'] END,
        CASE WHEN admitted AND NOT lag(admitted, 1, false) OVER w
            THEN ['admitted', 'Quota is reserved and every check is Ready', 'Admitted'] END,
        CASE WHEN evicted IS NOT NULL AND lag(evicted) OVER w IS NULL THEN ['evicted', evicted.message, 'Evicted'] END
    ], lambda change: change IS NOT NULL)) AS change,
        '/f:status/f:conditions/k:{"type":"' || change[3] || '"}/f:status' AS field
    FROM flavored
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
    UNION ALL
    SELECT t_s, rv, uid, job, flavor, reserved_in,
        [lower(c.state), concat_ws(': ', _unprefixed(c.name), c.message)],
        '/f:status/f:admissionChecks/k:{"name":"' || c.name || '"}/f:state'
    FROM (SELECT *, unnest(checks) AS c FROM flavored)
    QUALIFY c.state <> 'Pending' AND c.state IS DISTINCT
        FROM lag(c.state) OVER (PARTITION BY uid, c.name ORDER BY rv, t_s)
),
written AS (
    SELECT DISTINCT ON (uid, rv) uid, rv, from_json(object,
        '{"metadata": {"managedFields": [{"manager": "VARCHAR", "fieldsV1": "JSON"}]}}').metadata.managedFields
            AS owners
    FROM _objects('kueue.x-k8s.io', 'Workload')
),
authored AS (
    SELECT c.*, [m.manager FOR m IN owners IF json_exists(m.fieldsV1, field)][1] AS actor
    FROM changes c JOIN written USING (uid, rv)
)
SELECT t_s, job, change[1] AS decision, actor, change[2] AS reason, flavor, q.nominal, q.quota
FROM authored a
ASOF LEFT JOIN (
    SELECT account, from_s, sum(nominal) AS nominal, CASE WHEN count(maximum) = count(*) THEN sum(maximum) END AS quota
    FROM _kueue_limits
    WHERE resource = gpu()
    GROUP BY account, from_s, from_rv
) q ON q.account = a.reserved_in AND q.from_s <= a.t_s
ORDER BY rv, change[1] = 'admitted';
