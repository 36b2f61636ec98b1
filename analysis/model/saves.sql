/** saves: A stretch in which a job with a `checkpoint` worked, and saved as it went. Real nodes have none.
  job, gpus: Which, and its size.
  from_s, to_s: The stretch, which begins once it has resumed.
  every_s: The time between saves.
*/
CREATE TABLE saves AS
WITH loads AS (
    SELECT unnest(from_json(_manifest('profile.load'),
        '[{"name": "VARCHAR", "checkpoint": {"every_s": "DOUBLE", "resume_s": "DOUBLE"}}]'), recursive := true)
    WHERE getvariable('simulated')
),
stretches AS (
    SELECT job, gpus, from_s, least(to_s, finished_s, end_s()) AS until_s, every_s, resume_s,
        bool_or(until_s - from_s >= every_s) OVER earlier AS resumed
    FROM job_runs JOIN jobs USING (job) JOIN loads ON name = load
    WHERE every_s IS NOT NULL
    WINDOW earlier AS (PARTITION BY job ORDER BY from_rv ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT job, gpus, least(from_s + CASE WHEN resumed THEN resume_s ELSE 0 END, until_s) AS from_s, until_s AS to_s, every_s
FROM stretches;
