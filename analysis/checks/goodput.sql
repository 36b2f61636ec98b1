/*
summary: A high enough share of the GPU time that jobs held ended in finished work.
violation: GPU time did not end in finished work
role: threshold
timed: true
reads: [Job, Pod]
limits: [min]
unit: share
higher_is_better: true
options: {tenant: tenant, priority: priority, load: load}
*/
CREATE TABLE samples AS FROM job_goodput SEMI JOIN selected_jobs USING (job);

-- All that an unfinished job held may yet come to good, or none of it.
CREATE TABLE summary AS
SELECT count(*) AS examined, coalesce(sum(good_gpu_s), 0) / sum(held_gpu_s) AS measured,
    sum(coalesce(good_gpu_s, held_gpu_s)) / sum(held_gpu_s) < check_limit() - 1e-9 AS missed,
    CASE WHEN measured < check_limit() - 1e-9
        THEN 'it was unfinished when the run was cut off, so the value is only a lower bound'
    END AS doubt, count(*) - count(good_gpu_s) AS doubted,
    'it is planned to run for ever, so it has no work to finish' AS excuse,
    (FROM selected_jobs SELECT count(*) WHERE load IS NOT NULL AND runtime_s IS NULL) AS excused
FROM samples;

FROM samples
WHERE good_gpu_s < check_limit() * held_gpu_s AND (SELECT missed FROM summary)
ORDER BY held_gpu_s - good_gpu_s DESC, job;
