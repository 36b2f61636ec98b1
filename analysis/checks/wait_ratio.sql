/*
summary: The selected jobs' waits stay within a multiple of those of a baseline, which counts as at least `floor` (1s).
violation: jobs waited too much longer than the baseline
role: threshold
reads: [Job, Pod]
limits: [max, mean, pNN]
unit: number
options: {tenant: tenant, priority: priority, load: load, phase: phase, baseline_tenant: tenant, baseline_load: load,
  baseline_phase: phase, floor: duration}
*/
CREATE TABLE samples AS
SELECT job, tenant, wait_s AS seconds, to_s IS NULL AS open FROM _selected_waits WHERE first;

-- It is selected as the others are, but for what its own options say. A tenant of its own has loads of its own.
CREATE TABLE baseline AS
SELECT count(*) AS jobs, count(*) FILTER (to_s IS NULL) AS open,
    greatest(_statistic(list(wait_s)), coalesce(_option('floor')::DOUBLE, 1)) AS seconds
FROM waits w JOIN jobs USING (job)
WHERE first AND load IS NOT NULL AND job NOT IN (SELECT job FROM samples) AND _selects('priority', priority)
    AND CASE WHEN coalesce(_option('baseline_tenant'), _option('baseline_load')) IS NULL
        THEN _selects('tenant', tenant) AND _selects('load', load)
        ELSE _selects('baseline_tenant', tenant) AND _selects('baseline_load', load)
    END
    AND (_option('baseline_phase') IS NULL
        OR EXISTS (FROM phases p WHERE phase = _option('baseline_phase') AND p.from_s <= w.from_s
            AND w.from_s < p.to_s));

CREATE TABLE summary AS
SELECT count(*) AS examined,
    CASE WHEN any_value(b.jobs > 0 AND b.open = 0) THEN _statistic(list(s.seconds)) / nullif(any_value(b.seconds), 0)
        END AS measured,
    CASE
        WHEN any_value(b.jobs = 0) THEN 'the baseline has no job of its own'
        WHEN any_value(b.open > 0) THEN 'jobs of the baseline never started'
        WHEN _statistic(list(CASE WHEN s.open THEN 'inf'::DOUBLE ELSE s.seconds END)) > _limit() * any_value(b.seconds)
            THEN count_if(s.open) || ' jobs had not started when the run ended, so the value is only a lower bound'
    END AS doubt
FROM samples s, baseline b;

SELECT job, tenant, s.seconds AS wait_s, b.seconds AS baseline_s
FROM samples s, baseline b
WHERE s.seconds > _limit() * b.seconds AND (SELECT measured FROM summary) > _limit()
ORDER BY wait_s DESC, job;
