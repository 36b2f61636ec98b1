/** cluster_at(t): A node at the instant `t`.
  node, ready, schedulable, gpus: As in `node_states`.
  held, free: Its GPUs that pods held, and the rest.
  jobs: A list of the jobs that held them.
*/
CREATE MACRO cluster_at(t) AS TABLE
SELECT node, ready, schedulable, s.gpus, coalesce(held, 0) AS held, s.gpus - coalesce(held, 0) AS free,
    coalesce(h.jobs, []) AS jobs
FROM node_states s
LEFT JOIN (
    SELECT node, sum(gpus)::BIGINT AS held, list_sort(list(DISTINCT job)) AS jobs
    FROM pods
    WHERE gpus > 0 AND bound_s <= t AND coalesce(ended_s > t, true)
    GROUP BY node
) h USING (node)
WHERE from_s <= t AND coalesce(to_s > t, true) AND t <= end_s()
ORDER BY node;
