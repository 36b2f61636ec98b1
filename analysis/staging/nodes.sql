/** nodes: A node, as it was last seen.
  node, pool, rack: Its name, and where it belongs.
  gpus, model: The most GPUs that it had, healthy or not.
  cpu_milli, memory_bytes, max_pods: What else it offers.
  selected: The run's pods may go there.
  labels: A map of them.
*/
CREATE TABLE nodes AS
WITH most AS (
    SELECT node, max(gpus) AS gpus
    FROM (
        SELECT node, _quantity(capacity[gpu()]) AS gpus FROM _node_events
        UNION ALL
        SELECT node, quantity FROM node_offers WHERE resource = gpu()
    )
    GROUP BY node
)
SELECT node, coalesce(labels['stormgpu.io/pool'], labels['cloud.google.com/gke-nodepool'],
        labels['eks.amazonaws.com/nodegroup'], labels['karpenter.sh/nodepool'],
        labels['kubernetes.azure.com/agentpool'], labels['node.kubernetes.io/instance-type']) AS pool,
    CAST(coalesce(most.gpus, 0) AS BIGINT) AS gpus, model_of(labels) AS model,
    labels['stormgpu.io/rack'] AS rack, CAST(_quantity(allocatable['cpu']) * 1000 AS BIGINT) AS cpu_milli,
    CAST(_quantity(allocatable['memory']) AS BIGINT) AS memory_bytes,
    CAST(_quantity(allocatable['pods']) AS BIGINT) AS max_pods,
    coalesce(list_contains(getvariable('selected_nodes')::VARCHAR[], node), true) AS selected, labels
FROM (SELECT DISTINCT ON (node) * FROM _node_events ORDER BY rv DESC) JOIN most USING (node)
ORDER BY node;
