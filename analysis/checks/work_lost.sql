/*
summary: Faults throw away few enough GPU-seconds of work.
violation: too much work was thrown away
role: threshold
reads: [Job, Pod]
limits: [max]
unit: number
options: {tenant: tenant, priority: priority, load: load, fault: fault}
needs_faults: true
*/
CREATE TABLE losses AS
SELECT * EXCLUDE (stopped_rv)
FROM displaced
WHERE fault IN (SELECT id FROM selected_faults) AND job IN (SELECT job FROM selected_jobs);

-- Losing nothing counts only if something was running that could have been lost.
CREATE TABLE summary AS
SELECT count(*) AS examined, (SELECT coalesce(sum(lost_gpu_s), 0) FROM losses) AS measured
FROM pods p SEMI JOIN selected_jobs USING (job)
WHERE EXISTS (
    FROM selected_faults f
    WHERE p.started_s <= coalesce(f.healed_s, end_s()) AND coalesce(p.ended_s, end_s()) >= f.injected_s
);

FROM losses WHERE lost_gpu_s > 0 AND (SELECT measured FROM summary) > check_limit() ORDER BY lost_gpu_s DESC, pod;
