/** shapes: What decides where a pod can run. Pods and pod sets that ask for the same have one shape.
  shape: Its id. `demands` has its amounts.
  gpus, cpu_milli, memory_bytes: Three of those.
  accelerated: It asks for GPUs or another extended resource, or has a claim.
  other_devices: It may have GPUs that `gpus` does not count: by a claim, or as MIG instances or shares.
  node_terms, tolerations: For `selects_node` and `untolerated`.
  placement: An id of those two together.
  together: The topology key of its pod affinity.
  unfollowed: A constraint of its own that the views cannot work out.
  priority, grace_s: Its priority class, and its grace period.
*/
CREATE TABLE shapes AS
WITH amounts AS (
    SELECT shape, coalesce(sum(quantity) FILTER (resource = gpu()), 0)::BIGINT AS gpus,
        coalesce(sum(quantity) FILTER (resource = 'cpu') * 1000, 0)::BIGINT AS cpu_milli,
        coalesce(sum(quantity) FILTER (resource = 'memory'), 0)::BIGINT AS memory_bytes,
        bool_or(contains(resource, '/')) AS extended, bool_or(regexp_matches(resource, 'gpu|nvidia')) AS gpu_like,
        count(DISTINCT flavor) FILTER (flavor <> '' AND resource = gpu()) AS gpu_claims
    FROM demands
    GROUP BY shape
),
claimed AS (
    SELECT shape, coalesce(sum(devices) FILTER (in_part AND _device_resource(class) = gpu()), 0)::BIGINT AS shares,
        bool_or(choosy) AS choosy
    FROM (SELECT shape, namespace, unnest(spec.resourceClaims).resourceClaimTemplateName AS name FROM _specs)
    JOIN _claim_templates USING (namespace, name)
    GROUP BY shape
)
SELECT shape, amounts.gpus - coalesce(shares, 0) AS gpus, cpu_milli, memory_bytes,
    extended OR spec.resourceClaims IS NOT NULL AS accelerated,
    amounts.gpus = coalesce(shares, 0) AND (gpu_like OR spec.resourceClaims IS NOT NULL) AS other_devices,
    _node_terms(spec) AS node_terms,
    coalesce(spec.tolerations, []) AS tolerations, hash(node_terms, spec.tolerations) AS placement,
    spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[1].topologyKey AS together,
    CASE
        WHEN len(spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution) > 0
            THEN 'a pod anti-affinity'
        WHEN list_contains([c.whenUnsatisfiable FOR c IN spec.topologySpreadConstraints], 'DoNotSchedule')
            THEN 'a spread constraint'
        WHEN len([p FOR p IN flatten([c.ports FOR c IN spec.containers]) IF p.hostPort > 0]) > 0 THEN 'a host port'
        WHEN len([v FOR v IN spec.volumes IF coalesce(v.persistentVolumeClaim, v.ephemeral) IS NOT NULL]) > 0
            THEN 'a volume claim'
        WHEN len(spec.resourceClaims) > gpu_claims THEN 'a claim of other devices'
        WHEN shares > 0 THEN 'a claim of a share of a GPU'
        WHEN choosy THEN 'a claim with selectors'
    END AS unfollowed, spec.priorityClassName AS priority, spec.terminationGracePeriodSeconds AS grace_s
FROM _specs JOIN amounts USING (shape) LEFT JOIN claimed USING (shape);
