/** uncounted_successes: A pod that succeeded, and whose success its controller had cause not to count.
  job, uid: Which.
  cause: Why.
*/
-- A suspension deletes the pods that the controller takes to be running, and it may not have heard of their end.
-- Only as many are let off as it had failed to count.
CREATE VIEW uncounted_successes AS
WITH swept AS (
    SELECT job, p.uid, p.ended_rv, max(p.deleting_s) OVER (PARTITION BY job) + skew_s() AS by_s, o.counted
    FROM pods p JOIN job_objects o USING (job)
    WHERE p.succeeded AND NOT p.written_off AND p.deleting_s + skew_s() < coalesce(o.deleted_s, 'inf')
        AND list_bool_or([t > o.resumed_s AND t BETWEEN p.ended_s - 10 AND p.deleting_s + skew_s()
            FOR t IN o.suspensions])
)
SELECT job, uid, 'its job was suspended before the success was counted' AS cause
FROM swept s
QUALIFY row_number() OVER (PARTITION BY job ORDER BY ended_rv DESC)
    <= (SELECT count(*) FROM pods p WHERE p.job = s.job AND p.succeeded AND NOT p.written_off AND p.ended_s <= by_s)
        - coalesce(list_max([c.successes FOR c IN counted IF c.t_s <= by_s]), 0)
UNION ALL
SELECT job, uid, 'its controller had let it go before it succeeded' FROM pods WHERE succeeded AND written_off;
