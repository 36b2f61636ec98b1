SELECT job, from_s, coalesce(to_s, 'inf') AS to_s, 'quota' AS cause, 'Queue ' || queue AS quota,
    'that queue was not open' AS detail
FROM _volcano_groups JOIN _volcano_queues USING (queue)
WHERE NOT open AND created_s < coalesce(to_s, 'inf') AND from_s < coalesce(finished_s, 'inf');
