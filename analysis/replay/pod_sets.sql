-- What the pods of each job ask for. A share of a GPU is known only from the pods themselves.
WITH others AS (
    SELECT shape, list({'name': resource, 'amount': ceil(quantity)::BIGINT} ORDER BY resource) AS resources FROM demands
    WHERE flavor = '' AND resource NOT IN (gpu(), 'cpu', 'memory', 'pods')
    GROUP BY shape
),
shares AS (SELECT job, first_shape AS shape, max(share) AS share FROM _fractions JOIN pods USING (uid) GROUP BY ALL)
SELECT job, pods, gpus, cpu_milli, memory_bytes, resources, node_terms, tolerations,
    -- A queue that picks nodes names one in each pod.
    declared OR NOT queued AS names_own_nodes,
    other_devices AND resources IS NULL AS claims_a_part,
    CASE WHEN gpus = 0 THEN coalesce(own.share, (SELECT max(share) FROM shares s WHERE s.job = p.job AND NOT mixed))
    END AS share
FROM pod_sets p JOIN shapes USING (shape) JOIN (SELECT job, mixed, queued FROM job_specs) USING (job)
LEFT JOIN others USING (shape) LEFT JOIN shares own USING (job, shape)
ORDER BY job, gpus DESC, resources DESC NULLS LAST, cpu_milli DESC, memory_bytes DESC, shape;
