-- What pods ask for, as the scheduler counts it. In the lab, the plan says that of the run's own.

CREATE MACRO _sum_of(containers, resource) AS
    coalesce(list_sum([_quantity(c.resources.requests[resource]) FOR c IN containers]), 0);
-- An init container runs alone, but for the sidecars before it. Those go on beside the others.
CREATE MACRO _requested(spec, resource) AS coalesce(_quantity(spec.overhead[resource]), 0) + coalesce(
    _quantity(spec.resources.requests[resource]),
    greatest(
        _sum_of(spec.containers, resource)
            + _sum_of([c FOR c IN spec.initContainers IF c.restartPolicy = 'Always'], resource),
        list_max([
            _sum_of([each] || [c FOR c IN spec.initContainers[:nth - 1] IF c.restartPolicy = 'Always'], resource)
            FOR each, nth IN spec.initContainers
        ])
    )
);

CREATE TABLE _pod_requests AS
SELECT uid, CAST(_requested(spec, 'nvidia.com/gpu') AS BIGINT) AS gpus,
    CAST(_requested(spec, 'cpu') * 1000 AS BIGINT) AS cpu_milli,
    CAST(_requested(spec, 'memory') AS BIGINT) AS memory_bytes,
    -- It may have GPUs by a claim, or under another name: shared ones, or MIG instances.
    spec.resourceClaims IS NOT NULL OR coalesce(regexp_matches(
        array_to_string(flatten([map_keys(c.resources.requests) FOR c IN spec.containers]), ' '), 'gpu|nvidia'
    ), false) AS other_devices
FROM (
    SELECT uid, from_json(arg_min(object, t_s), '{"spec": {
        "containers": [{"resources": {"requests": "MAP(VARCHAR, VARCHAR)"}}],
        "initContainers": [{"restartPolicy": "VARCHAR", "resources": {"requests": "MAP(VARCHAR, VARCHAR)"}}],
        "resources": {"requests": "MAP(VARCHAR, VARCHAR)"}, "overhead": "MAP(VARCHAR, VARCHAR)",
        "resourceClaims": [{"name": "VARCHAR"}]}}').spec AS spec
    FROM _pod_events
    WHERE object IS NOT NULL AND (_shared() OR NOT _owned(namespace, name) OR service IS NOT NULL)
    GROUP BY uid
);
