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
CREATE VIEW told AS SELECT *, kind = 'xid' AND code IN (13, 31, 43, 45, 68, 109) AS by_application FROM gpu_events;

CREATE TABLE summary AS
SELECT count(DISTINCT (node, gpu_uuid)) AS examined, count(*) > 0 AS applies,
    (SELECT count(DISTINCT (node, gpu_uuid, detail)) || ' GPUs cannot be read, or report no XIDs' FROM told
        WHERE kind IN ('no-xids', 'unreadable')
        HAVING count(*) > 0) AS doubt,
    concat_ws('; ', unsampled(), (
        SELECT 'not counted: ' || string_agg(DISTINCT detail || CASE WHEN by_application THEN ', of an application'
            ELSE ', from before the first sample' END, '; ')
        FROM told
        WHERE by_application OR kind = 'earlier-xid'
    )) AS note
FROM real_samples;

SELECT t_s, node, gpu_uuid, source, detail AS error FROM told WHERE kind IN ('xid', 'lost') AND NOT by_application
-- A lost GPU is reported for as long as it is lost.
QUALIFY kind = 'xid' OR row_number() OVER (PARTITION BY node, gpu_uuid, detail ORDER BY t_s) = 1
UNION ALL
SELECT t_s, node, gpu_uuid, source, more || ' uncorrected ECC errors'
FROM (
    SELECT *, ecc_uncorrected - lag(ecc_uncorrected) OVER (PARTITION BY node, gpu_uuid, source ORDER BY t_s) AS more
    FROM real_samples
    WHERE ecc_uncorrected IS NOT NULL
)
WHERE more > 0
ORDER BY t_s, node, gpu_uuid;
