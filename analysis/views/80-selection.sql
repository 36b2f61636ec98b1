-- What a check's options select. Outside a check there are none, and everything is selected.

CREATE MACRO _option(name) AS json_extract_string(getvariable('options'), '$.' || name);
CREATE MACRO _selects(name, value) AS _option(name) IS NULL OR _option(name) IS NOT DISTINCT FROM value;
CREATE MACRO _limit() AS CAST(getvariable('limit') AS DOUBLE);

CREATE VIEW _selected_jobs AS
FROM jobs
WHERE _selects('tenant', tenant) AND _selects('priority', priority) AND _selects('load', load) AND _judged(job)
    AND job NOT IN (SELECT job FROM _service_jobs)
    -- A recording sees every pod of a cluster, and most have nothing to do with GPUs.
    AND (NOT _recording() OR (gpus > 0 AND coalesce(finished_s > start_s(), true)));

CREATE VIEW _selected_phases AS FROM phases WHERE _selects('phase', phase);
CREATE VIEW _selected_faults AS FROM faults WHERE _selects('fault', kind);

CREATE MACRO _in_phase(t_s) AS
    _option('phase') IS NULL OR EXISTS (FROM _selected_phases ph WHERE ph.from_s <= t_s AND t_s < ph.to_s);
-- How much of a stretch lies in the selected phase.
CREATE MACRO _phase_s(a, b) AS
    (SELECT coalesce(sum(greatest(0, least(b, ph.to_s) - greatest(a, ph.from_s))), 0) FROM _selected_phases ph);

-- Whether a stretch touches the time that `phase`, `from` and `to` select.
CREATE MACRO _in_time(a, b) AS b > coalesce(_option('from')::DOUBLE, 0) AND a < coalesce(_option('to')::DOUBLE, 'inf')
    AND _phase_s(greatest(a, _option('from')::DOUBLE), least(b, _option('to')::DOUBLE)) > 0;

-- The selected jobs' waits that began in the selected phase. One that began in calm and ran into a fault says nothing
-- of calm times, unless it was over the limit already.
CREATE VIEW _selected_waits AS
SELECT * EXCLUDE (calm_for_s) REPLACE (least(wait_s, calm_for_s) AS wait_s)
FROM (
    SELECT job, tenant, priority, gpus, finished_s, first, w.from_s, w.to_s, wait_s,
        CASE WHEN _option('phase') IN ('before', 'after') THEN
            (SELECT min(f.injected_s) FROM faults f WHERE f.injected_s > w.from_s) - w.from_s
        END AS calm_for_s
    FROM _selected_jobs JOIN waits w USING (job)
    WHERE _in_phase(w.from_s)
)
WHERE calm_for_s IS NULL OR wait_s <= calm_for_s OR calm_for_s > _limit();

-- The statistic that the limit is on: max, mean or a percentile by nearest rank.
CREATE MACRO _statistic(samples) AS CASE getvariable('stat')
    WHEN 'max' THEN list_max(samples)
    WHEN 'mean' THEN list_sum(samples) / len(samples)
    ELSE list_sort(samples)[
        greatest(1, CAST(ceil(TRY_CAST(getvariable('stat')[2:] AS DOUBLE) / 100 * len(samples) - 1e-9) AS BIGINT))]
END;

-- Holds durations to the limit. `samples` has the columns seconds and open. An open one has not ended, so it is a
-- lower bound, which can break a limit but never satisfy one.
CREATE MACRO _durations(samples, noun) AS TABLE
SELECT count(*) AS examined, _statistic(list(seconds)) AS measured,
    CASE WHEN _statistic(list(CASE WHEN open THEN 'inf'::DOUBLE ELSE seconds END)) > _limit()
        THEN count_if(open) || ' ' || noun || ' when the run ended, so the value is only a lower bound'
    END AS doubt
FROM query_table(samples);
