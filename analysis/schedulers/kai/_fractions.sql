-- A share that is given in MiB is one of its node's GPUs, so it is known only once the pod has a node.
SELECT uid, coalesce(TRY_CAST(marks['gpu-fraction'] AS DOUBLE),
        TRY_CAST(marks['gpu-memory'] AS DOUBLE) / TRY_CAST(n.labels['nvidia.com/gpu.memory'] AS DOUBLE),
        CASE WHEN tags['app'] = 'kai-resource-reservation' THEN 0 END) AS share,
    coalesce(TRY_CAST(marks['gpu-fraction-num-devices'] AS BIGINT), 1) AS devices,
    list_distinct([e.value FOR e IN map_entries(tags) IF starts_with(e.key, 'runai-gpu-group')]) AS gpus
FROM (
    SELECT uid, o.metadata.annotations AS marks, o.metadata.labels AS tags, o.spec.nodeName AS node
    FROM (
        SELECT uid, from_json(arg_max(object, rv), '{"metadata": {"annotations": "MAP(VARCHAR, VARCHAR)",
            "labels": "MAP(VARCHAR, VARCHAR)"}, "spec": {"nodeName": "VARCHAR"}}') AS o
        FROM _objects('', 'Pod')
        WHERE regexp_matches(object, '"(gpu-fraction|gpu-memory|kai-resource-reservation)"')
        GROUP BY uid
    )
) LEFT JOIN nodes n USING (node)
WHERE coalesce(marks['gpu-fraction'], marks['gpu-memory']) IS NOT NULL OR share = 0;
