-- A job that cannot be preempted waits for its quota, while lower ones that can go beyond it.
SELECT account AS queue, min(from_s) AS from_s, arg_max_null(to_s, from_rv) AS to_s, arg_max(weight, from_rv) AS weight,
    account NOT IN (SELECT queue FROM _kai_groups WHERE protected AND queue IS NOT NULL) AS keeps_order,
    false AS evicts_equals, true AS by_share, '' AS pool
FROM _kai_queues
WHERE resource = gpu()
GROUP BY account;
