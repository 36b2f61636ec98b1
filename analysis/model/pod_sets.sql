/** pod_sets: Pods of a job that ask for the same. They come from its object, else from its workload, else from its
    pods.
  job, name: Whose, and its name for them.
  pods, shape: How many, and what each asks for.
  declared: The job said so. If not, `pods` is the most that it had at once.
*/
CREATE TABLE pod_sets AS
WITH told AS (FROM _templates QUALIFY queued = bool_and(queued) OVER (PARTITION BY job)),
steps AS (
    SELECT job, first_shape AS shape, unnest([created_rv, stopped_rv]) AS rv, unnest([1, -1]) AS step
    FROM _pods ANTI JOIN told USING (job)
)
SELECT job, name, pods, shape, true AS declared FROM told
UNION ALL
SELECT job, NULL, max(pods)::BIGINT, shape, false
FROM (
    SELECT job, shape, sum(step) OVER (PARTITION BY job, shape ORDER BY rv, step DESC ROWS UNBOUNDED PRECEDING) AS pods
    FROM steps
    WHERE rv IS NOT NULL
)
GROUP BY job, shape;
