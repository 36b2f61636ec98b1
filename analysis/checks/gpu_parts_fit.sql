/*
summary: The shares and partitions of a GPU never come to more than it has.
violation: a GPU was shared or partitioned beyond what it has
role: invariant
reads: [Pod, ResourceClaim]
promise: capacity
certain: true
recorded: true
*/
CREATE VIEW summary AS
SELECT count(DISTINCT (node, gpu, from_rv)) AS examined,
    examined > 0 OR EXISTS (FROM job_specs WHERE gpu_share IS NOT NULL OR partition IS NOT NULL) AS applies
FROM gpu_parts
WHERE quantity > 0;

-- Each comes from one kind of object, and is ordered by version, so no timing is involved.
SELECT node, gpu, from_s AS t_s, job, pod, arg_max(part, used / capacity) AS part, arg_max(used, used / capacity) AS used,
    arg_max(capacity, used / capacity) AS capacity
FROM (
    SELECT *, sum(step) OVER (PARTITION BY node, gpu, part ORDER BY rv) AS used
    FROM (SELECT *, unnest([from_rv, until_rv]) AS rv, unnest([quantity, -quantity]) AS step FROM gpu_parts)
    WHERE rv IS NOT NULL
) levels
WHERE step > 0 AND exceeds(levels.used, levels.capacity)
GROUP BY node, gpu, from_s, from_rv, job, pod
ORDER BY from_rv, gpu;
