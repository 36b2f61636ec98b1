SELECT quota, account, 'Queue ' || parent AS parent, depth, resource, flavor, 1 AS resource_group, from_s,
    coalesce(to_s, 'inf') AS to_s, maximum, 0 AS kept
FROM _kai_queues JOIN (SELECT queue AS account, count(*) - 1 AS depth FROM _kai_tree GROUP BY queue) USING (account);
