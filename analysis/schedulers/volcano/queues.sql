SELECT queue, min(from_s) AS from_s, arg_max_null(to_s, from_rv) AS to_s, arg_max(weight, from_rv) AS weight,
    true AS keeps_order, false AS evicts_equals, coalesce(_volcano_uses('proportion'), is_shared()) AS by_share,
        '' AS pool
FROM _volcano_queues
GROUP BY queue;
