-- The charges, apart from what a finished job still held because a fault kept a controller from releasing it.
CREATE TABLE _quota_charges AS
SELECT quota, job, resource, flavor, quantity, from_s, coalesce(CASE
        WHEN EXISTS (FROM outages o WHERE done_s BETWEEN o.from_s AND o.to_s) THEN least(done_s, to_s) ELSE to_s
    END, 'inf') AS to_s
FROM (SELECT * EXCLUDE (done_s) FROM charges)
LEFT JOIN (SELECT job, max(ended_s) AS done_s FROM pods GROUP BY job HAVING arg_max(succeeded, created_rv)
    AND count(ended_s) = count(*)) USING (job)
WHERE quota IS NOT NULL;
