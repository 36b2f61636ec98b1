/** tenant_waits: A wait of a job that is planned or wants GPUs, within the time that is covered.
  job, tenant, gpus: Whose. A job with no tenant counts under `(others)`.
  from_s, to_s: The stretch, up to the end at the latest.
*/
CREATE VIEW tenant_waits AS
SELECT job, coalesce(tenant, '(others)') AS tenant, gpus, greatest(w.from_s, start_s()) AS from_s,
    w.from_s + wait_s AS to_s
FROM waits w JOIN jobs USING (job)
WHERE wait_s > 0 AND (gpus > 0 OR load IS NOT NULL);
