-- A stage had a pod before those of the stage that it depends on had ended.
WITH lives AS (SELECT job, load, p.created_s, p.ended_s FROM pods p JOIN jobs USING (job))
SELECT DISTINCT later.job, earlier.job AS too_early_for
FROM (VALUES ('train', 'ingest'), ('convert', 'train'), ('serve', 'convert')) needs(stage, need)
JOIN lives later ON later.load = stage
JOIN lives earlier ON earlier.load = need AND (stage <> 'convert' OR later.job[8:] = earlier.job[6:])
WHERE later.created_s < coalesce(earlier.ended_s, end_s())
