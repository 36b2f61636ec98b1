-- In each slice of a wait, the pods that its job still needed room for, and how many like them it needed in all.
CREATE TABLE _wait_asks AS
WITH asked AS (
    SELECT id, shape, count(*) AS wanted FROM (SELECT id, unnest(unbound) AS shape FROM _wait_slices WHERE NOT kept_out)
    GROUP BY ALL
    UNION ALL
    SELECT id, p.shape, sum(p.pods) FROM _wait_slices JOIN pod_sets p USING (job)
    WHERE kept_out AND NOT passed_over
    GROUP BY ALL
)
SELECT id, a.shape, least(wanted, greatest(1, needed - bound))::BIGINT AS pods,
    CASE WHEN mixed THEN least(wanted, needed) ELSE needed END::BIGINT AS gang
FROM asked a JOIN _wait_slices USING (id);
