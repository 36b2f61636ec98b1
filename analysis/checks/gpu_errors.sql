/*
summary: No GPU reports a hardware XID or an uncorrected memory error, and none is lost.
violation: GPUs reported errors
role: invariant
reads: [GpuSample]
certain: true
recorded: true
*/
CREATE VIEW real_samples AS FROM gpu_readings WHERE source <> 'simulated';

-- NVIDIA puts these down to the application, and not to the GPU.
CREATE MACRO of_an_application(code) AS code IN (13, 31, 43, 45, 68, 109);

CREATE VIEW told AS SELECT *, kind = 'xid' AND of_an_application(code) AS by_application FROM gpu_events;

-- What an exporter showed of each GPU. It leaves out a value that it cannot get, and has only the last XID.
CREATE TABLE exported AS
SELECT node, gpu_uuid, max(t_s) AS last_s, count(ecc_uncorrected) > 0 AS has_ecc,
    count(remapped_rows) > 0 AS has_rows, CASE
        WHEN max(t_s) FILTER (utilization IS NOT NULL) < max(max(t_s)) OVER (PARTITION BY node) - skew_s()
            THEN 'its exporter stopped giving its utilisation, so it may be lost'
        WHEN count(last_xid) = 0 THEN 'its exporter never gave an XID metric for it; an agent would see XIDs'
        WHEN bool_or(last_xid = 45) THEN 'its last XID was 45, which can follow a hardware XID and hide it'
        WHEN bool_or(last_xid > 0 AND NOT of_an_application(last_xid))
            THEN 'a hardware XID stood in its exporter, which would not show a repeat'
        WHEN NOT (has_ecc OR has_rows) THEN 'its exporter gave neither ECC counters nor remapped rows'
    END AS doubt
FROM (SELECT * REPLACE (coalesce(parent_uuid, gpu_uuid) AS gpu_uuid) FROM real_samples WHERE source = 'dcgm')
ANTI JOIN (SELECT DISTINCT gpu_uuid FROM real_samples WHERE source = 'nvml') USING (gpu_uuid)
GROUP BY node, gpu_uuid;

CREATE TABLE summary AS
SELECT count(DISTINCT (node, gpu_uuid)) AS examined, count(*) > 0 AS applies,
    (SELECT count(DISTINCT (node, gpu_uuid, detail)) || ' GPUs cannot be read, or report no XIDs' FROM told
        WHERE kind IN ('no-xids', 'unreadable')
        HAVING count(*) > 0) AS doubt,
    concat_ws('; ', unsampled(), (
        SELECT 'of ' || count(*) || ' GPUs, ECC counters were never seen, and remapped rows stand for them'
        FROM exported
        WHERE has_rows AND NOT has_ecc
        HAVING count(*) > 0
    ), (
        SELECT 'not counted: ' || string_agg(DISTINCT detail || CASE WHEN by_application THEN ', of an application'
            ELSE ', from before the first sample' END, '; ')
        FROM told
        WHERE by_application OR kind = 'earlier-xid'
    )) AS note
FROM real_samples;

SELECT gpu_uuid, node, t_s, source, detail AS error, NULL AS unjudged
FROM told
WHERE kind IN ('xid', 'lost') AND NOT by_application
-- A lost GPU is reported for as long as it is lost.
QUALIFY kind = 'xid' OR row_number() OVER (PARTITION BY node, gpu_uuid, detail ORDER BY t_s) = 1
UNION ALL
SELECT gpu_uuid, node, t_s, source, more || words, NULL
FROM (
    SELECT *, total - lag(total) OVER (PARTITION BY node, gpu_uuid, source, words ORDER BY t_s) AS more
    FROM (
        SELECT *, unnest([ecc_uncorrected, remapped_rows]) AS total,
            unnest([' uncorrected ECC errors', ' rows remapped for uncorrected errors']) AS words
        FROM real_samples
    )
    WHERE total IS NOT NULL
)
WHERE more > 0
UNION ALL
SELECT gpu_uuid, node, min(t_s), source, 'a row of its memory could not be remapped', NULL
FROM real_samples
WHERE remap_failed
GROUP BY gpu_uuid, node, source
UNION ALL
SELECT gpu_uuid, node, last_s, 'dcgm', NULL, doubt FROM exported WHERE doubt IS NOT NULL
ORDER BY t_s, node, gpu_uuid;
