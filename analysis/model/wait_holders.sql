/** wait_holders: Who held what a job waited for, by wait and cause. Only the ten that held most at each instant count.
  job, wait_from_s, cause, quota, resource, flavor, holder: As in `wait_causes`.
  holder_tenant: The tenant of a holder that is a job.
  seconds: For how long it was a holder.
  quantity: How much of the resource it held in that time, on average.
  nth: Its place among the holders. The first held most for longest.
*/
CREATE VIEW wait_holders AS
SELECT f.job, wait_from_s, cause, quota, resource, flavor, h.holder, j.tenant AS holder_tenant,
    sum(to_s - from_s) AS seconds, sum(quantity * (to_s - from_s)) / sum(to_s - from_s) AS quantity,
    row_number() OVER (
        PARTITION BY f.job, wait_from_s, cause, quota, resource, flavor
        ORDER BY round(sum(coalesce(quantity, 1) * (to_s - from_s)), 6) DESC, min(since_s), h.holder
    ) AS nth
FROM _wait_findings f JOIN _wait_holdings h USING (id)
LEFT JOIN (SELECT job, tenant FROM job_specs) j ON j.job = h.holder
GROUP BY f.job, wait_from_s, cause, quota, resource, flavor, h.holder, j.tenant;
