-- The nodes with GPUs that could take pods at the start of the window, or held some. Taints are not restored.
SELECT node, pool, gpus, nullif(model, '') AS model, cpu_milli, memory_bytes, max_pods
FROM nodes
WHERE gpus > 0 AND node IN (
    SELECT node FROM _node_events WHERE t_s <= start_s() AND ready AND NOT cordoned
    UNION
    SELECT node FROM pods WHERE gpus > 0 AND bound_s <= getvariable('until_s') AND coalesce(ended_s > start_s(), true)
)
ORDER BY node;
