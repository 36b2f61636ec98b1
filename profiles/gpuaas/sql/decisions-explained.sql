-- Decisions that lack a detail, and kinds of decision that never came.
SELECT decision, job, t_s, actor, reason, flavor, quota
FROM (SELECT unnest(['reserved', 'ready', 'retry', 'rejected', 'admitted', 'evicted']) AS decision)
LEFT JOIN decisions USING (decision)
WHERE t_s IS NULL OR actor IS NULL OR coalesce(reason, '') = '' OR flavor IS NULL OR quota IS NULL
